/** The PS5's loads of two or four texels that lie side by side. Each is built from plain requests. */
import { DST_SEL, Selector } from "../../guest/descriptorField.js";
import { IMAGE_FIELDS } from "../../guest/imageDescriptor.js";
import { texelFormats } from "../../guest/texelFormats.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { insertField, plus, shiftedLeft } from "../bits.js";
import type { Machine } from "../machine.js";
import { fieldOf } from "../memory/bufferAddress.js";
import type { LoadRequest, SampleRequest } from "./request.js";

const COMPONENTS: readonly number[] = [0, 1, 2, 3];

/** 8_UINT, 16_UINT and 32_UINT, by their bytes. */
const RAW_FORMATS: ReadonlyMap<number, number> = new Map([
  [1, 5],
  [2, 11],
  [4, 20],
]);

/** Zero for a format that is compressed, or wider than a dword. */
function narrowTexelBytes(b: Builder, image: readonly Value[]): Value {
  const format = fieldOf(b, image, IMAGE_FIELDS.format);
  let bytes = b.constant(0);
  let previous = 0;
  for (const row of texelFormats().values()) {
    const own = row.compression || row.bytes > 4 ? 0 : row.bytes;
    if (own !== previous) bytes = b.select(b.ltU(format, b.constant(row.id)), bytes, b.constant(own));
    previous = own;
  }
  return bytes;
}

/** Lays texels end to end, as they lie in memory. */
function packTexels(b: Builder, texels: readonly Value[], bytes: Value): Value[] {
  return COMPONENTS.map((dword) =>
    texels.reduce((word, texel, n) => {
      const start = b.mul(bytes, b.constant(n));
      const isHere = b.both(b.eq(b.field(start, 2, 2), b.constant(dword)), b.ne(bytes, b.constant(0)));
      return b.or(word, b.select(isHere, b.shl(texel, shiftedLeft(b, start, 3)), b.constant(0)));
    }, b.constant(0)),
  );
}

function loadRow(m: Machine, request: LoadRequest, count: number): Value[] {
  const [x, ...others] = request.coordinates;
  return COMPONENTS.slice(0, count).map((n) => m.image({ ...request, coordinates: [plus(m.b, x, n), ...others] }));
}

/** `_by2` gives x and y of each texel, and `_by4` its x. */
export function loadComponentsOfRow(m: Machine, request: LoadRequest, count: number): Value[] {
  return loadRow(m, request, count).flatMap((texel) => COMPONENTS.slice(0, 4 / count).map((n) => m.element(texel, n)));
}

export function loadBitsOfRow(m: Machine, request: LoadRequest, count: number): Value[] {
  const texels = loadRow(m, request, count).map((texel) => m.element(texel, 0));
  return packTexels(m.b, texels, narrowTexelBytes(m.b, request.image));
}

/** Gathers through a T# that has the texel's bits as its one channel. */
export function gatherBitsOfRow(m: Machine, request: SampleRequest): Value[] {
  const { b } = m;
  const bytes = narrowTexelBytes(b, request.image);
  let raw = b.constant(0);
  for (const [size, id] of RAW_FORMATS) raw = b.select(b.eq(bytes, b.constant(size)), b.constant(id), raw);
  const image = [...request.image];
  for (const [{ word, offset, width }, value] of [
    [IMAGE_FIELDS.format, raw],
    [DST_SEL[0], b.constant(Selector.X)],
  ] as const) {
    image[word] = insertField(b, image[word], value, offset, width);
  }
  const row = m.image({ ...request, image, component: 0 });
  const texels = COMPONENTS.map((n) => m.element(row, n));
  return packTexels(b, texels, bytes);
}
