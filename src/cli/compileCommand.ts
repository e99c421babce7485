import { performSteps, planSteps, refuseNameClashes } from "./batch.js";
import type { Input } from "./files.js";
import type { Outcome } from "./outcome.js";
import type { CompileOptions, Task } from "./tasks.js";

async function tasksOf(input: Input, options: CompileOptions): Promise<Task[]> {
  if (/\.jsonc?$/i.test(input.path)) return [{ ...input, kind: "compileJob", options }];
  return (await import("./compileTask.js")).kernelTasks(input, options);
}

function success({ spirv, instructions, spirvWords, lanes }: Outcome): string {
  return `${spirv}: ${instructions} instructions, ${spirvWords} words, ${lanes} mode`;
}

export async function compileCommand(paths: readonly string[], options: CompileOptions): Promise<boolean> {
  const steps = refuseNameClashes(await planSteps(paths, options, (input) => tasksOf(input, options)));
  const isParallel = options.workers > 1 && steps.length > 1;
  const pool = isParallel ? new (await import("./pool.js")).Pool(options.workers, 0) : undefined;
  try {
    return await performSteps(steps, pool, options, { success, done: "compiled" });
  } finally {
    pool?.close();
  }
}
