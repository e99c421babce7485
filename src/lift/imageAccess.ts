/** An `ImageRequest` in the IR: a load, a store or an atomic in `Space.Image`, whose address bundles all the rest. */

import { access, acrossQuad, inSpace, Space } from "../ir/access.js";
import { bundle, unbundle } from "../ir/bundles.js";
import type { Fn } from "../ir/fn.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import type { ImageRequest, LevelOfDetail, SampleRequest } from "../semantics/images/request.js";

const KINDS = ["sample", "gather", "gatherRow", "lod", "load", "store", "atomic"] as const;
const LEVELS = ["quad", "derivatives", "given"] as const;
const FORMS = ["components", "bits", "signedBits", "samples"] as const;

const TEXEL = access(Space.Image, 16);

type List = readonly Value[];

function listOf(value: Value | undefined): List {
  return value === undefined ? [] : [value];
}

function samplingLists(b: IrBuilder, request: SampleRequest): List[] {
  const { level } = request;
  const derivatives = level.kind === "derivatives" ? [...level.alongX, ...level.alongY] : [];
  return [
    [LEVELS.indexOf(level.kind), request.component, Number(request.unnormalised)].map((number) => b.constant(number)),
    level.kind === "given" ? [level.lod] : derivatives,
    request.sampler,
    ...[request.bias, request.minLod, request.reference].map(listOf),
    request.offsets ?? [],
  ];
}

function ownLists(b: IrBuilder, request: ImageRequest): List[] {
  if ("sampler" in request) return samplingLists(b, request);
  if (request.kind === "atomic") return [[], [request.level]];
  return [[b.constant(FORMS.indexOf(request.kind === "load" ? request.gives : request.takes))], [request.level]];
}

export function liftImageAccess(b: IrBuilder, request: ImageRequest): Value {
  const { kind, enabled, image, coordinates } = request;
  const lists = [image, coordinates, ...ownLists(b, request)].flatMap((list) => [b.constant(list.length), ...list]);
  const address = bundle(b, [b.constant(KINDS.indexOf(kind)), ...lists]);
  if (kind === "atomic")
    return b.atomic(inSpace(request.what, Space.Image), enabled, address, request.data, request.extra);
  if (kind === "load") return b.load(TEXEL, enabled, address);
  if (kind !== "store") return b.load(request.level.kind === "quad" ? acrossQuad(TEXEL) : TEXEL, enabled, address);
  b.store(TEXEL, enabled, address, bundle(b, request.data));
  return NO_VALUE;
}

function levelOfDetail(kind: LevelOfDetail["kind"], values: List): LevelOfDetail {
  const axes = values.length / 2;
  if (kind === "derivatives") return { kind, alongX: values.slice(0, axes), alongY: values.slice(axes) };
  return kind === "given" ? { kind, lod: values[0] } : { kind };
}

/** The request that an access stands for, with each of its values passed through `map`. */
export function imageRequestOf(fn: Fn, value: Value, map: (value: Value) => Value): ImageRequest {
  const [first, ...words] = unbundle(fn, fn.operand(value, 1));
  const take = (): Value[] => words.splice(0, 1 + fn.immediate(words[0])).slice(1);
  const list = (): Value[] => take().map(map);
  const kind = KINDS[fn.immediate(first)];
  const common = { enabled: map(fn.operand(value, 0)), image: list(), coordinates: list() };
  const [form, component, unnormalised] = take().map((word) => fn.immediate(word));
  const levels = list();
  const data = fn.op(value) === Op.Load ? [] : unbundle(fn, fn.operand(value, 2)).map(map);
  const texel = { ...common, level: levels[0] };
  if (kind === "load") return { ...texel, kind, gives: FORMS[form] };
  if (kind === "store") return { ...texel, kind, takes: form === 0 ? "components" : "bits", data };
  if (kind === "atomic")
    return { ...texel, kind, what: fn.access(value), data: data[0], extra: map(fn.operand(value, 3)) };
  const [sampler, [bias], [minLod], [reference], offsets] = Array.from({ length: 5 }, list);
  return {
    ...common,
    kind,
    sampler,
    unnormalised: unnormalised === 1,
    level: levelOfDetail(LEVELS[form], levels),
    bias,
    minLod,
    reference,
    offsets: offsets.length > 0 ? offsets : undefined,
    component,
  };
}
