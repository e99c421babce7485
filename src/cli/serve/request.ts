/** What a request's JSON and data say. */

import * as v from "valibot";
import type { Overrides } from "../../formats/contents.js";
import { address, word } from "../../formats/jobSchema.js";
import { parseJson } from "../../formats/json.js";
import { decodeText } from "../../formats/text.js";
import { only, validate } from "../../formats/validate.js";
import type { Region } from "../../guest/memory.js";
import { InputError } from "../../isa/errors.js";
import { compileOptionEntries, overrideEntries, overridesFrom } from "../../library/options.js";
import type { Frame } from "./frames.js";

const size = v.pipe(v.number(), v.integer(), v.minValue(0));

function words(length: number): v.GenericSchema<unknown, number[]> {
  return v.pipe(v.array(word), v.length(length, `expected ${length} words`));
}

const launch = only({
  userData: v.optional(v.array(word), []),
  codeAddress: v.optional(address, 0),
  memory: v.optional(v.array(only({ address, size })), []),
  unmapped: v.optional(v.array(address), []),
  misses: v.optional(v.array(only({ pc: word, image: words(8), sampler: words(4) })), []),
});

const request = only({
  name: v.optional(v.string(), "<request>"),
  headerBytes: v.optional(size, 0),
  ...overrideEntries,
  ...compileOptionEntries,
  launch: v.optional(launch),
});

type Fields = v.InferOutput<typeof request>;

export interface Request extends Pick<Fields, "name" | "float" | "lanes" | "target" | "launch"> {
  readonly file: Uint8Array;
  readonly overrides: Overrides;
  readonly regions: readonly Region[];
}

/** The data is the file, then its header, and then each range of memory. */
export function parseRequest({ json, data }: Frame): Request {
  const fields = validate(request, json.length === 0 ? {} : parseJson(decodeText(json)));
  const { name, float, lanes, target, launch, headerBytes, ...stated } = fields;
  const ranges = launch?.memory ?? [];
  const fileBytes = ranges.reduce((left, range) => left - range.size, data.length - headerBytes);
  if (fileBytes < 0) {
    throw new InputError(
      `the data has ${data.length} bytes, but the header and the memory need ${data.length - fileBytes}`,
    );
  }
  let offset = 0;
  const next = (length: number): Uint8Array => {
    offset += length;
    return data.subarray(offset - length, offset);
  };
  const file = next(fileBytes).slice();
  const overrides = { ...overridesFrom(stated), header: headerBytes > 0 ? next(headerBytes).slice() : undefined };
  const regions = ranges.map((range) => ({ name: "", address: range.address, bytes: next(range.size) }));
  return { name, float, lanes, target, launch, file, overrides, regions };
}
