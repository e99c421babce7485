/** From GCN's data and number formats to the one number that RDNA has for the pair. */
import { gcnFormatRuns, SRGB_NUMBER_FORMAT } from "../../guest/gcnDescriptors.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { Operand } from "../../isa/operand.js";
import { bitAt, isZero, lowOnes, masked, never, shiftedLeft, shiftedRight } from "../bits.js";
import type { Machine } from "../machine.js";
import { anyLaneIn } from "../registers.js";

/** No format has this number. */
const RESERVED_FORMAT = 0x1ff;

/** The run's number formats in the low half, and its first format in the high one. Zero if there is no such run. */
function runOf(b: Builder, dataFormat: Value, numberFormat: Value): Value {
  const key = b.or(shiftedLeft(b, dataFormat, 1), b.toWord(b.eq(numberFormat, b.constant(SRGB_NUMBER_FORMAT))));
  const known = b.constantOf(key);
  const highest = b.upperBound(dataFormat);
  const mayBeSrgb = b.upperBound(numberFormat) >= SRGB_NUMBER_FORMAT;
  let found = b.constant(0);
  for (const run of gcnFormatRuns()) {
    const own = 2 * run.dataFormat + Number(run.srgb);
    const packed = (run.first << 16) | run.numberFormats;
    if (own === known) return b.constant(packed);
    if (known === undefined && run.dataFormat <= highest && (mayBeSrgb || !run.srgb)) {
      found = b.select(b.eq(key, b.constant(own)), b.constant(packed), found);
    }
  }
  return found;
}

/** A pair that RDNA lacks gives a reserved number. */
export function formatNumber(b: Builder, dataFormat: Value, numberFormat: Value): Value {
  const run = runOf(b, dataFormat, numberFormat);
  const numberFormats = masked(b, run, 0xffff);
  const number = b.add(shiftedRight(b, run, 16), b.bitCount(b.and(numberFormats, lowOnes(b, numberFormat))));
  const fallback = b.select(isZero(b, dataFormat), dataFormat, b.constant(RESERVED_FORMAT));
  return b.select(bitAt(b, numberFormats, numberFormat), number, fallback);
}

/** The same, but such a pair is refused if it is known and some lane may use it. */
export function unifiedFormat(m: Machine, dataFormat: Value, numberFormat: Value): Value {
  const { b } = m;
  const format = formatNumber(b, dataFormat, numberFormat);
  if (b.constantOf(format) === RESERVED_FORMAT && !never(b, anyLaneIn(m, Operand.ExecLo))) {
    const pair = `DATA_FORMAT ${b.constantOf(dataFormat)} with NUM_FORMAT ${b.constantOf(numberFormat)}`;
    m.unsupported(`${pair} is reserved or isn't supported`);
  }
  return format;
}
