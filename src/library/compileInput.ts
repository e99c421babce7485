/** Compiles what `readInput` has found. */

import { type CompileOptions, type CompileResult, compile, interfaceOf, linkedTo } from "../compile.js";
import type { Assumption, Contents, LoadedShader } from "../formats/contents.js";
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

/** Adds the counts and the assumptions to the module of a loaded shader. */
export function describeCompiled(loaded: LoadedShader, result: CompileResult): CompiledInput {
  const { resources } = result.info;
  const counts = countPlanned(resources, inputsOf(loaded));
  if (loaded.launch || !resources?.plan.sites.length) return { ...result, counts, assumed: loaded.assumed };
  const { assumed, images, samplers } = assumeResources(resources.plan, loaded.shader);
  const reason = "its instructions suggest so";
  const ofImages = assumed.map(
    (image, slot): Assumption => ({ key: "images", value: describeImage(image, slot), reason }),
  );
  return {
    ...result,
    counts: { ...counts, images: images.length, samplers: samplers.length },
    assumed: [...loaded.assumed, ...ofImages],
  };
}

/** For the descriptors of its launch if it has one, and else for those that its code suggests. */
export function compileLoaded(loaded: LoadedShader, options: CompileOptions = {}): CompiledInput {
  return describeCompiled(
    loaded,
    compile(loaded.shader, { ...options, inputs: inputsOf(loaded), assumesImages: true }),
  );
}
