/** The graph that the lifter follows, in which every node has at most two successors. */

import type { Shader } from "../guest/shader.js";
import { NO_BLOCK } from "../ir/graph.js";
import { intTable } from "../ir/sideTables.js";
import { BlockExit, type CodeBlock, type ControlFlow } from "../isa/controlFlow.js";
import { decode } from "../isa/decode.js";
import { Instruction } from "../isa/instruction.js";
import { type Copy, expandCalls } from "./calls.js";
import { mergeTails } from "./mergeTails.js";

export const enum PieceKind {
  /** Sets the registers up, and goes on with the instructions from `start` to `end`. */
  Entry,
  /** The one place where a wave ends. */
  Exit,
  /** The instructions from `start` to `end`. */
  Code,
  /** Branches on whether the last jump through registers went to `start`. */
  Compare,
  /** Reports that it went to none of the places compared. */
  UnknownTarget,
}

export interface Piece {
  readonly kind: PieceKind;
  readonly start: number;
  readonly end: number;
}

export interface Pieces {
  readonly pieces: Piece[];
  /** Two for each piece, as `orderGraph` takes them. */
  readonly successors: number[];
}

const EXIT = 1;

/** `s_barrier` on every processor, without its unused immediate. */
const BARRIER = 0xbf8a;

function lastBarrierWord(words: Int32Array, { start, end }: CodeBlock): number {
  for (let index = (end >> 2) - 1; index >= start >> 2; index--) if (words[index] >>> 16 === BARRIER) return index;
  return -1;
}

/** Cuts a block after each barrier, which is where waves that disagree about barriers have to pause. */
function piecesOf(block: CodeBlock, shader: Shader, instruction: Instruction): Piece[] {
  const { words } = shader.code;
  const pieces: Piece[] = [];
  let start = block.start;
  // Decoding is only to tell a barrier from a literal with its bits.
  const end = 4 * (lastBarrierWord(words, block) + 1);
  for (let pc = start; pc < end && decode(words, pc, shader, instruction); ) {
    pc += instruction.size;
    if (instruction.opcode.name !== "s_barrier") continue;
    pieces.push({ kind: PieceKind.Code, start, end: pc });
    start = pc;
  }
  pieces.push({ kind: PieceKind.Code, start, end: block.end });
  return pieces;
}

/** The indices of the copies, in the order of their blocks. */
function byAddress(copies: readonly Copy[], blocks: number): Int32Array {
  const next = intTable(blocks + 1);
  for (const { original } of copies) next[original + 1]++;
  for (let block = 0; block < blocks; block++) next[block + 1] += next[block];
  const order = intTable(copies.length);
  for (let index = 0; index < copies.length; index++) order[next[copies[index].original]++] = index;
  return order;
}

export function findPieces(shader: Shader, flow: ControlFlow): Pieces {
  const pieces: Piece[] = [];
  const successors: number[] = [];
  const instruction = new Instruction();
  const copies = expandCalls(flow);
  mergeTails(copies, shader);

  function add(piece: Piece, first: number = NO_BLOCK, second: number = NO_BLOCK): number {
    successors.push(first, second);
    return pieces.push(piece) - 1;
  }

  add({ kind: PieceKind.Entry, start: 0, end: 0 }, EXIT + 1);
  add({ kind: PieceKind.Exit, start: 0, end: 0 });
  const firstPiece = intTable(copies.length);
  // Pieces in the order of their addresses keep the IR in the order of the listing.
  const order = byAddress(copies, flow.blocks.length);
  const lastPiece = intTable(copies.length);
  for (let place = 0; place < order.length; place++) {
    const index = order[place];
    firstPiece[index] = pieces.length;
    for (const piece of piecesOf(copies[index].block, shader, instruction))
      lastPiece[index] = add(piece, pieces.length + 1);
  }
  successors[0] = firstPiece[0];

  copies.forEach(({ block, next, targets }, index) => {
    const slot = 2 * lastPiece[index];
    if (block.exit === BlockExit.End) successors[slot] = EXIT;
    else if (block.exit === BlockExit.Fall) successors[slot] = firstPiece[next];
    else if (block.exit === BlockExit.Jump || block.exit === BlockExit.Branch) {
      successors[slot] = firstPiece[targets[0]];
      if (block.exit === BlockExit.Branch) successors[slot + 1] = firstPiece[next];
    } else {
      let otherwise = add({ kind: PieceKind.UnknownTarget, start: 0, end: 0 }, EXIT);
      for (const target of targets) {
        const { start } = copies[target].block;
        otherwise = add({ kind: PieceKind.Compare, start, end: start }, firstPiece[target], otherwise);
      }
      successors[slot] = otherwise;
    }
  });
  joinEntry(pieces, successors);
  return { pieces, successors };
}

/** Unless the code jumps back to its start. That spares the first copy of most shaders a new graph. */
function joinEntry(pieces: Piece[], successors: number[]): void {
  const first = successors[0];
  if (successors.includes(first, 1)) return;
  pieces[0] = { kind: PieceKind.Entry, start: pieces[first].start, end: pieces[first].end };
  successors[0] = successors[2 * first];
  successors[1] = successors[2 * first + 1];
}
