import { InputError } from "../isa/errors.js";
import { performSteps, planSteps, poolFor, refuseNameClashes } from "./batch.js";
import type { Outcome } from "./outcome.js";
import { Pool } from "./pool.js";
import type { RunOptions } from "./tasks.js";

/** Why Vulkan can't be used, if it can't. The worker that finds out keeps the device for its first job. */
async function findVulkanProblem(pool: Pool, options: RunOptions): Promise<string | undefined> {
  const outcome = await pool.perform({ kind: "openDevice", path: "Vulkan", name: "", options });
  return (outcome as Outcome).error;
}

async function runAll(paths: readonly string[], options: RunOptions, vulkanPool?: Pool): Promise<boolean> {
  const planned = await planSteps(paths, options, (input) => [{ ...input, kind: "run", options }]);
  const steps = options.out === undefined ? planned : refuseNameClashes(planned);
  const pool = vulkanPool ?? (await poolFor(steps, options));
  const success = ({ input, pictures }: Outcome): string => `ok    ${input}${pictures ? ` -> ${pictures}` : ""}`;
  try {
    return await performSteps(steps, pool, options, { success, done: "passed" });
  } finally {
    pool?.close();
  }
}

export async function runCommand(paths: readonly string[], options: RunOptions): Promise<boolean> {
  if (options.backend === "interpreter") return runAll(paths, options);
  const pool = new Pool(options.workers, options.timeout);
  // Where Vulkan is asked for by name, each job reports its absence, so that `--json` still has a line for each.
  const problem = options.backend === "vulkan" ? undefined : await findVulkanProblem(pool, options);
  if (problem === undefined) return runAll(paths, { ...options, backend: "vulkan" }, pool);
  pool.close();
  if (options.device !== undefined || options.validate) throw new InputError(problem);
  console.error(`wavelift: ${problem}; running on the interpreter instead`);
  return runAll(paths, { ...options, backend: "interpreter" });
}
