/** What a host keeps of a shader between launches: its plan, and the variants that it has needed. */

import { type CompileOptions, compile, planOf } from "../compile.js";
import type { Shader } from "../guest/shader.js";
import type { PlanInputs } from "../resources/plan.js";
import { evaluatePlan, keyOfVariant } from "../resources/variant.js";
import type { Analysis, CompiledShader, Prepared } from "./types.js";

export function compileModule(shader: Shader, options: CompileOptions): CompiledShader {
  const { spirv, info, instructions, geometry } = compile(shader, options);
  return { spirv, info, instructions, ...(geometry && { geometry }) };
}

export function analyseShader(shader: Shader, options: CompileOptions): Analysis {
  const plan = planOf(shader);
  const variants = new Map<string, CompiledShader>();

  function prepare(inputs: PlanInputs): Prepared {
    const resources = plan && evaluatePlan(plan, inputs);
    const key = resources ? keyOfVariant(resources.variant) : "";
    const module = variants.get(key) ?? compileModule(shader, { ...options, inputs });
    variants.set(key, module);
    const { images = [], samplers = [], buffers = [] } = resources ?? {};
    return { module, images, samplers, buffers };
  }

  return { plan, prepare };
}
