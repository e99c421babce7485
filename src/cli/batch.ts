/** What the commands that take many inputs share: each may fail alone, and they are reported in their order. */

import { InputError } from "../isa/errors.js";
import { Causes } from "./causes.js";
import type { Input } from "./files.js";
import { findInputs } from "./findInputs.js";
import { describeError, failure, type Outcome } from "./outcome.js";
import { printLine } from "./output.js";
import type { Pool } from "./pool.js";
import { Progress } from "./progress.js";
import { type BatchOptions, perform, type Task, type TaskResult, taskFailure } from "./tasks.js";

/** A task, or the failure of an input that didn't get as far as one. */
export type Step = Task | Outcome;

/** A message costs about as much as a small shader that is in the cache, so tasks travel in parcels. */
const MAX_PARCEL = 64;
const PARCELS_PER_WORKER = 32;
/** A terminal isn't shown the successes of a larger batch. */
const MAX_LISTED = 200;
const MIN_WITH_PROGRESS = 10;
/** What a shell reports of a program that SIGPIPE has ended. */
const CUT_SHORT_STATUS = 141;

function isOutcome(step: Step): step is Outcome {
  return "ok" in step;
}

export async function planSteps(
  paths: readonly string[],
  options: Pick<BatchOptions, "debug">,
  tasksOf: (input: Input) => Task[] | Promise<Task[]>,
  { takesCode = false } = {},
): Promise<Step[]> {
  const steps: Step[][] = [];
  const orFailure = async <T>(path: string, action: () => T[] | Promise<T[]>): Promise<T[]> => {
    try {
      return await action();
    } catch (error) {
      steps.push([failure(path, describeError(error, options.debug))]);
      return [];
    }
  };
  for (const path of paths) {
    for (const input of await orFailure(path, () => findInputs(path, takesCode))) {
      steps.push(await orFailure(input.path, () => tasksOf(input)));
    }
  }
  return steps.flat();
}

/** Fails the tasks that would write over an earlier one's output. */
export function refuseNameClashes(steps: readonly Step[]): Step[] {
  const owners = new Map<string, string>();
  return steps.map((step) => {
    if (isOutcome(step)) return step;
    const name = "kernel" in step && step.kernel !== undefined ? `${step.name}.${step.kernel}` : step.name;
    const owner = owners.get(name) ?? step.path;
    owners.set(name, owner);
    if (owner === step.path) return step;
    return taskFailure(
      step,
      `its output, "${name}", would replace that of ${owner}; name a folder that holds both, in place of the files`,
    );
  });
}

export async function poolFor(
  steps: readonly Step[],
  { workers }: Pick<BatchOptions, "workers">,
): Promise<Pool | undefined> {
  return workers > 1 && steps.length > 1 ? new (await import("./pool.js")).Pool(workers, 0) : undefined;
}

export interface Wording {
  /** What is printed for an input that went well. */
  readonly success: (outcome: Outcome) => string;
  /** As in "3 passed". */
  readonly done: string;
  /** Whether the tasks are short and may be many, so that the batch shows its progress and sums up its failures. */
  readonly isBulk?: boolean;
  /** Whether a success says so little that a terminal is better off without thousands of them. */
  readonly isRoutine?: boolean;
  /** Said once at the end, if any outcome has it. */
  readonly footnote?: (outcome: Outcome) => string | undefined;
}

/** A parcel whose worker dies is done again task by task, so that only the culprit fails. */
async function performParcel(steps: readonly Step[], pool: Pool | undefined): Promise<Outcome[]> {
  const alone = (step: Step): TaskResult | Promise<TaskResult> =>
    isOutcome(step) ? step : (pool?.perform(step) ?? perform(step));
  const [first] = steps;
  if (pool && steps.length > 1 && !isOutcome(first) && !steps.some(isOutcome)) {
    const result = await pool.perform({ ...first, kind: "parcel", tasks: steps as Task[] });
    if (Array.isArray(result)) return result;
  }
  return (await Promise.all(steps.map(alone))).flatMap((result) => result ?? []);
}

/** Without a pool, the tasks are performed in this process. Returns whether all went well. */
export async function performSteps(
  steps: readonly Step[],
  pool: Pool | undefined,
  { json, workers }: Pick<BatchOptions, "json" | "workers">,
  wording: Wording,
): Promise<boolean> {
  const progress = wording.isBulk && steps.length >= MIN_WITH_PROGRESS ? new Progress(steps.length) : undefined;
  const share = Math.ceil(steps.length / (workers * PARCELS_PER_WORKER));
  const size = pool && wording.isBulk ? Math.min(MAX_PARCEL, share) : 1;
  const start = async (index: number): Promise<Outcome[]> => {
    const parcel = steps.slice(index * size, (index + 1) * size);
    const outcomes = await performParcel(parcel, pool);
    progress?.advance(parcel.length, outcomes.filter(({ ok }) => !ok).length);
    return outcomes;
  };
  const started = Array.from({ length: Math.ceil(steps.length / size) }, (_, index) => pool && start(index));

  const isQuiet = wording.isRoutine && steps.length > MAX_LISTED && process.stdout.isTTY;
  const causes = new Causes();
  // A write for each line would take a third of a rerun.
  const lines: string[] = [];
  const flush = (error?: string): void => {
    if (lines.length > 0 || error !== undefined) progress?.clear();
    if (lines.length > 0) printLine(lines.splice(0).join("\n"));
    if (error !== undefined) console.error(error);
  };
  // The process ends where it stands if the reader of its output goes away.
  process.exitCode = CUT_SHORT_STATUS;
  let footnote: string | undefined;
  let succeeded = 0;
  let failed = 0;
  for (let index = 0; index < started.length; index++) {
    for (const outcome of await (started[index] ?? start(index))) {
      if (outcome.ok) succeeded++;
      else failed++;
      if (!outcome.ok) causes.add(outcome);
      footnote ??= wording.footnote?.(outcome);
      if (outcome.ok && isQuiet && !json) continue;
      if (json || outcome.ok) lines.push(json ? JSON.stringify(outcome) : wording.success(outcome));
      else flush(`FAIL  ${outcome.error?.replaceAll("\n", "\n      ")}`);
    }
    flush();
    started[index] = undefined;
  }
  process.exitCode = failed === 0 ? 0 : 1;
  progress?.clear();
  if (succeeded + failed === 0) throw new InputError("no job is left after --only-arch and --only-tag");
  if (footnote && !json) console.error(`note: ${footnote}`);
  if (wording.isBulk && failed > 0 && succeeded + failed > 1) console.error(`${causes}`);
  (json ? console.error : printLine)(`${succeeded} ${wording.done}, ${failed} failed`);
  return failed === 0;
}
