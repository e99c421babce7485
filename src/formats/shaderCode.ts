/** The code of a job's raw shaders. `place` is the shader's key path, for messages. */

import { architectureNamed } from "../guest/architecture.js";
import { assemble } from "../isa/assemble.js";
import { InputError } from "../isa/errors.js";
import type { Architecture } from "../isa/processor.js";
import type { AddressSpace } from "./addressSpace.js";
import { parseHexWords } from "./dumps/hexWords.js";
import { unwrapCode } from "./dumps/unwrapCode.js";
import type { ReadFile } from "./jobData.js";
import type { ShaderEntry } from "./jobSchema.js";
import { kindOfFile } from "./kinds.js";
import { within } from "./messages.js";
import { decodeText } from "./text.js";

function readCode(path: string, architecture: Architecture, readFile: ReadFile): Uint8Array {
  const bytes = readFile(path);
  if (kindOfFile(path, bytes) !== "text") return new Uint8Array(within(path, () => unwrapCode(bytes)).code);
  const text = within(path, () => decodeText(bytes));
  const hex = within(path, () => parseHexWords(text));
  return hex ? within(path, () => unwrapCode(hex)).code : assemble(text, architecture, path);
}

export function readShaderCode(
  place: string,
  { file, wave }: ShaderEntry,
  arch: string,
  readFile: ReadFile,
): { readonly architecture: Architecture; readonly bytes: Uint8Array } {
  const architecture = within(`${place}.wave`, () => architectureNamed(arch, wave));
  return { architecture, bytes: within(`${place}.file`, () => readCode(file, architecture, readFile)) };
}

/** Makes the code readable in guest memory, and gives its address. */
export function placeCode(
  place: string,
  { address }: ShaderEntry,
  name: string,
  bytes: Uint8Array,
  space: AddressSpace,
): number {
  return within(`${place}.address`, () => {
    if ((address ?? 0) % 4 !== 0) throw new InputError("code must lie at a multiple of 4");
    return space.add(name, bytes.slice(), address).address;
  });
}
