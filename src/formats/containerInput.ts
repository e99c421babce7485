import { InputError } from "../isa/errors.js";
import { type Kernel, readKernels } from "./codeObject.js";
import type { Contents, Overrides } from "./contents.js";
import { chooseKernels, kernelEntry } from "./kernelEntry.js";
import { kernelShader } from "./kernelShader.js";
import { isBundle } from "./kinds.js";

function formatOf(bytes: Uint8Array, [{ object }]: readonly Kernel[]): string {
  if (isBundle(bytes)) return "an offload bundle";
  return object.file === bytes ? "a code object" : "a host ELF";
}

export function readContainer(_name: string, bytes: Uint8Array, overrides: Overrides): Contents {
  const all = readKernels(bytes, overrides.arch);
  if (all.length === 0) throw new InputError("the code object has no kernels");
  const shaders = chooseKernels(all, overrides).map((kernel) => ({
    ...kernelEntry(kernel.name, overrides, () => ({ kernel, shader: kernelShader(kernel, overrides) })),
    arguments: kernel.arguments,
  }));
  return { format: formatOf(bytes, all), shaders };
}
