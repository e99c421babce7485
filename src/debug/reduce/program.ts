/** A shader's code as a list of pieces that can be taken out. */

import type { Shader } from "../../guest/shader.js";
import { assemble } from "../../isa/assemble.js";
import { wordsFromBytes } from "../../isa/code.js";
import { findControlFlow } from "../../isa/controlFlow.js";
import { decode } from "../../isa/decode.js";
import { encode } from "../../isa/encode.js";
import { Instruction } from "../../isa/instruction.js";
import { Immediate, registerCount } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import type { Architecture } from "../../isa/processor.js";

const DATA_WORDS = 16;

export interface Piece {
  /** Where it stood at first. */
  readonly pc: number;
  readonly words: readonly number[];
  /** Absent for data, and for a reachable word that is no instruction. */
  readonly instruction?: Instruction;
  /** Whatever no wave reaches. */
  readonly isData?: boolean;
}

export interface Program extends Architecture {
  /** Runs first, and then goes to the entry. */
  readonly prologue: readonly Piece[];
  readonly pieces: readonly Piece[];
  readonly entry: number;
  /** In words. */
  readonly length: number;
  /** The pcs of all words that were code at first. */
  readonly wasCode: ReadonlySet<number>;
}

function pieceAt(words: Int32Array, pc: number, arch: Architecture): Piece {
  const instruction = new Instruction();
  if (!decode(words, pc, arch, instruction)) return { pc, words: [words[pc >> 2]] };
  return { pc, words: [...words.subarray(pc >> 2, (pc + instruction.size) >> 2)], instruction };
}

function wordsOf(text: string, arch: Architecture): number[] {
  return [...wordsFromBytes(assemble(text, arch))];
}

/** `memory` is the code as it lies in guest memory, relocated. `prologue` has a line for each instruction. */
export function programOf(shader: Shader, memory: Uint8Array, prologue: readonly string[]): Program {
  const { processor, wave, code } = shader;
  const words = wordsFromBytes(memory);
  const flow = findControlFlow(code, shader);
  const pieces = new Map<number, Piece>();
  const wasCode = new Set<number>();
  const add = (pc: number): number => {
    const piece = pieceAt(words, pc, shader);
    pieces.set(pc, piece);
    for (const n of piece.words.keys()) wasCode.add(pc + 4 * n);
    return pc + 4 * piece.words.length;
  };
  // Code that it calls elsewhere in memory, such as a fetch shader, stays there as data.
  for (const { start, end } of flow.blocks) for (let pc = start; pc < Math.min(end, words.byteLength); ) pc = add(pc);
  for (const { pc } of flow.problems) if (pc >= 0 && pc < words.byteLength) add(pc);
  for (let pc = 0; pc < words.byteLength; pc += 4) {
    const start = pc;
    while (pc < words.byteLength && pc < start + 4 * DATA_WORDS && !wasCode.has(pc)) pc += 4;
    const data = [...words.subarray(start >> 2, pc >> 2)];
    if (data.some(Boolean)) pieces.set(start, { pc: start, words: data, isData: true });
    if (pc > start) pc -= 4;
  }
  return {
    processor,
    wave,
    prologue: prologue.map((line) => pieceAt(Int32Array.from(wordsOf(line, shader)), 0, shader)),
    pieces: [...pieces.values()].sort((x, y) => x.pc - y.pc),
    entry: code.entry,
    length: words.length,
    wasCode,
  };
}

export function countInstructions({ prologue, pieces }: Program): number {
  return prologue.length + pieces.filter(({ isData }) => !isData).length;
}

/** Code that knows its own address may reach data or other code by a distance, so nothing in it may move. */
export function isFixed({ pieces }: Program): boolean {
  return pieces.some(({ instruction }) => instruction?.opcode.name === "s_getpc_b64");
}

/** What was taken out becomes `s_nop`, or zeros. A kernel's prologue takes the place of its ELF header. */
function fixedWords(program: Program): Int32Array {
  const { prologue, pieces, entry, length, wasCode } = program;
  const words = new Int32Array(length);
  const [nop] = wordsOf("s_nop 0", program);
  for (const pc of wasCode) words[pc >> 2] = nop;
  for (const piece of pieces) words.set(piece.words, piece.pc >> 2);
  if (entry === 0) return words;
  const start = prologue.flatMap((piece) => piece.words);
  const jump = `s_getpc_b64 vcc
    s_add_u32 vcc_lo, vcc_lo, ${entry - 4 * (start.length + 1)}
    s_addc_u32 vcc_hi, vcc_hi, 0
    s_setpc_b64 vcc`;
  words.set([...start, ...wordsOf(jump, program)]);
  return words;
}

/** A branch to what was taken out goes to whatever follows it. */
function packedWords(program: Program): Int32Array {
  const code = program.pieces.filter(({ isData }) => !isData);
  const words = program.prologue.flatMap((piece) => piece.words);
  const branches: { at: number; target: number }[] = [];
  if (code.length > 0 && code[0].pc < program.entry) {
    branches.push({ at: words.length, target: program.entry });
    words.push(...wordsOf("s_branch 0", program));
  }
  const places = code.map(({ instruction, words: own }) => {
    const at = words.length;
    if (instruction?.opcode.immediate === Immediate.Branch) branches.push({ at, target: instruction.branchTarget });
    words.push(...own);
    return at;
  });
  const end = words.length;
  const last = code.at(-1);
  const leavesEnd = last?.instruction?.opcode.name !== "s_endpgm" || branches.some(({ target }) => target > last.pc);
  if (leavesEnd) words.push(...wordsOf("s_endpgm", program));
  for (const { at, target } of branches) {
    const place = places[code.findIndex(({ pc }) => pc >= target)] ?? end;
    words[at] = (words[at] & ~0xffff) | ((place - at - 1) & 0xffff);
  }
  return Int32Array.from(words);
}

export function bytesOfProgram(program: Program): Uint8Array {
  return new Uint8Array((isFixed(program) ? fixedWords(program) : packedWords(program)).buffer);
}

const SOURCE_FIELDS = ["src0", "src1", "src2", "address"] as const;

/** The piece, reading VGPR `to` where it read `from`. */
function renamed(piece: Piece, from: number, to: number, arch: Architecture): Piece {
  const { instruction: old } = piece;
  if (!old || !(SOURCE_FIELDS.some((field) => old[field] === from) || old.registers.includes(from))) return piece;
  const instruction = Object.assign(new Instruction(), old);
  for (const field of SOURCE_FIELDS) if (old[field] === from) instruction[field] = to;
  instruction.registers = old.registers.map((register) => (register === from ? to : register));
  return pieceMoved(pieceAt(Int32Array.from(encode(instruction, arch)), 0, arch), piece);
}

function pieceMoved(piece: Piece, original: Piece): Piece {
  return piece.words.length === original.words.length ? { ...piece, pc: original.pc } : original;
}

/** The programs in which an instruction is gone, and those that read its result read one of its sources. */
export function bypassesOf(program: Program, index: number): Program[] {
  const { pieces } = program;
  const { instruction } = pieces[index];
  if (!instruction || instruction.dst < Operand.FirstVgpr || registerCount(instruction.opcode.dst, 32) !== 1) return [];
  const { dst } = instruction;
  const next = pieces.findIndex((piece, n) => n > index && piece.instruction?.dst === dst);
  const sources = new Set(SOURCE_FIELDS.map((field) => instruction[field]));
  return [...sources]
    .filter((source) => source >= Operand.FirstVgpr && source !== dst)
    .map((source) => ({
      ...program,
      pieces: pieces.flatMap((piece, n) => {
        if (n === index) return [];
        return n > index && (next < 0 || n <= next) ? renamed(piece, dst, source, program) : piece;
      }),
    }));
}
