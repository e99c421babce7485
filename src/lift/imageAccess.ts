/** An `ImageRequest` in the IR: a load, a store or an atomic in `Space.Image`, whose address bundles all the rest. */

import { access, acrossQuad, inSpace, Space } from "../ir/access.js";
import { BundleReader, BundleWriter, bundle, unbundle } from "../ir/bundles.js";
import type { Fn } from "../ir/fn.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { NO_VALUE, type Value } from "../ir/operations.js";
import type { ImageRequest, LevelOfDetail, SampleRequest } from "../semantics/images/request.js";

const KINDS = ["sample", "gather", "gatherRow", "lod", "load", "store", "atomic"] as const;
const LEVELS = ["quad", "derivatives", "given"] as const;
const FORMS = ["components", "bits", "signedBits", "samples"] as const;

const TEXEL = access(Space.Image, 16);

function writeSampling(writer: BundleWriter, request: SampleRequest): void {
  const { header } = writer;
  const { level } = request;
  header.put(LEVELS.indexOf(level.kind), 2);
  header.put(request.component, 2);
  header.put(Number(request.unnormalised), 1);
  if (level.kind === "given") writer.optional(level.lod);
  if (level.kind === "derivatives") {
    writer.list(level.alongX, 2);
    writer.list(level.alongY, 2);
  }
  writer.list(request.sampler);
  writer.optional(request.bias);
  writer.optional(request.minLod);
  writer.optional(request.reference);
  writer.list(request.offsets, 2);
}

export function liftImageAccess(b: IrBuilder, request: ImageRequest): Value {
  const { kind, enabled } = request;
  const writer = new BundleWriter();
  writer.header.put(KINDS.indexOf(kind), 3);
  writer.list(request.image);
  writer.list(request.coordinates, 3);
  if ("sampler" in request) {
    writeSampling(writer, request);
    return b.load(request.level.kind === "quad" ? acrossQuad(TEXEL) : TEXEL, enabled, writer.finish(b));
  }
  writer.optional(request.level);
  if (request.kind === "atomic") {
    return b.atomic(inSpace(request.what, Space.Image), enabled, writer.finish(b), request.data, request.extra);
  }
  writer.header.put(FORMS.indexOf(request.kind === "load" ? request.gives : request.takes), 2);
  if (request.kind === "load") return b.load(TEXEL, enabled, writer.finish(b));
  b.store(TEXEL, enabled, writer.finish(b), bundle(b, request.data));
  return NO_VALUE;
}

function readLevel(reader: BundleReader, kind: LevelOfDetail["kind"]): LevelOfDetail {
  if (kind === "derivatives") return { kind, alongX: reader.list(2), alongY: reader.list(2) };
  return kind === "given" ? { kind, lod: reader.optional() as Value } : { kind };
}

function itself(value: Value): Value {
  return value;
}

/** The request that an access stands for, with each of its values passed through `map`. */
export function imageRequestOf(fn: Fn, value: Value, map: (value: Value) => Value = itself): ImageRequest {
  const reader = new BundleReader(fn, fn.operand(value, 1), map);
  const { header } = reader;
  const kind = KINDS[header.take(3)];
  const enabled = map(fn.operand(value, 0));
  const image = reader.list();
  const coordinates = reader.list(3);
  if (kind === "load" || kind === "store" || kind === "atomic") {
    const level = reader.optional() as Value;
    if (kind === "load") return { kind, enabled, image, coordinates, level, gives: FORMS[header.take(2)] };
    const data = unbundle(fn, fn.operand(value, 2)).map(map);
    if (kind === "store")
      return { kind, enabled, image, coordinates, level, takes: header.take(2) === 0 ? "components" : "bits", data };
    return {
      kind,
      enabled,
      image,
      coordinates,
      level,
      what: fn.access(value),
      data: data[0],
      extra: map(fn.operand(value, 3)),
    };
  }
  const source = LEVELS[header.take(2)];
  const component = header.take(2);
  const unnormalised = header.take(1) === 1;
  const level = readLevel(reader, source);
  const sampler = reader.list();
  const bias = reader.optional();
  const minLod = reader.optional();
  const reference = reader.optional();
  const given = reader.list(2);
  const offsets = given.length > 0 ? given : undefined;
  return {
    kind,
    image,
    sampler,
    enabled,
    coordinates,
    unnormalised,
    level,
    bias,
    minLod,
    reference,
    offsets,
    component,
  };
}
