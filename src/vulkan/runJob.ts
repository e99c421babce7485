import { type CompileOptions, type CompileResult, compile, linkedTo } from "../compile.js";
import type { Job } from "../formats/job.js";
import { within } from "../formats/messages.js";
import type { BoundShader, Draw } from "../guest/draw.js";
import type { Region } from "../guest/memory.js";
import type { ComputeShader, Dispatch, Shader } from "../guest/shader.js";
import { CodeError } from "../isa/errors.js";
import { describeAt } from "../isa/print.js";
import { checkCounts, countPlanned } from "../resources/counts.js";
import type { ModuleInfo } from "../spirv/bindings.js";
import type { Device } from "./device.js";
import { DRAW_STAGES } from "./drawLauncher.js";
import { TrapError } from "./error.js";
import { inputsOf, missesOf, retryingMisses } from "./resources/misses.js";

/** Compiles a job's shaders for a device and runs them there, which changes the job's regions. Describes the last one. */
export function runJobOn(
  device: Device,
  job: Job,
  { float, lanes, disable, instrument }: Omit<CompileOptions, "target">,
): ModuleInfo {
  const options = { float, lanes, disable, instrument, target: device.target };
  if (job.kind === "draw") return drawOn(device, job.draw, job, options);
  const { shader, dispatch, regions, codeFile } = job;
  return within(codeFile, () => {
    const before = job.plan && inputsOf(dispatch, structuredClone(regions));
    const info = dispatchOn(device, shader, dispatch, regions, options);
    if (before) checkCounts(job.plan, [countPlanned(info.resources, before)]);
    return info;
  });
}

/** A descriptor that the plan didn't foresee costs one more compile and launch. */
export function dispatchOn(
  device: Device,
  shader: ComputeShader,
  dispatch: Dispatch,
  regions: readonly Region[],
  options: CompileOptions,
): ModuleInfo {
  return retryingMisses((misses) => {
    const module = compile(shader, { ...options, inputs: inputsOf(dispatch, regions, misses) });
    try {
      device.run(module, dispatch, regions, misses);
    } catch (error) {
      throw error instanceof TrapError ? located(error, shader) : error;
    }
    return module.info;
  });
}

function drawOn(device: Device, draw: Draw, { regions, plan }: Job, options: CompileOptions): ModuleInfo {
  const before = plan ? structuredClone(regions) : undefined;
  const modules = retryingMisses((misses) => {
    const compileStage = (bound: BoundShader<Shader>, shader: Shader): CompileResult => {
      const inputs = inputsOf(bound, regions, missesOf(shader.stage, misses));
      return within(bound.name, () => compile(shader, { ...options, inputs }));
    };
    const pixel = compileStage(draw.pixel, draw.pixel.shader);
    const vertex = compileStage(draw.vertex, linkedTo(pixel.info, draw.vertex.shader));
    try {
      device.draw({ vertex, pixel }, draw, regions, misses);
    } catch (error) {
      if (!(error instanceof TrapError)) throw error;
      const { name, shader } = error.stage === "vertex" ? draw.vertex : draw.pixel;
      within(name, () => {
        throw located(error, shader);
      });
    }
    return { vertex, pixel };
  });
  if (before)
    checkCounts(
      plan,
      DRAW_STAGES.map((stage) => countPlanned(modules[stage].info.resources, inputsOf(draw[stage], before))),
    );
  return modules.pixel.info;
}

function located({ pc, reason }: TrapError, shader: Shader): CodeError {
  return new CodeError([{ pc, text: describeAt(shader.code.words, pc, shader), cause: reason }]);
}
