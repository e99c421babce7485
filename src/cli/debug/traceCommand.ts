import { firstThread } from "../../debug/stepping.js";
import type { Thread } from "../../debug/threads.js";
import { formatLine, type TraceLine, trace } from "../../debug/trace.js";
import type { Job } from "../../formats/job.js";
import { within } from "../../formats/messages.js";
import type { Size3 } from "../../guest/shader.js";
import { InputError } from "../../isa/errors.js";
import { loadSelectedJob } from "../jobFile.js";
import { printLine } from "../output.js";
import type { RunOptions } from "../tasks.js";

interface TraceOptions extends RunOptions {
  readonly workgroup?: Size3;
  readonly waveIndex?: number;
  readonly lane?: number;
  readonly vertex?: number;
  readonly instance?: number;
  readonly pixel?: readonly [number, number];
  readonly steps: number;
}

function threadOf(job: Job, options: TraceOptions): Thread {
  const { workgroup, waveIndex, lane, vertex, instance, pixel, budget } = options;
  if (pixel) return { stage: "pixel", x: pixel[0], y: pixel[1] };
  if ((vertex ?? instance) !== undefined) return { stage: "vertex", vertex: vertex ?? 0, instance: instance ?? 0 };
  if (job.kind !== "draw")
    return { stage: "compute", workgroup: workgroup ?? [0, 0, 0], wave: waveIndex ?? 0, lane: lane ?? 0 };
  if ((workgroup ?? waveIndex ?? lane) !== undefined)
    throw new InputError("in a draw, choose a lane with --vertex or --pixel");
  return firstThread(job, "pixel", budget);
}

export function traceCommand(path: string, options: TraceOptions): boolean {
  const { json, steps, budget } = options;
  within(path, () => {
    const job = loadSelectedJob(path, options) as Job;
    const thread = threadOf(job, options);
    const print = (line: TraceLine): void => printLine(json ? JSON.stringify(line) : formatLine(line, thread));
    if (!trace(job, thread, print, { steps, budget }))
      console.error(`wavelift: stopped after ${steps} steps; --steps allows more`);
  });
  return true;
}
