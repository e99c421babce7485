/** Finds the filler that keeps kernels and loops aligned. */

import { contains, type Padding, type Source } from "./source.js";
import type { Step } from "./step.js";

export const S_NOP: number = 0xbf80_0000 | 0;
const S_CODE_END = 0xbf9f_0000 | 0;
const CACHE_LINE = 64;

/** The gap before an aligned place is padding if it holds only filler and nothing points into it. */
function beforeAligned(
  source: Source,
  steps: readonly Step[],
  words: Int32Array,
  targets: readonly number[],
): Padding[] {
  const ends = new Map(steps.map(({ pc }, index) => [pc, steps[index - 1]?.end ?? 0]));
  return (source.aligned ?? []).map(({ pc: end, alignment }) => {
    const section = source.sections.find((range) => contains(range, end));
    const gap = { start: Math.max(ends.get(end) ?? end, section?.start ?? end), end };
    const isFiller = words.subarray(gap.start >> 2, end >> 2).every((word) => [0, S_NOP, S_CODE_END].includes(word));
    return { start: isFiller && !targets.some((pc) => contains(gap, pc)) ? gap.start : end, end, alignment };
  });
}

/** LLVM starts a hot loop on a cache line. RDNA 2 has no wait states, so there a run of `s_nop` is nothing else. */
function beforeLoops(source: Source, steps: readonly Step[], words: Int32Array): Padding[] {
  if (!source.compiled || source.arch.processor.family !== "gfx10.3") return [];
  const paddings: Padding[] = [];
  let limit = 0;
  for (const { pc, end, previous, instruction } of steps) {
    if (instruction.opcode.name === "s_nop") continue;
    let start = pc;
    while (start > limit && words[(start >> 2) - 1] === S_NOP && pc - start < CACHE_LINE - 4) start -= 4;
    const startsLoop = start < pc && pc % CACHE_LINE === 0 && previous.some((step) => step.pc > pc);
    if (startsLoop) paddings.push({ start, end: pc, alignment: CACHE_LINE });
    limit = end;
  }
  return paddings;
}

/** In order, and without overlaps. */
export function findPaddings(source: Source, steps: readonly Step[], words: Int32Array, targets: number[]): Padding[] {
  if (source.paddings) return [...source.paddings];
  const aligned = beforeAligned(source, steps, words, targets);
  const ends = new Set(aligned.map(({ end }) => end));
  const loops = beforeLoops(source, steps, words).filter(({ end }) => !ends.has(end));
  return [...aligned, ...loops].sort((a, b) => a.end - b.end);
}
