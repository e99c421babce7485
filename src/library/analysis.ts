/** What a host keeps of a shader between launches: its plan, and the variants that it has needed. */

import { type CompileOptions, compile, planOf } from "../compile.js";
import type { Shader } from "../guest/shader.js";
import type { PlanInputs } from "../resources/plan.js";
import { type KeyedResources, VariantCache } from "../resources/variantCache.js";
import type { Analysis, CompiledShader, Prepared } from "./types.js";

const NO_RESOURCES: KeyedResources = { key: "", images: [], samplers: [], buffers: [] };

export function compileModule(shader: Shader, options: CompileOptions): CompiledShader {
  const { spirv, info, instructions, geometry } = compile(shader, options);
  return { spirv, info, instructions, ...(geometry && { geometry }) };
}

export function analyseShader(shader: Shader, options: CompileOptions): Analysis {
  const plan = planOf(shader);
  const cache = plan && new VariantCache(plan);
  const modules = new Map<string, CompiledShader>();

  function prepare(inputs: PlanInputs): Prepared {
    const { key, images, samplers, buffers } = cache?.evaluate(inputs) ?? NO_RESOURCES;
    let module = modules.get(key);
    if (module === undefined) {
      module = compileModule(shader, { ...options, inputs });
      modules.set(key, module);
    }
    return { module, images, samplers, buffers };
  }

  return { plan, prepare };
}
