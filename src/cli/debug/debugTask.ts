/** The part of the debugging commands that uses a device, and so runs in a worker. */

import { type Backend, diff, type Finding, isHarmless } from "../../debug/diff/diff.js";
import { describeFinding, instructionAt } from "../../debug/diff/report.js";
import { symptomOf } from "../../debug/reduce/symptom.js";
import type { Thread } from "../../debug/threads.js";
import type { Job } from "../../formats/job.js";
import { type Device, openDevice } from "../../vulkan/device.js";
import { VulkanError } from "../../vulkan/error.js";
import { runJobOn } from "../../vulkan/runJob.js";
import { listDevices, probeDevice } from "../../vulkan/survey.js";
import { loadSelectedJob } from "../jobFile.js";
import type { Outcome } from "../outcome.js";
import type { TaskResult } from "../tasks.js";
import type { DiffOptions } from "./options.js";

export type DebugAction = "diff" | "symptom" | "compileSymptom" | "listDevices" | "probeDevice";

let opened: Device | undefined;

function backendFor(options: DiffOptions): Backend {
  opened ??= openDevice(options);
  const device = opened;
  return {
    target: device.target,
    run(job, compileOptions): void {
      try {
        runJobOn(device, job, compileOptions);
      } catch (error) {
        // The device may be lost, so the next job gets a new one.
        if (error instanceof VulkanError) {
          opened = undefined;
          device.close();
        }
        throw error;
      }
    },
  };
}

function traceFlags(thread: Thread): string {
  if (thread.stage === "pixel") return `--pixel ${thread.x},${thread.y}`;
  if (thread.stage === "vertex") return `--vertex ${thread.vertex} --instance ${thread.instance}`;
  return `--workgroup ${thread.workgroup} --wave-index ${thread.wave} --lane ${thread.lane}`;
}

function outcomeOf(input: string, job: Job, finding: Finding): Outcome {
  const { parting, writer } = finding;
  const ok = isHarmless(finding);
  const thread = ok ? undefined : (parting ?? writer)?.thread;
  const hint = thread ? `\nto follow it: wavelift trace ${input} ${traceFlags(thread)}` : "";
  const text = `${input}: ${describeFinding(job, finding)}${hint}`;
  const instruction = parting && instructionAt(job, parting.thread.stage, parting.pc);
  return { input, ok, [ok ? "summary" : "error"]: text, ...finding, parting: parting && { ...parting, instruction } };
}

/** For `probeDevice`, the path is the device's number. */
export function performDebugTask(action: DebugAction, input: string, options: DiffOptions): TaskResult {
  if (action === "listDevices") return { input, ok: true, devices: listDevices() };
  if (action === "probeDevice") return { input, ok: true, target: probeDevice(Number(input)) };
  const job = loadSelectedJob(input, options);
  if (!job) return null;
  const { float, lanes, disable, budget } = options;
  const settings = { float, lanes, disable, budget };
  if (action === "diff") return outcomeOf(input, job, diff(job, backendFor(options), settings));
  const openBackend = action === "symptom" ? (): Backend => backendFor(options) : undefined;
  return { input, ok: true, symptom: symptomOf(job, openBackend, settings) };
}
