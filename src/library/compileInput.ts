/** Compiles what `readInput` has found. */

import { type CompileOptions, type CompileResult, compile, interfaceOf, linkedTo } from "../compile.js";
import type { Assumption, Contents, LoadedShader } from "../formats/contents.js";
import type { Shader } from "../guest/shader.js";
import { assumeResources, describeImage } from "../resources/assumedImages.js";
import { type Counts, countPlanned } from "../resources/counts.js";
import { memoryInputs } from "../resources/inputs.js";
import type { PlanInputs } from "../resources/plan.js";

export interface CompiledInput extends CompileResult {
  readonly counts: Counts;
  /** What loading assumed, and then what was assumed of its images. */
  readonly assumed: readonly Assumption[];
}

export function inputsOf({ launch }: LoadedShader): PlanInputs | undefined {
  return launch && memoryInputs(launch, launch.regions);
}

/** Loads one of a file's shaders. A draw's vertex shader is linked to its pixel shader. */
export function loadLinked({ shaders, job }: Contents, index: number): LoadedShader {
  const loaded = shaders[index].load();
  if (job?.kind !== "draw" || loaded.shader.stage !== "vertex") return loaded;
  return { ...loaded, shader: linkedTo(interfaceOf(job.draw.pixel.shader), loaded.shader) };
}

/**
 * Compiles for the descriptors of the shader's launch if it has one, and else for those that its code suggests.
 * `translate` may put a cache before the compiler.
 */
export function compileLoaded(loaded: LoadedShader, options: CompileOptions = {}, translate = compile): CompiledInput {
  const { shader, images: hints = {} } = loaded;
  const { inputs = inputsOf(loaded) } = options;
  const result = translate(shader, { ...options, inputs, assumedImages: hints });
  const { resources } = result.info;
  const counts = countPlanned(resources, inputs);
  if (inputs || !resources?.plan.sites.length) return { ...result, counts, assumed: loaded.assumed };
  const { assumed, images, samplers } = assumeResources(resources.plan, shader, hints);
  const ofImages = [...assumed.values()].flatMap((image, slot): Assumption[] =>
    hints[slot]?.format ? [] : [{ key: "images", value: describeImage(image, slot), reason: "as the code uses it" }],
  );
  return {
    ...result,
    counts: { ...counts, images: images.length, samplers: samplers.length },
    assumed: [...loaded.assumed, ...ofImages],
  };
}

/** The text of the `.json` beside a module. `userData` names the words of a kernel's. */
export function descriptionOf({ info, assumed }: CompiledInput, shader: Shader, userData?: readonly string[]): string {
  const sizes = shader.stage === "compute" && { workgroupSize: shader.workgroupSize, ldsBytes: shader.ldsBytes };
  return `${JSON.stringify({ ...info, ...sizes, userData, ...(assumed.length > 0 && { assumed }) }, null, 2)}\n`;
}
