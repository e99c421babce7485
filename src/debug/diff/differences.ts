/** Where two runs of a job leave different memory. */

import { sizeOf } from "../../formats/elements.js";
import { type Expectation, forEachMiss } from "../../formats/expectations.js";
import type { Job } from "../../formats/job.js";
import type { Region } from "../../guest/memory.js";

export interface Difference {
  readonly region: string;
  /** Of the first byte that differs. */
  readonly offset: number;
  readonly address: number;
  /** The aligned word that holds that byte. */
  readonly interpreter: number;
  readonly vulkan: number;
  /** How many bytes of the region differ. */
  readonly bytes: number;
  /** False if the job expects something, but nothing of these bytes. */
  readonly counts: boolean;
}

const enum Mark {
  Unchecked,
  Close,
  Wrong,
}

/** The same expectation, of what `memory` holds. */
export function expecting(expectation: Expectation, memory: Uint8Array): Expectation {
  const { offset, slice, stride } = expectation;
  return {
    ...expectation,
    bytes: expectation.bytes.map((_, n) => memory[offset + Math.floor(n / slice) * stride + (n % slice)]),
  };
}

function wordAt(bytes: Uint8Array, offset: number): number {
  const start = offset - (offset % 4);
  return bytes.subarray(start, start + 4).reduceRight((word, byte) => (word << 8) | byte, 0);
}

function differenceIn(expected: Region, actual: Uint8Array, all: readonly Expectation[]): Difference[] {
  const { name, address, bytes } = expected;
  if (bytes.every((byte, at) => byte === actual[at])) return [];
  const marks = new Uint8Array(bytes.length).fill(all.length === 0 ? Mark.Wrong : Mark.Unchecked);
  const own = all.filter(({ memory }) => memory === name);
  for (const { offset, slice, stride, bytes: data } of own) {
    for (let n = 0; n < data.length / slice; n++)
      marks.fill(Mark.Close, offset + n * stride, offset + n * stride + slice);
  }
  for (const expectation of own) {
    forEachMiss(expecting(expectation, bytes), actual, (at) =>
      marks.fill(Mark.Wrong, at, at + sizeOf(expectation.type)),
    );
  }
  return [Mark.Wrong, Mark.Unchecked].flatMap((mark) => {
    const differs = (byte: number, at: number): boolean => byte !== actual[at] && marks[at] === mark;
    const offset = bytes.findIndex(differs);
    if (offset < 0) return [];
    const place = { region: name, offset, address: address + offset };
    const words = { interpreter: wordAt(bytes, offset), vulkan: wordAt(actual, offset) };
    return [{ ...place, ...words, bytes: bytes.filter(differs).length, counts: mark === Mark.Wrong }];
  });
}

/** Within the tolerances of the job's expectations. Those that count come first. */
export function findDifferences(interpreted: Job, onVulkan: Job): Difference[] {
  return interpreted.regions
    .flatMap((region, n) => differenceIn(region, onVulkan.regions[n].bytes, interpreted.expectations))
    .sort((x, y) => Number(y.counts) - Number(x.counts));
}
