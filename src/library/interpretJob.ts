import type { Job } from "../formats/job.js";
import { within } from "../formats/messages.js";
import { interpretDraw } from "../interpreter/draw/interpretDraw.js";
import { interpret } from "../interpreter/interpret.js";
import type { InterpretOptions } from "../interpreter/scheduler.js";

/** Runs a job of any kind on the interpreter, which changes the job's regions. */
export function interpretJob(job: Job, options: InterpretOptions): void {
  if (job.kind === "draw") interpretDraw(job.draw, job.regions, options);
  else within(job.codeFile, () => interpret(job.shader, job.dispatch, job.regions, options));
}
