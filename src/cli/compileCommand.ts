import type { Assumption } from "../formats/contents.js";
import { isContainerName } from "../formats/kinds.js";
import { performSteps, planSteps, poolFor, refuseNameClashes } from "./batch.js";
import type { Input } from "./files.js";
import { describeAssumption } from "./inputFile.js";
import type { Outcome } from "./outcome.js";
import type { CompileOptions, Task } from "./tasks.js";

/** In a larger batch, what was assumed is left to the descriptions. */
const MAX_EXPLAINED = 8;

/** A code object may hold thousands of kernels, so the workers share them. */
async function kernelTasks(input: Input, options: CompileOptions): Promise<Task[]> {
  const contents = await (await import("./compileTask.js")).contentsOf(input, options);
  return (contents?.shaders ?? []).map(({ kernel }) => ({ ...input, kind: "compile", kernel, options }));
}

function describe(outcome: Outcome, explains: boolean): string {
  const { spirv, instructions, spirvWords, lanes, assumed = [] } = outcome;
  const notes = explains ? (assumed as Assumption[]).map((one) => `\n      assumed ${describeAssumption(one)}`) : [];
  return `ok    ${spirv}: ${instructions} instructions, ${spirvWords} words, ${lanes} mode${notes.join("")}`;
}

export async function compileCommand(paths: readonly string[], options: CompileOptions): Promise<boolean> {
  if (options.disable) (await import("./debug/passNames.js")).checkDisabled(options.disable);
  const tasksOf = (input: Input): Task[] | Promise<Task[]> =>
    isContainerName(input.path) ? kernelTasks(input, options) : [{ ...input, kind: "compile", options }];
  const steps = refuseNameClashes(await planSteps(paths, options, tasksOf, { takesCode: true }));
  const explains = steps.length <= MAX_EXPLAINED;
  const pool = await poolFor(steps, options);
  try {
    return await performSteps(steps, pool, options, {
      success: (outcome) => describe(outcome, explains),
      done: "compiled",
      isBulk: true,
      isRoutine: true,
      footnote: (outcome) =>
        !explains && outcome.assumed ? 'what was assumed of a shader is under "assumed" in its .json' : undefined,
    });
  } finally {
    pool?.close();
  }
}
