/** What a buffer format's number says, as values. They are constants wherever the number is one. */
import { BUFFER_FORMAT_LIMIT, NumberKind, type TexelFormat, texelFormats } from "../../guest/texelFormats.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { masked, shiftedLeft, shiftedRight } from "../bits.js";

export interface TexelLayout {
  /** Byte n holds the bits of channel n. All are zero for a number that is no buffer format. */
  readonly widths: Value;
  /** A `NumberKind`. */
  readonly kind: Value;
}

function packedWidths({ widths }: TexelFormat): number {
  return widths.reduce((word, width, channel) => word | (width << (8 * channel)), 0);
}

/** The formats of one layout follow each other, so the last layout that starts at or below the number is its own. */
function searchLayouts(b: Builder, format: Value): TexelLayout {
  let widths = b.constant(0);
  let unormId = b.constant(0);
  let previous = 0;
  for (const row of texelFormats().values()) {
    if (row.id >= BUFFER_FORMAT_LIMIT || packedWidths(row) === previous) continue;
    previous = packedWidths(row);
    const before = b.ltU(format, b.constant(row.id));
    widths = b.select(before, widths, b.constant(previous));
    unormId = b.select(before, unormId, b.constant(row.id - row.kind));
  }
  const exists = b.ltU(format, b.constant(BUFFER_FORMAT_LIMIT));
  return {
    widths: b.select(exists, widths, b.constant(0)),
    kind: b.select(exists, b.sub(format, unormId), b.constant(NumberKind.Unorm)),
  };
}

export function layoutOf(b: Builder, format: Value): TexelLayout {
  const known = b.constantOf(format);
  if (known === undefined) return searchLayouts(b, format);
  const row = known < BUFFER_FORMAT_LIMIT ? texelFormats().get(known) : undefined;
  return { widths: b.constant(row ? packedWidths(row) : 0), kind: b.constant(row?.kind ?? NumberKind.Unorm) };
}

function byteOf(b: Builder, word: Value, index: Value): Value {
  return masked(b, b.shr(word, shiftedLeft(b, index, 3)), 0xff);
}

export function channelWidth(b: Builder, { widths }: TexelLayout, channel: Value): Value {
  return byteOf(b, widths, channel);
}

/** In bits. The product adds to each byte those below it. */
export function channelOffset(b: Builder, { widths }: TexelLayout, channel: Value): Value {
  return byteOf(b, b.mul(widths, b.constant(0x0101_0100)), channel);
}

export function texelBytes(b: Builder, { widths }: TexelLayout): Value {
  return shiftedRight(b, b.mul(widths, b.constant(0x0101_0101)), 24 + 3);
}
