/** What the kernels of code objects and of assembly text share as inputs. */

import { type ComputeShader, withChanges } from "../guest/shader.js";
import { InputError } from "../isa/errors.js";
import type { Assumption, InputShader, Overrides } from "./contents.js";
import type { KernelDescription } from "./kernelShader.js";

const MAX_LISTED = 20;

export function kernelNamed<Kernel extends { readonly name: string }>(
  kernels: readonly Kernel[],
  name: string,
): Kernel {
  const kernel = kernels.find((candidate) => candidate.name === name || `${candidate.name}.kd` === name);
  if (kernel) return kernel;
  const names = kernels.slice(0, MAX_LISTED).map((candidate) => candidate.name);
  if (kernels.length > MAX_LISTED) names.push(`and ${kernels.length - MAX_LISTED} more`);
  throw new InputError(`there is no kernel "${name}"; it has ${names.length === 0 ? "none" : names.join(", ")}`);
}

/** Each name once: a program has a template's kernel for each source file that uses it. */
export function chooseKernels<Kernel extends { readonly name: string }>(
  all: readonly Kernel[],
  { kernel }: Overrides,
): Kernel[] {
  if (kernel !== undefined) return [kernelNamed(all, kernel)];
  const first = new Map(all.toReversed().map((candidate) => [candidate.name, candidate]));
  return all.filter((candidate) => first.get(candidate.name) === candidate);
}

export function kernelEntry(
  name: string,
  { workgroupSize, alignment }: Overrides,
  make: () => { readonly kernel: KernelDescription; readonly shader: ComputeShader },
): InputShader {
  const load: InputShader["load"] = () => {
    const { kernel, shader } = make();
    const value = `workgroups of ${shader.workgroupSize.join(" × ")}`;
    const assumption: Assumption = { key: "workgroupSize", value, reason: "the kernel requires no size" };
    return {
      shader: withChanges(shader, { alignment }),
      assumed: (workgroupSize ?? kernel.requiredWorkgroupSize) ? [] : [assumption],
    };
  };
  return { kernel: name, place: name, load };
}
