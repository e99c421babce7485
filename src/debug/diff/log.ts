/**
 * The region in which a module logs what its lanes compute.
 *
 * It is cut into slots. The first counts the others, and each watched thread takes one. A slot is a run of records of
 * four words. The first holds the thread's key and its depth. Each of the others holds an instruction's pc plus one, and
 * three of its probes.
 */

import type { Job } from "../../formats/job.js";
import type { Region } from "../../guest/memory.js";
import type { Stage } from "../../guest/shader.js";
import { wavesPerWorkgroup } from "../../interpreter/interpret.js";
import type { Thread } from "../threads.js";

export const RECORD_WORDS = 4;
export const RECORD_BYTES: number = 4 * RECORD_WORDS;
export const PROBES_PER_RECORD: number = RECORD_WORDS - 1;

export const enum Header {
  Key,
  Depth,
}

/** The threads whose keys lie from `first` up to `end`. */
export interface Window {
  readonly first: number;
  readonly end: number;
}

export interface Log {
  readonly region: Region;
  /** A power of two. */
  readonly slotBytes: number;
  readonly window: Window;
}

/** The threads of a stage that can see each other's registers or LDS. Their keys are consecutive. */
export function groupSize(job: Job, stage: Stage): number {
  if (job.kind !== "draw") return wavesPerWorkgroup(job.shader) * job.shader.wave;
  return stage === "pixel" ? 4 : 1;
}

/** Instances whose keys collide only make for more logs to choose from. */
export const VERTICES_PER_INSTANCE: number = 1 << 20;

/** `Logger` computes the same in the module. */
export function keyOf(job: Job, thread: Thread): number {
  if (thread.stage === "vertex") return (thread.vertex + Math.imul(thread.instance, VERTICES_PER_INSTANCE)) >>> 0;
  if (thread.stage === "pixel") {
    const { x, y } = thread;
    return ((y >> 1) << 16) | ((x >> 1) << 2) | ((y & 1) << 1) | (x & 1);
  }
  if (job.kind === "draw") return 0;
  const [x, y, z] = thread.workgroup;
  const [width, height] = job.dispatch.workgroups;
  return ((z * height + y) * width + x) * groupSize(job, "compute") + thread.wave * job.shader.wave + thread.lane;
}

/** The slots that were filled, by key. A vertex or a pixel that was shaded several times has several. */
export function readLog({ region, slotBytes }: Log): Map<number, Int32Array[]> {
  const words = new Int32Array(region.bytes.buffer);
  const slotWords = slotBytes / 4;
  const slots = new Map<number, Int32Array[]>();
  for (let index = 1; index <= words[0] && index < words.length / slotWords; index++) {
    const slot = words.subarray(index * slotWords, (index + 1) * slotWords);
    const key = slot[Header.Key] >>> 0;
    if (slots.get(key)?.push(slot) === undefined) slots.set(key, [slot]);
  }
  return slots;
}
