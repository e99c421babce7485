import { type CompileOptions, compile } from "../compile.js";
import { compilable, type Job } from "../formats/job.js";
import { within } from "../formats/messages.js";
import { CodeError } from "../isa/errors.js";
import { describeAt } from "../isa/print.js";
import type { ModuleInfo } from "../spirv/bindings.js";
import { type Device, TrapError } from "./device.js";

/** Compiles a job's shader for a device and runs it there, which changes the job's regions. */
export function runJobOn(device: Device, job: Job, { float, lanes }: Omit<CompileOptions, "target">): ModuleInfo {
  const { shader, dispatch, regions, codeFile } = compilable(job);
  return within(codeFile, () => {
    const module = compile(shader, { float, lanes, target: device.target });
    try {
      device.run(module, dispatch, regions);
    } catch (error) {
      if (!(error instanceof TrapError)) throw error;
      throw new CodeError([
        { pc: error.pc, text: describeAt(shader.code.words, error.pc, shader), cause: error.reason },
      ]);
    }
    return module.info;
  });
}
