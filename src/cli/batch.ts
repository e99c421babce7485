/** What `run` and `compile` share: many inputs, each of which may fail alone, reported in their order. */

import { InputError } from "../isa/errors.js";
import { findInputs, type Input } from "./files.js";
import { describeError, failure, type Outcome } from "./outcome.js";
import type { Pool } from "./pool.js";
import { type BatchOptions, perform, type Task, type TaskResult, taskFailure } from "./tasks.js";

/** A task, or the failure of an input that didn't get as far as one. */
export type Step = Task | Outcome;

function isOutcome(step: Step): step is Outcome {
  return "ok" in step;
}

export async function planSteps(
  paths: readonly string[],
  options: BatchOptions,
  tasksOf: (input: Input) => Task[] | Promise<Task[]>,
): Promise<Step[]> {
  const steps: Step[][] = [];
  for (const path of paths) {
    try {
      for (const input of findInputs(path)) steps.push(await tasksOf(input));
    } catch (error) {
      steps.push([failure(path, describeError(error, options.debug))]);
    }
  }
  return steps.flat();
}

/** Fails the tasks that would write over an earlier one's output. */
export function refuseNameClashes(steps: readonly Step[]): Step[] {
  const owners = new Map<string, string>();
  return steps.map((step) => {
    if (isOutcome(step)) return step;
    const owner = owners.get(step.name) ?? step.path;
    owners.set(step.name, owner);
    if (owner === step.path) return step;
    return taskFailure(step, `its output, "${step.name}", would replace that of ${owner}; name a folder above both`);
  });
}

export interface Wording {
  /** The line for an input that went well. */
  readonly success: (outcome: Outcome) => string;
  /** As in "3 passed". */
  readonly done: string;
}

/** Without a pool, the tasks are performed in this process. Returns whether all went well. */
export async function performSteps(
  steps: readonly Step[],
  pool: Pool | undefined,
  { json }: BatchOptions,
  wording: Wording,
): Promise<boolean> {
  const started = steps.map((step) => (isOutcome(step) ? undefined : pool?.perform(step)));
  let succeeded = 0;
  let failed = 0;
  for (const [index, step] of steps.entries()) {
    const result: TaskResult = isOutcome(step) ? step : await (started[index] ?? perform(step));
    for (const outcome of [result ?? []].flat()) {
      if (outcome.ok) succeeded++;
      else failed++;
      if (json) console.log(JSON.stringify(outcome));
      else if (outcome.ok) console.log(`ok    ${wording.success(outcome)}`);
      else console.error(`FAIL  ${outcome.error?.replaceAll("\n", "\n      ")}`);
    }
  }
  if (succeeded + failed === 0) throw new InputError("no job is left after --only-arch and --only-tag");
  (json ? console.error : console.log)(`${succeeded} ${wording.done}, ${failed} failed`);
  return failed === 0;
}
