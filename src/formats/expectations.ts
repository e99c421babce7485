/** What a job must leave in memory, and how a run falls short of it. */

import { hex } from "../guest/addresses.js";
import type { Region } from "../guest/memory.js";
import { InputError } from "../isa/errors.js";
import { regionNamed } from "./addressSpace.js";
import {
  bitsOf,
  type ElementType,
  type FloatType,
  floatOf,
  integerOf,
  isFloatType,
  sizeOf,
  widthOf,
} from "./elements.js";
import { type ReadFile, readData } from "./jobData.js";
import type { ExpectationEntry } from "./jobSchema.js";

const SHOWN_DIFFERENCES = 3;

interface Tolerance {
  readonly ulp?: number;
  readonly abs?: number;
  readonly rel?: number;
}

export interface Expectation extends Tolerance {
  readonly memory: string;
  readonly offset: number;
  readonly type: ElementType;
  readonly bytes: Uint8Array;
  /** The data is compared in slices of this many bytes, which lie `stride` apart in memory. */
  readonly slice: number;
  readonly stride: number;
}

export function readExpectation(entry: ExpectationEntry, regions: readonly Region[], readFile: ReadFile): Expectation {
  const { memory, offset, count, ulp, abs, rel } = entry;
  const region = regionNamed(regions, memory);
  const data = readData(entry, readFile);
  if (!data) throw new InputError("it has no data to compare with");
  const { bytes, type = "u8" } = data;
  if (!isFloatType(type) && (ulp || rel)) throw new InputError(`ulp and rel need floats, but the elements are ${type}`);
  const slice = bytes.length / count;
  if (slice % sizeOf(type) !== 0)
    throw new InputError(`${bytes.length} bytes of ${type} don't make ${count} equal slices`);
  const stride = entry.stride ?? slice;
  const end = offset + (count - 1) * stride + slice;
  if (end > region.bytes.length) {
    throw new InputError(`it reaches to byte ${end}, but "${memory}" has ${region.bytes.length} bytes`);
  }
  return { memory, offset, type, bytes, slice, stride, ulp, abs, rel };
}

/** A float's place among all floats of its type, with both zeros at 0. */
function rank(type: FloatType, element: Uint8Array): bigint {
  const bits = bitsOf(element);
  const magnitude = BigInt.asUintN(widthOf(type) - 1, bits);
  return bits === magnitude ? magnitude : -magnitude;
}

function ulpsApart(type: FloatType, a: Uint8Array, b: Uint8Array): number {
  return Math.abs(Number(rank(type, a) - rank(type, b)));
}

/** For elements whose bytes differ. */
function isCloseEnough({ type, ulp, abs, rel }: Expectation, expected: Uint8Array, actual: Uint8Array): boolean {
  if (!isFloatType(type)) return Math.abs(Number(integerOf(type, expected) - integerOf(type, actual))) <= (abs ?? 0);
  const wanted = floatOf(type, expected);
  const found = floatOf(type, actual);
  if (Number.isNaN(wanted) || Number.isNaN(found)) return Number.isNaN(wanted) && Number.isNaN(found);
  if (ulp !== undefined && ulpsApart(type, expected, actual) <= ulp) return true;
  const error = Math.abs(wanted - found);
  if (!Number.isFinite(error)) return false;
  return (abs !== undefined && error <= abs) || (rel !== undefined && error <= rel * Math.abs(wanted));
}

function show(type: ElementType, element: Uint8Array): string {
  const bits = `(${hex(bitsOf(element))})`;
  if (!isFloatType(type)) return `${integerOf(type, element)} ${bits}`;
  const value = floatOf(type, element);
  const digits = type === "f64" ? value : Number(value.toPrecision(type === "f32" ? 9 : 5));
  return `${Object.is(value, -0) ? "-0" : digits} ${bits}`;
}

function describeDifference({ type, ulp }: Expectation, at: number, expected: Uint8Array, actual: Uint8Array): string {
  const index = at % sizeOf(type) === 0 ? `[${at / sizeOf(type)}] ` : "";
  const distance = isFloatType(type) && ulp !== undefined ? `, ${ulpsApart(type, expected, actual)} ulp apart` : "";
  return `${index}at byte ${at} is ${show(type, actual)}, expected ${show(type, expected)}${distance}`;
}

function describeTolerance(tolerance: Tolerance): string {
  const given = (["ulp", "abs", "rel"] as const).filter((key) => tolerance[key] !== undefined);
  return given.length === 0 ? "" : ` by more than ${given.map((key) => `${key} ${tolerance[key]}`).join(", ")}`;
}

/** Calls `visit` for each element that misses the expectation. `at` is its byte offset in the region. */
export function forEachMiss(
  expectation: Expectation,
  memory: Uint8Array,
  visit: (at: number, expected: Uint8Array, actual: Uint8Array) => void,
): void {
  const { bytes, type, offset, slice, stride } = expectation;
  const size = sizeOf(type);
  for (let from = 0; from < bytes.length; from += size) {
    const at = offset + Math.floor(from / slice) * stride + (from % slice);
    let same = 0;
    while (same < size && bytes[from + same] === memory[at + same]) same++;
    if (same === size) continue;
    const expected = bytes.subarray(from, from + size);
    const actual = memory.subarray(at, at + size);
    if (!isCloseEnough(expectation, expected, actual)) visit(at, expected, actual);
  }
}

function findMismatch(expectation: Expectation, memory: Uint8Array): string | undefined {
  const { bytes, type } = expectation;
  const shown: string[] = [];
  let wrong = 0;
  forEachMiss(expectation, memory, (at, expected, actual) => {
    if (wrong++ < SHOWN_DIFFERENCES) shown.push(describeDifference(expectation, at, expected, actual));
  });
  if (wrong === 0) return undefined;
  const summary = `${wrong} of ${bytes.length / sizeOf(type)} ${type} elements differ${describeTolerance(expectation)}`;
  return `"${expectation.memory}": ${summary}: ${shown.join("; ")}${wrong > shown.length ? "; ..." : ""}`;
}

/** One line for each expectation that the regions don't meet. */
export function findMismatches(expectations: readonly Expectation[], regions: readonly Region[]): string[] {
  return expectations.flatMap((expectation, index) => {
    const mismatch = findMismatch(expectation, regionNamed(regions, expectation.memory).bytes);
    return mismatch ? [`expect[${index}]: ${mismatch}`] : [];
  });
}
