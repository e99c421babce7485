/** Runs on the interpreter: a whole job, or one wave step by step. */

import { copyOf } from "../../debug/jobs.js";
import { registerName } from "../../debug/registers.js";
import { follow, type WaveStart, type Write } from "../../debug/stepping.js";
import type { Thread } from "../../debug/threads.js";
import { findMismatches } from "../../formats/expectations.js";
import type { Job } from "../../formats/job.js";
import { threadCount } from "../../guest/computeRegisters.js";
import { targetFormat } from "../../guest/targetFormats.js";
import { wavesPerWorkgroup } from "../../interpreter/interpret.js";
import { CodeError } from "../../isa/errors.js";
import { interpretJob } from "../../library/interpretJob.js";
import { pixelsOf } from "../../library/pixels.js";
import type { Recording, RunResult } from "../protocol.js";

const MAX_STEPS = 100_000;

export function runJob(job: Job): RunResult {
  const run = copyOf(job);
  let fault: string | undefined;
  try {
    interpretJob(run, {});
  } catch (error) {
    if (!(error instanceof CodeError)) throw error;
    fault = error.message;
  }
  const regions = run.memory.map(({ name, address, bytes: after }, n) => {
    const shape = job.pictures.find(({ memory }) => memory === name);
    const picture = shape && { ...shape, texelBytes: targetFormat(shape.format).bytes, pixels: pixelsOf(shape, after) };
    return { name, address, before: job.memory[n].bytes, after, picture };
  });
  return {
    regions,
    fault,
    expectations: job.expectations.length,
    mismatches: findMismatches(job.expectations, run.memory),
  };
}

function describeLane({ shader, origin, index }: WaveStart, lane: number): string {
  if (origin.stage === "vertex") return lane < origin.vertices.length ? `vertex ${origin.vertices[lane]}` : "";
  if (origin.stage === "pixel") {
    const pixel = origin.pixels.at(lane);
    return pixel ? `${pixel.isCovered ? "pixel" : "helper"} ${pixel.x},${pixel.y}` : "";
  }
  const thread = index * shader.wave + lane;
  if (shader.stage !== "compute" || thread >= threadCount(shader.workgroupSize)) return "";
  const [width, height] = shader.workgroupSize;
  const id = [thread % width, Math.floor(thread / width) % height, Math.floor(thread / width / height)];
  return `thread ${id.slice(
    0,
    1 +
      Math.max(
        0,
        shader.workgroupSize.findLastIndex((size) => size > 1),
      ),
  )}`;
}

/** Of a vertex or a pixel that is shaded several times, the last wave is kept, since that one usually shows. */
export function record(job: Job, thread: Thread): Recording {
  let wave!: WaveStart;
  let pcs: number[] = [];
  let pool: number[] = [];
  let cut: string | undefined;
  const histories = new Map<number, { steps: number[]; offsets: number[]; lengths: number[] }>();
  const note = ({ register, words }: Write): void => {
    const history = histories.get(register) ?? { steps: [], offsets: [], lengths: [] };
    histories.set(register, history);
    history.steps.push(pcs.length);
    history.offsets.push(pool.push(...words) - words.length);
    history.lengths.push(words.length);
  };
  try {
    follow(job, thread, {
      start(started): void {
        [wave, pcs, pool] = [started, [], []];
        histories.clear();
        started.registers.forEach(note);
      },
      step({ pc, writes }): boolean {
        if (pcs.length === MAX_STEPS) cut = `the recording ends after ${MAX_STEPS} steps`;
        else pcs.push(pc);
        if (cut === undefined) writes.forEach(note);
        return cut === undefined;
      },
    });
  } catch (error) {
    if (!(error instanceof CodeError) || wave === undefined) throw error;
    cut = error.message;
  }
  return {
    thread,
    lane: wave.lane,
    lanes: Array.from({ length: wave.shader.wave }, (_, lane) => describeLane(wave, lane)),
    grid:
      job.kind === "draw" ? undefined : { workgroups: job.dispatch.workgroups, waves: wavesPerWorkgroup(job.shader) },
    pcs: Int32Array.from(pcs),
    histories: Array.from(histories, ([register, history]) => ({
      register,
      name: registerName(register, wave.shader),
      ...history,
    })).sort((x, y) => x.register - y.register),
    pool: Int32Array.from(pool),
    cut,
  };
}
