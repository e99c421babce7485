import { performSteps, planSteps } from "../batch.js";
import type { Outcome } from "../outcome.js";
import { Pool } from "../pool.js";
import type { DiffOptions } from "./options.js";
import { checkDisabled } from "./passNames.js";

export async function diffCommand(paths: readonly string[], options: DiffOptions): Promise<boolean> {
  checkDisabled(options.disable);
  const steps = await planSteps(paths, options, (input) => [{ ...input, kind: "debug", action: "diff", options }]);
  const pool = new Pool(options.workers, options.timeout);
  const success = ({ summary }: Outcome): string => `ok    ${String(summary).replaceAll("\n", "\n      ")}`;
  try {
    return await performSteps(steps, pool, options, { success, done: "agreed" });
  } finally {
    pool.close();
  }
}
