/** A function's control-flow graph, laid out. */

import { Graph as Drawing, layout } from "@dagrejs/dagre";
import type { Fn } from "../../ir/fn.js";
import { type Block, ENTRY, NO_BLOCK } from "../../ir/graph.js";
import { liveValues } from "../../ir/liveness.js";
import { Op } from "../../ir/operations.js";
import type { GraphEdge, GraphNode, GraphPart } from "../protocol.js";

/** Laying out takes more than linear time, and nobody reads more at once. */
const BLOCKS_PER_PART = 120;
/** More long edges than this into one block would crowd out the rest, so each ends in a stub that names the block. */
const MAX_ENTRIES = 6;
const SHOWN_INSTRUCTIONS = 4;
const MAX_CHARACTERS = 34;
/** In pixels, for the page's font. */
const CHARACTER_WIDTH = 6.7;
const LINE_HEIGHT = 15;
const PADDING = 10;

export interface BlockSummary {
  readonly successors: readonly number[];
  /** Where its construct ends, or a negative number. */
  readonly merge: number;
  readonly role: string;
  readonly pcs: readonly number[];
}

/** A copy of what the picture needs, since a function doesn't outlive the next pass. */
export function summarise(fn: Fn): BlockSummary[] {
  const { graph, structure } = fn;
  const live = liveValues(fn);
  const continues = new Set(structure?.loopContinue.subarray(0, graph.size));
  return Array.from({ length: graph.size }, (_, index) => {
    const block = index as Block;
    const pcs = new Set<number>();
    for (let value = fn.body(block); value <= fn.terminator(block); value++) {
      if (live[value] && !fn.isConstant(value) && fn.op(value) !== Op.Jump) pcs.add(fn.pc(value));
    }
    const successors = Array.from({ length: graph.successorCount(block) }, (_, slot) => graph.successor(block, slot));
    const merge = Math.max(structure?.loopMerge[block] ?? NO_BLOCK, structure?.selectionMerge[block] ?? NO_BLOCK);
    const roles = [
      block === ENTRY && "entry",
      graph.closesCycle(block) && "loop",
      continues.has(block) && "continue",
      merge >= 0 && `merges at b${merge}`,
      successors.length === 0 && "exit",
    ];
    return { successors, merge, role: roles.filter(Boolean).join(", "), pcs: [...pcs] };
  });
}

function linesOf({ pcs }: BlockSummary, textAt: (pc: number) => string): string[] {
  const clipped = (text: string): string =>
    text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS - 1)}…` : text;
  const lineAt = (pc: number): string => clipped(textAt(pc).replace(/_e32\b/, ""));
  if (pcs.length <= SHOWN_INSTRUCTIONS + 1) return pcs.map(lineAt);
  const head = pcs.slice(0, SHOWN_INSTRUCTIONS - 1).map(lineAt);
  return [...head, `… ${pcs.length - SHOWN_INSTRUCTIONS} more`, lineAt(pcs[pcs.length - 1])];
}

/** The block with the last instruction at or before the pc, since the one at the pc may have been optimised away. */
function blockNear(blocks: readonly BlockSummary[], pc: number): number {
  const nearest = blocks.map(({ pcs }) => pcs.reduce((best, own) => (own <= pc ? Math.max(best, own) : best), -1));
  return nearest.reduce((best, own, block) => (own > nearest[best] ? block : best), 0);
}

export function layOut(
  blocks: readonly BlockSummary[],
  wanted: number | undefined,
  pc: number,
  textAt: (pc: number) => string,
): GraphPart {
  const partOf = (block: number): number => Math.floor(block / BLOCKS_PER_PART);
  const parts = partOf(blocks.length - 1) + 1;
  const part = Math.min(parts - 1, wanted ?? partOf(blockNear(blocks, pc)));
  const first = part * BLOCKS_PER_PART;
  const drawing = new Drawing({ multigraph: true }).setGraph({ nodesep: 28, ranksep: 30, marginx: 16, marginy: 16 });

  const nodes = new Map<string, Omit<GraphNode, "x" | "y">>();
  const addNode = (id: string, block: number, role: string, lines: string[], pcs: readonly number[]): string => {
    const columns = Math.max(`b${block}  ${role}`.length, ...lines.map(({ length }) => length));
    const size = {
      width: columns * CHARACTER_WIDTH + 2 * PADDING,
      height: (lines.length + 1) * LINE_HEIGHT + PADDING + 2,
    };
    nodes.set(id, { block, role, lines, pcs, isStub: id !== `b${block}`, ...size });
    drawing.setNode(id, size);
    return id;
  };
  const shown = blocks.slice(first, first + BLOCKS_PER_PART);
  const entries = new Int32Array(blocks.length);
  for (const [n, block] of shown.entries()) {
    addNode(`b${first + n}`, first + n, block.role, linesOf(block, textAt), block.pcs);
    for (const target of block.successors) entries[target]++;
  }

  const links: { from: string; to: string; kind: GraphEdge["kind"] }[] = [];
  for (const [n, { successors, merge }] of shown.entries()) {
    const block = first + n;
    const from = `b${block}`;
    for (const [slot, target] of successors.entries()) {
      const kind = successors.length === 1 ? "jump" : slot === 0 ? "true" : "false";
      const isFar = entries[target] > MAX_ENTRIES && Math.abs(target - block) > MAX_ENTRIES;
      if (isFar || partOf(target) !== part) {
        const where = partOf(target) !== part ? `in part ${partOf(target) + 1}` : target > block ? "below" : "above";
        links.push({ from, to: addNode(`${from}.${slot}`, target, where, [], []), kind });
      } else if (target > block) links.push({ from, to: `b${target}`, kind });
      // A back edge is laid out as if it led down, so that a loop's head stays on top.
      else links.push({ from: `b${target}`, to: from, kind: "back" });
    }
    if (nodes.has(`b${merge}`) && !successors.includes(merge)) links.push({ from, to: `b${merge}`, kind: "merge" });
  }
  for (const { from, to, kind } of links)
    drawing.setEdge(from, to, { weight: kind === "merge" || kind === "back" ? 1 : 4 }, kind);
  layout(drawing);

  const { width = 0, height = 0 } = drawing.graph();
  return {
    ...{ blocks: blocks.length, parts, part, width, height },
    nodes: Array.from(nodes, ([id, node]) => {
      const { x, y } = drawing.node(id);
      return { ...node, x: x - node.width / 2, y: y - node.height / 2 };
    }),
    edges: links.map(({ from, to, kind }) => {
      const { points } = drawing.edge(from, to, kind);
      return { kind, points: kind === "back" ? points.toReversed() : points };
    }),
  };
}
