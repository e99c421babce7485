/** The shape of a job file. `docs/jobs.md` says what its keys mean. */

import * as v from "valibot";
import { ADDRESS_LIMIT } from "../guest/addresses.js";
import { DEPTH_COMPARES, INDEX_FORMATS, TOPOLOGIES } from "../guest/draw.js";
import { GDS_ADDRESS } from "../guest/gds.js";
import { PIXEL_REGISTERS } from "../guest/pixelRegisters.js";
import { ALIGNMENTS } from "../guest/shader.js";
import { MAX_TARGETS } from "../guest/stages.js";
import { TARGET_FORMAT_NAMES } from "../guest/targetFormats.js";
import { VERTEX_REGISTERS } from "../guest/vertexRegisters.js";
import {
  ELEMENT_TYPES,
  type ElementType,
  encodeFloats,
  encodeIntegers,
  FLOAT_TYPES,
  type FloatType,
  INTEGER_TYPES,
  type IntegerType,
  widthOf,
} from "./elements.js";
import { oneOf, only, validate } from "./validate.js";

export const MAX_REGION_BYTES = 2 ** 30;
const MAX_REGIONS = 16_384;

const INTEGER_TEXT = /^[-+]?(0[xX][0-9a-fA-F]{1,64}|[0-9]{1,64})$/;
const INTEGER_STRING = { type: "string", pattern: INTEGER_TEXT.source };
const FLOAT_NAMES: Readonly<Record<string, number>> = { nan: Number.NaN, inf: Infinity, "-inf": -Infinity, "-0": -0 };

/** A check of our own, with what it is in the published JSON Schema. */
function custom<Input>(
  jsonSchema: object,
  check: (input: unknown) => boolean,
  message?: v.ErrorMessage<v.CustomIssue>,
): v.GenericSchema<Input> {
  return Object.assign(v.custom<Input, typeof message>(check, message), { jsonSchema });
}

function isInteger(input: unknown): boolean {
  return typeof input === "string" ? INTEGER_TEXT.test(input) : Number.isSafeInteger(input);
}

function notAnInteger({ input, received }: v.CustomIssue): string {
  if (Number.isInteger(input))
    return `${received} is too large for a JSON number to hold exactly; write it as a string`;
  return `expected an integer, such as 16 or "0x10", not ${received}`;
}

function toBigInt(input: number | string): bigint {
  return typeof input === "string" && input[0] === "-"
    ? -BigInt(input.slice(1))
    : BigInt(String(input).replace("+", ""));
}

function integerIn(least: bigint, most: bigint, choices?: readonly number[]): v.GenericSchema<number | string, bigint> {
  const [minimum, maximum] = [Math.max(Number(least), -(2 ** 53)), Math.min(Number(most), 2 ** 53)];
  const number = choices ? { enum: choices } : { type: "integer", minimum, maximum };
  return v.pipe(
    custom<number | string>({ anyOf: [number, INTEGER_STRING] }, isInteger, notAnInteger),
    v.transform(toBigInt),
    v.check(
      (value) => value >= least && value <= most,
      ({ input }) => `expected an integer from ${least} to ${most}, not ${input}`,
    ),
  );
}

/** `choices` is only for the JSON Schema; the caller checks them, in its own words. */
function numberIn(least: number, most: number, choices?: readonly number[]): v.GenericSchema<number | string, number> {
  return v.pipe(integerIn(BigInt(least), BigInt(most), choices), v.transform(Number));
}

/** A pattern of bits, which may be written signed or unsigned. */
function bits(width: number): v.GenericSchema<number | string, bigint> {
  return integerIn(-(1n << BigInt(width - 1)), (1n << BigInt(width)) - 1n);
}

export const word = v.pipe(
  bits(32),
  v.transform((value) => Number(value) >>> 0),
);

export const address = v.pipe(
  bits(64),
  v.transform((value) => Number(value & BigInt(ADDRESS_LIMIT - 1))),
);

const regionAddress = v.pipe(
  custom<unknown>({ anyOf: [{ type: "integer" }, INTEGER_STRING, { const: "gds" }] }, () => true),
  v.transform((input) => (input === "gds" ? GDS_ADDRESS : input) as number | string),
  address,
);

const float = v.pipe(
  custom<number | string>(
    { anyOf: [{ type: "number" }, { type: "string", pattern: "^([nN][aA][nN]|-?[iI][nN][fF]|-0)$" }] },
    (input) =>
      typeof input === "number" || (typeof input === "string" && Object.hasOwn(FLOAT_NAMES, input.toLowerCase())),
    ({ received }) => `expected a number, "nan", "inf", "-inf" or "-0", not ${received}`,
  ),
  v.transform((input) => (typeof input === "number" ? input : FLOAT_NAMES[input.toLowerCase()])),
);

type ArraySchema = v.GenericSchema<(number | string)[], Uint8Array>;

function integers(type: IntegerType): ArraySchema {
  return v.pipe(
    v.array(bits(widthOf(type))),
    v.transform((values) => encodeIntegers(type, values)),
  );
}

function floats(type: FloatType): ArraySchema {
  return v.pipe(
    v.array(float),
    v.transform((values) => encodeFloats(type, values)),
  ) as ArraySchema;
}

const arrays = Object.fromEntries([
  ...INTEGER_TYPES.map((type) => [type, v.optional(integers(type))]),
  ...FLOAT_TYPES.map((type) => [type, v.optional(floats(type))]),
]) as Record<ElementType, v.OptionalSchema<ArraySchema, undefined>>;

const name = v.pipe(v.string(), v.nonEmpty("is empty"));
const byteCount = numberIn(0, MAX_REGION_BYTES);
const tolerance = v.optional(
  v.pipe(
    custom<number | string>(
      { anyOf: [{ type: "number", minimum: 0 }, INTEGER_STRING] },
      (input) => typeof input === "number" || isInteger(input),
      ({ received }) => `expected a number, not ${received}`,
    ),
    v.transform(Number),
    v.minValue(0),
  ),
);

const data = {
  ...arrays,
  base64: v.optional(v.string()),
  file: v.optional(name),
  type: v.optional(v.picklist(ELEMENT_TYPES)),
};

function triple<Output>(
  item: v.GenericSchema<number | string, Output>,
): v.GenericSchema<unknown, [Output, Output, Output]> {
  return v.pipe(
    v.array(item),
    v.length(3, ({ received }) => `expected three numbers, for x, y and z, not ${received}`),
    v.transform(([x, y, z]): [Output, Output, Output] => [x, y, z]),
  );
}

const grid = { workgroups: triple(numberIn(0, 2 ** 32 - 1)), workgroupSize: triple(numberIn(1, 1024)) };

const side = numberIn(1, 16384);

const region = only({
  name,
  address: v.optional(regionAddress),
  size: v.optional(byteCount),
  fill: v.optional(word, 0),
  picture: v.optional(only({ width: side, height: side })),
  ...data,
});

const argument = only({
  buffer: v.optional(v.nullable(name)),
  offset: v.optional(numberIn(-MAX_REGION_BYTES, MAX_REGION_BYTES)),
  local: v.optional(byteCount),
  ...data,
});

const kernel = only({
  file: name,
  name,
  ...grid,
  globalOffset: v.optional(triple(bits(64)), [0, 0, 0]),
  dimensions: v.optional(numberIn(1, 3)),
  args: v.optional(v.array(argument), []),
  dynamicLds: v.optional(byteCount, 0),
  stackBytes: v.optional(byteCount),
});

const registers = only({
  COMPUTE_PGM_RSRC1: v.optional(word),
  COMPUTE_PGM_RSRC2: v.optional(word),
  COMPUTE_PGM_RSRC3: v.optional(word),
  COMPUTE_TMPRING_SIZE: v.optional(word),
});

const shader = {
  file: name,
  address: v.optional(address),
  wave: v.optional(v.pipe(numberIn(0, 2 ** 32, [32, 64]), v.picklist([32, 64])), 64),
  userData: v.optional(v.array(word), []),
};

const computeShader = only({ ...shader, registers: v.optional(registers, {}) });

function wordsNamed(names: readonly string[]): v.GenericSchema<object, Partial<Record<string, number>>> {
  return only(Object.fromEntries(names.map((key) => [key, v.optional(word)])));
}

const draw = only({
  vertex: only({ ...shader, registers: v.optional(wordsNamed(VERTEX_REGISTERS), {}) }),
  pixel: only({ ...shader, registers: v.optional(wordsNamed(PIXEL_REGISTERS), {}) }),
  topology: v.optional(oneOf(TOPOLOGIES), "triangle-list"),
  vertexCount: numberIn(0, 2 ** 32 - 1),
  instanceCount: v.optional(numberIn(0, 2 ** 32 - 1), 1),
  indices: v.optional(only({ memory: name, format: oneOf(INDEX_FORMATS), offset: v.optional(byteCount, 0) })),
  targets: v.optional(
    v.pipe(
      v.array(only({ memory: name, format: oneOf(TARGET_FORMAT_NAMES), width: side, height: side })),
      v.maxLength(MAX_TARGETS, ({ received }) => `a draw has at most ${MAX_TARGETS} targets, not ${received}`),
    ),
    [],
  ),
  depth: v.optional(
    only({
      memory: name,
      compare: v.optional(oneOf(DEPTH_COMPARES), "less"),
      write: v.optional(v.boolean(), true),
      width: v.optional(side),
      height: v.optional(side),
    }),
  ),
});

const expectation = only({
  memory: name,
  offset: v.optional(byteCount, 0),
  stride: v.optional(byteCount),
  count: v.optional(numberIn(1, MAX_REGION_BYTES), 1),
  ulp: tolerance,
  abs: tolerance,
  rel: tolerance,
  ...data,
});

const planned = v.optional(numberIn(0, 2 ** 32));

export const job = only({
  $schema: v.optional(v.string()),
  version: v.pipe(
    numberIn(0, 2 ** 32, [1]),
    v.value(1, ({ input }) => `only version 1 is supported, not ${input}`),
  ),
  arch: v.pipe(
    name,
    v.transform((text) => text.toLowerCase()),
  ),
  alignment: v.optional(oneOf(ALIGNMENTS), "pc"),
  about: v.optional(v.string()),
  tags: v.optional(v.array(v.string()), []),
  memory: v.optional(
    v.pipe(
      v.array(region),
      v.maxLength(MAX_REGIONS, ({ received }) => `a job has at most ${MAX_REGIONS} regions, not ${received}`),
    ),
    [],
  ),
  kernel: v.optional(kernel),
  compute: v.optional(only({ shader: computeShader, ...grid })),
  draw: v.optional(draw),
  expect: v.optional(v.array(expectation), []),
  plan: v.optional(only({ samplers: planned, images: planned, buffers: planned })),
});

export type JobFile = v.InferOutput<typeof job>;
export type RegionEntry = v.InferOutput<typeof region>;
export type KernelEntry = v.InferOutput<typeof kernel>;
export type ArgumentEntry = v.InferOutput<typeof argument>;
export type ComputeEntry = NonNullable<JobFile["compute"]>;
export type DrawEntry = v.InferOutput<typeof draw>;
export type ShaderEntry = Pick<ComputeEntry["shader"], keyof typeof shader>;
export type ExpectationEntry = v.InferOutput<typeof expectation>;
export type DataEntry = Pick<RegionEntry, keyof typeof data>;

export function validateJob(json: unknown): JobFile {
  return validate(job, json);
}

export function validateRegisters(json: unknown): v.InferOutput<typeof registers> {
  return validate(registers, json);
}
