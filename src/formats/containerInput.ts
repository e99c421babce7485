import { InputError } from "../isa/errors.js";
import { type Kernel, kernelNamed, readKernels } from "./codeObject.js";
import type { Assumption, Contents, InputShader, Overrides } from "./contents.js";
import { kernelShader } from "./kernelShader.js";
import { isBundle } from "./kinds.js";

function entryOf(kernel: Kernel, overrides: Overrides): InputShader {
  const load: InputShader["load"] = () => {
    const shader = kernelShader(kernel, overrides);
    const value = `workgroups of ${shader.workgroupSize.join(" × ")}`;
    const assumption: Assumption = { key: "workgroupSize", value, reason: "the kernel requires no size" };
    return { shader, assumed: (overrides.workgroupSize ?? kernel.requiredWorkgroupSize) ? [] : [assumption] };
  };
  return { kernel: kernel.name, place: kernel.name, load };
}

function formatOf(bytes: Uint8Array, [{ object }]: readonly Kernel[]): string {
  if (isBundle(bytes)) return "an offload bundle";
  return object.file === bytes ? "a code object" : "a host ELF";
}

export function readContainer(_name: string, bytes: Uint8Array, overrides: Overrides): Contents {
  const all = readKernels(bytes, overrides.arch);
  if (all.length === 0) throw new InputError("the code object has no kernels");
  const chosen = overrides.kernel === undefined ? all : [kernelNamed(all, overrides.kernel)];
  // A program has a template's kernel once for each source file that uses it.
  const distinct = new Map(chosen.toReversed().map((kernel) => [kernel.name, kernel]));
  const shaders = chosen.filter((kernel) => distinct.get(kernel.name) === kernel);
  return { format: formatOf(bytes, all), shaders: shaders.map((kernel) => entryOf(kernel, overrides)) };
}
