import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Progress, reduce } from "../../debug/reduce/reduce.js";
import { type Files, JOB_NAME } from "../../debug/reduce/specimen.js";
import { COMPILE_FAILURE } from "../../debug/reduce/symptom.js";
import { parseJob, prepareJob } from "../../formats/job.js";
import { count, withPlace } from "../../formats/messages.js";
import { InputError } from "../../isa/errors.js";
import { attempt, readerBeside, readFile, writeFile } from "../files.js";
import { describeError, failure, type Outcome } from "../outcome.js";
import { printLine } from "../output.js";
import { Pool } from "../pool.js";
import type { DebugAction } from "./debugTask.js";
import type { DiffOptions } from "./options.js";
import { checkDisabled } from "./passNames.js";
import { succeeds } from "./userCommand.js";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface ReduceOptions extends DiffOptions {
  readonly out: string;
  readonly command?: string;
  readonly allowInvalid?: boolean;
}

/** Holds one job at a time. */
class JobFolder {
  private names: readonly string[] = [];

  constructor(readonly path: string) {}

  /** Returns the job's path. */
  hold(files: Files): string {
    for (const [name, bytes] of files) writeFile(join(this.path, name), bytes);
    for (const name of this.names) if (!files.has(name)) rmSync(join(this.path, name), { force: true });
    this.names = [...files.keys()];
    return join(this.path, JOB_NAME);
  }
}

/** What a job does that is of interest, if anything. A worker that crashes or hangs is a symptom too. */
async function symptomOf(
  path: string,
  action: DebugAction,
  pool: Pool,
  options: ReduceOptions,
): Promise<string | undefined> {
  const { command, timeout } = options;
  if (command !== undefined) return (await succeeds(command, path, timeout)) ? "the command succeeds" : undefined;
  const { symptom, error } = (await pool.perform({
    kind: "debug",
    action,
    path,
    name: "",
    options,
  })) as Outcome;
  const cause = error?.slice(withPlace(path, "").length);
  if (cause !== undefined && !/^(the worker process ended|stopped after)/.test(cause)) throw new InputError(cause);
  return cause ?? (symptom as string | undefined);
}

function sizeOf({ instructions, memoryBytes }: Progress): string {
  return `${count(instructions, "instruction")} and ${count(memoryBytes, "byte")} of memory`;
}

async function reduceJob(path: string, scratch: JobFolder, pool: Pool, options: ReduceOptions): Promise<Outcome> {
  const { out, allowInvalid, budget, json } = options;
  const parsed = parseJob(readFile(path));
  const file = { ...parsed, alignment: options.alignment ?? parsed.alignment };
  const job = prepareJob(file, readerBeside(path));
  if (existsSync(out) && attempt(`read ${out}`, () => readdirSync(out)).length > 0) {
    throw new InputError(`${out} isn't empty; name another folder with --out`);
  }
  const symptom = await symptomOf(path, "symptom", pool, options);
  if (symptom === undefined && options.command !== undefined) {
    throw new InputError("the command must exit with 0 for the job as it is, but doesn't");
  }
  if (symptom === undefined) {
    throw new InputError("it compiles, and Vulkan agrees with the interpreter; say with --command what else to keep");
  }
  if (!json) printLine(`${path}: ${symptom}`);

  const action = symptom.startsWith(COMPILE_FAILURE) ? "compileSymptom" : "symptom";
  const result = new JobFolder(out);
  let first: Progress | undefined;
  const last = await reduce(file, job, {
    allowInvalid: allowInvalid || action === "compileSymptom",
    budget,
    holds: async (files) => (await symptomOf(scratch.hold(files), action, pool, options)) === symptom,
    onProgress(progress): void {
      first ??= progress;
      result.hold(progress.files);
      if (process.stderr.isTTY)
        process.stderr.write(`\r\x1b[K${sizeOf(progress)} after ${count(progress.trials, "trial")}`);
    },
  });
  if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  const reduced = join(out, JOB_NAME);
  if (!json) printLine(`from ${sizeOf(first ?? last)} to ${sizeOf(last)} -> ${reduced}`);
  const { instructions, memoryBytes } = last;
  return {
    input: path,
    ok: true,
    symptom,
    reduced,
    instructionsBefore: first?.instructions,
    instructions,
    memoryBytes,
  };
}

/** The output folder always holds the smallest job so far, so stopping early loses nothing. */
export async function reduceCommand(path: string, options: ReduceOptions): Promise<boolean> {
  checkDisabled(options.disable);
  const scratch = new JobFolder(attempt("make a temporary folder", () => mkdtempSync(join(tmpdir(), "wavelift-"))));
  const cleanUp = (): void => rmSync(scratch.path, { recursive: true, force: true });
  // The pool's handlers, which come after these, end the process.
  for (const signal of ENDING_SIGNALS) process.once(signal, cleanUp);
  const pool = new Pool(1, options.timeout);
  const outcome = await reduceJob(path, scratch, pool, options).catch((error) =>
    failure(path, describeError(error, options.debug)),
  );
  pool.close();
  cleanUp();
  if (options.json) printLine(JSON.stringify(outcome));
  else if (!outcome.ok) console.error(outcome.error);
  return outcome.ok;
}
