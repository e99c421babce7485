import { join } from "node:path";
import { regionNamed } from "../formats/addressSpace.js";
import { findMismatches } from "../formats/expectations.js";
import type { Job } from "../formats/job.js";
import { within } from "../formats/messages.js";
import type { Device } from "../vulkan/device.js";
import { VulkanError } from "../vulkan/error.js";
import { type Input, writeFile } from "./files.js";
import { loadSelectedJob } from "./jobFile.js";
import { failure, type Outcome } from "./outcome.js";
import { outputName } from "./outputName.js";
import type { RunOptions, TaskResult } from "./tasks.js";

let opened: Device | undefined;

async function sharedDevice(options: RunOptions): Promise<Device> {
  opened ??= (await import("../vulkan/device.js")).openDevice(options);
  return opened;
}

export async function tryDevice(options: RunOptions): Promise<Outcome> {
  return { input: (await sharedDevice(options)).name, ok: true };
}

/** Returns what `--json` says about the run. */
async function execute(job: Job, options: RunOptions): Promise<object> {
  const { backend, budget } = options;
  if (backend === "interpreter") {
    const { interpret } = await import("../interpreter/interpret.js");
    within(job.codeFile, () => interpret(job.shader, job.dispatch, job.regions, { budget }));
    return { backend };
  }
  const device = await sharedDevice(options);
  const { runJobOn } = await import("../vulkan/runJob.js");
  try {
    const { lanes } = within(job.codeFile, () => runJobOn(device, job, options));
    return { backend, device: device.name, lanes };
  } catch (error) {
    // The device may be lost, so the next job gets a new one.
    if (error instanceof VulkanError) {
      opened = undefined;
      device.close();
    }
    throw error;
  }
}

/** Returns the pictures' paths. */
async function writeMemory({ memory, pictures }: Job, folder: string): Promise<string[]> {
  for (const { name, bytes } of memory) writeFile(join(folder, `${outputName(name)}.bin`), bytes);
  if (pictures.length === 0) return [];
  const { PNG } = await import("pngjs");
  return pictures.map(({ memory: name, width, height }) => {
    const png = new PNG({ width, height });
    png.data.set(regionNamed(memory, name).bytes.subarray(0, png.data.length));
    const path = join(folder, `${outputName(name)}.png`);
    writeFile(path, PNG.sync.write(png));
    return path;
  });
}

export async function runJobFile({ path, name }: Input, options: RunOptions): Promise<TaskResult> {
  const job = loadSelectedJob(path, options);
  if (!job) return null;
  const details = await execute(job, options);
  const pictures = options.out === undefined ? [] : await writeMemory(job, join(options.out, name));
  const mismatches = findMismatches(job.expectations, job.memory);
  const outcome = mismatches.length === 0 ? { input: path, ok: true } : failure(path, mismatches.join("\n"));
  return { ...outcome, ...details, ...(pictures.length > 0 && { pictures }) };
}
