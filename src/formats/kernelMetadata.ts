/** The MessagePack note in which a code object describes its kernels. */

import { decode } from "@msgpack/msgpack";
import * as v from "valibot";
import type { Size3 } from "../guest/shader.js";
import { InputError } from "../isa/errors.js";
import { within } from "./messages.js";
import { validate } from "./validate.js";

export interface KernelArgument {
  readonly offset: number;
  readonly size: number;
  /** Such as `by_value`, `global_buffer` or `hidden_block_count_x`. */
  readonly kind: string;
  /** Its type and name in the source, as far as they are known. */
  readonly declaration: string;
  readonly pointeeAlignment: number;
}

export interface KernelMetadata {
  readonly name: string;
  readonly descriptorSymbol: string;
  readonly arguments: readonly KernelArgument[];
  readonly maxThreads: number;
  readonly requiredWorkgroupSize: Size3 | undefined;
  readonly usesDynamicStack: boolean;
}

export interface Metadata {
  readonly target: string;
  readonly kernels: readonly KernelMetadata[];
}

const size = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(2 ** 24));

const argumentSchema = v.object({
  ".offset": size,
  ".size": size,
  ".value_kind": v.string(),
  ".type_name": v.optional(v.string(), ""),
  ".name": v.optional(v.string(), ""),
  ".pointee_align": v.optional(v.pipe(size, v.minValue(1)), 16),
});

const kernelSchema = v.object({
  ".name": v.string(),
  ".symbol": v.string(),
  ".args": v.optional(v.array(argumentSchema), []),
  ".max_flat_workgroup_size": size,
  ".reqd_workgroup_size": v.optional(v.tuple([size, size, size])),
  ".uses_dynamic_stack": v.optional(v.boolean(), false),
});

const metadataSchema = v.object({ "amdhsa.target": v.string(), "amdhsa.kernels": v.array(kernelSchema) });

function unpack(note: Uint8Array): unknown {
  try {
    return decode(note);
  } catch (error) {
    throw new InputError((error as Error).message);
  }
}

export function readMetadata(note: Uint8Array): Metadata {
  const metadata = within("damaged metadata", () => validate(metadataSchema, unpack(note)));
  const kernels = metadata["amdhsa.kernels"].map((kernel) => ({
    name: kernel[".name"],
    descriptorSymbol: kernel[".symbol"],
    arguments: kernel[".args"].map((argument) => ({
      offset: argument[".offset"],
      size: argument[".size"],
      kind: argument[".value_kind"],
      declaration: `${argument[".type_name"]} ${argument[".name"]}`.trim(),
      pointeeAlignment: argument[".pointee_align"],
    })),
    maxThreads: kernel[".max_flat_workgroup_size"],
    requiredWorkgroupSize: kernel[".reqd_workgroup_size"]?.includes(0) ? undefined : kernel[".reqd_workgroup_size"],
    usesDynamicStack: kernel[".uses_dynamic_stack"],
  }));
  return { target: metadata["amdhsa.target"], kernels };
}
