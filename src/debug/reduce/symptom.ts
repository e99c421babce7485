/** What is wrong with a job, in words that stay the same while it is cut down. */

import type { Job } from "../../formats/job.js";
import { CodeError } from "../../isa/errors.js";
import { type Backend, type DiffOptions, diff, isHarmless } from "../diff/diff.js";
import { instructionAt } from "../diff/report.js";
import { compileBound, shadersOf } from "../jobs.js";

function mnemonicOf(instruction: string): string {
  return instruction.split(" ")[0];
}

/** Without the file, the places and the numbers, which change. */
function causeOf(error: unknown, job: Job): string {
  const problem = error instanceof CodeError ? error.problems[0] : undefined;
  let [cause] = (problem ? `${mnemonicOf(problem.text)}: ${problem.cause}` : (error as Error).message).split("\n");
  for (const { name } of shadersOf(job)) cause = cause.replace(`${name}: `, "");
  return cause.replace(/ \((the )?wave .*\)$/, "").replace(/\b(0x[0-9a-f]+|[sv]?\d+)\b/g, "N");
}

export const COMPILE_FAILURE = "it fails to compile";

/** Undefined if nothing is. Without a back end, the job is only compiled. */
export function symptomOf(
  job: Job,
  openBackend: (() => Backend) | undefined,
  options: DiffOptions,
): string | undefined {
  try {
    for (const bound of shadersOf(job)) compileBound(job, bound, options);
  } catch (error) {
    return `${COMPILE_FAILURE}: ${causeOf(error, job)}`;
  }
  if (openBackend === undefined) return undefined;
  const backend = openBackend();
  try {
    const finding = diff(job, backend, options);
    if (isHarmless(finding)) return undefined;
    const { verdict, parting, writer, trap } = finding;
    const { pc, thread } = parting ?? writer ?? {};
    const at = pc !== undefined && thread ? ` at ${mnemonicOf(instructionAt(job, thread.stage, pc))}` : "";
    if (verdict === "parted") return `the interpreter and Vulkan part${at}`;
    if (verdict === "drifted") return `Vulkan drifts from the interpreter${at}`;
    return trap === undefined ? `Vulkan leaves other memory than the interpreter${at}` : "only Vulkan reports a trap";
  } catch (error) {
    return `it fails to run: ${causeOf(error, job)}`;
  }
}
