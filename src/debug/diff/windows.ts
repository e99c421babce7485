/** Shares out a job's threads over as many runs as their logs need. */

import { AddressSpace } from "../../formats/addressSpace.js";
import type { Job } from "../../formats/job.js";
import type { Stage } from "../../guest/shader.js";
import type { Thread } from "../threads.js";
import type { Census, StageCensus } from "./census.js";
import { groupSize, keyOf, type Log, RECORD_BYTES, type Window } from "./log.js";

const LOG_BYTES = 64 << 20;
/** Few instructions need more than one record, and many need none. */
const RECORDS_PER_INSTRUCTION = 2;
/** A host may shade a vertex once for each primitive that has it, and covers edges in its own way. */
const SLOTS_PER_THREAD: Readonly<Record<Stage, number>> = { compute: 1, vertex: 8, pixel: 2 };

export interface Share extends Window {
  readonly slots: number;
  readonly slotBytes: number;
}

/** The share that holds `suspect` comes first. */
function sharesOf(job: Job, stage: Stage, { keys, longest }: StageCensus, suspect: Thread | undefined): Share[] {
  const group = groupSize(job, stage);
  const wanted = 2 ** Math.ceil(Math.log2(RECORD_BYTES * (RECORDS_PER_INSTRUCTION * longest + 8)));
  const slotBytes = Math.min(wanted, 2 ** Math.floor(Math.log2(LOG_BYTES / (group * SLOTS_PER_THREAD[stage]))));
  const threads = LOG_BYTES / slotBytes / SLOTS_PER_THREAD[stage];
  const sorted = Float64Array.from(keys).sort();
  const groupOf = (index: number): number => Math.floor(sorted[index] / group);
  const shares: Share[] = [];
  for (let start = 0, end = 0; start < sorted.length; start = end) {
    end = Math.min(sorted.length, start + threads);
    while (end < sorted.length && groupOf(end) === groupOf(end - 1)) end++;
    const slots = 1 + (end - start) * SLOTS_PER_THREAD[stage];
    shares.push({ first: sorted[start], end: sorted[end - 1] + 1, slots, slotBytes });
  }
  const key = suspect?.stage === stage ? keyOf(job, suspect) : -1;
  const holds = ({ first, end }: Share): number => Number(key >= first && key < end);
  return shares.sort((x, y) => holds(y) - holds(x));
}

/** For each run, the share of each stage. */
export function planRuns(job: Job, census: Census, suspect: Thread | undefined): Map<Stage, Share>[] {
  const runs: Map<Stage, Share>[] = [];
  for (const [stage, threads] of census.stages) {
    for (const [n, share] of sharesOf(job, stage, threads, suspect).entries()) {
      runs[n] ??= new Map();
      runs[n].set(stage, share);
    }
  }
  return runs;
}

/** Empty logs, well away from the job's memory. */
export function placeLogs(job: Job, shares: ReadonlyMap<Stage, Share>): Map<Stage, Log> {
  const space = new AddressSpace();
  for (const { name, bytes, address } of job.regions) space.add(name, bytes, address);
  return new Map(
    Array.from(shares, ([stage, share]) => {
      const region = space.add(`<${stage} log>`, new Uint8Array(share.slots * share.slotBytes));
      return [stage, { region, slotBytes: share.slotBytes, window: share }];
    }),
  );
}
