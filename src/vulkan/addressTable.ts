/** Lays guest memory out in spans, and builds the table through which a module finds them (see bindings.ts). */

import { alignUp, endOf, highWord, lowWord } from "../guest/addresses.js";
import type { Region } from "../guest/memory.js";
import { DIRECTORY_ROWS } from "../spirv/bindings.js";

const ROW_WORDS = 4;
/** The guest addresses that one directory row covers. */
const WINDOW = 2 ** 32;
/** Bounds the table. Regions too close to tell apart with so many rows share a span, with zeros between them. */
const MAX_ROWS_IN_WINDOW = 2 ** 18;

/** Guest addresses that lie in one piece on the device. */
export interface Span {
  readonly start: number;
  /** A multiple of 4. */
  end: number;
  readonly regions: Region[];
}

/** The rows of one directory entry. */
interface Window {
  readonly index: number;
  readonly lowest: number;
  readonly shift: number;
  readonly rows: number;
  readonly spans: readonly Span[];
}

export interface AddressMap {
  readonly spans: readonly Span[];
  readonly windows: readonly Window[];
  readonly tableWords: number;
}

function rowOf(address: number, shift: number): number {
  return Math.floor(address / 2 ** shift);
}

function groupByWindow(spans: readonly Span[]): Map<number, Span[]> {
  const groups = new Map<number, Span[]>();
  for (const span of spans) {
    for (let index = highWord(span.start); index <= highWord(span.end - 1); index++) {
      if (!groups.has(index)) groups.set(index, []);
      groups.get(index)?.push(span);
    }
  }
  return groups;
}

/** The first and last byte that the spans have in a window, counted from its start. */
function extent(index: number, spans: readonly Span[]): [first: number, last: number] {
  const base = index * WINDOW;
  return [Math.max(spans[0].start - base, 0), Math.min(spans[spans.length - 1].end - base, WINDOW) - 1];
}

function finestShift(index: number, spans: readonly Span[]): number {
  const [first, last] = extent(index, spans);
  let shift = 2;
  while ((last >>> shift) - (first >>> shift) >= MAX_ROWS_IN_WINDOW) shift++;
  return shift;
}

function mergeIntoSpans(regions: readonly Region[]): Span[] {
  const singles = regions
    .filter(({ bytes }) => bytes.length > 0)
    .map((region): Span => ({ start: region.address, end: alignUp(endOf(region), 4), regions: [region] }))
    .sort((a, b) => a.start - b.start);
  const finest = new Map([...groupByWindow(singles)].map(([index, spans]) => [index, finestShift(index, spans)]));
  const spans: Span[] = [];
  for (const span of singles) {
    const previous = spans.at(-1);
    const shift = finest.get(highWord(span.start)) as number;
    if (previous && (span.start <= previous.end || rowOf(span.start, shift) === rowOf(previous.end - 1, shift))) {
      previous.end = span.end;
      previous.regions.push(...span.regions);
    } else {
      spans.push(span);
    }
  }
  return spans;
}

function planWindow(index: number, spans: readonly Span[]): Window {
  let shift = 31;
  for (let next = 1; next < spans.length; next++) {
    const highestDifferentBit = 31 - Math.clz32(lowWord(spans[next - 1].end - 1) ^ lowWord(spans[next].start));
    shift = Math.min(shift, highestDifferentBit);
  }
  const [first, last] = extent(index, spans);
  // Addresses outside the extent are clamped to one more row, which stays empty.
  const rows = (last >>> shift) - (first >>> shift) + 2;
  return { index, lowest: (first >>> shift) * 2 ** shift, shift, rows, spans };
}

export function mapAddresses(regions: readonly Region[]): AddressMap {
  const spans = mergeIntoSpans(regions);
  const windows = [...groupByWindow(spans)].map(([index, inWindow]) => planWindow(index, inWindow));
  const rows = windows.reduce((sum, window) => sum + window.rows, DIRECTORY_ROWS + 1);
  return { spans, windows, tableWords: rows * ROW_WORDS };
}

export function writeAddressTable(map: AddressMap, deviceAddressOf: (span: Span) => bigint, table: Uint32Array): void {
  table.fill(0);
  let firstRow = 1;
  for (const { index, lowest, shift, rows, spans } of map.windows) {
    table.set([lowest, shift, firstRow, rows - 1], index * ROW_WORDS);
    for (const span of spans) {
      const [first, last] = extent(index, [span]);
      const skipped = index * WINDOW + first - span.start;
      const address = deviceAddressOf(span) + BigInt(skipped);
      // The size isn't cut at the window's end, so that an access may straddle it.
      const entry = [first, span.end - span.start - skipped, Number(address & 0xffff_ffffn), Number(address >> 32n)];
      for (let row = (first - lowest) >>> shift; row <= (last - lowest) >>> shift; row++) {
        table.set(entry, (DIRECTORY_ROWS + firstRow + row) * ROW_WORDS);
      }
    }
    firstRow += rows;
  }
}
