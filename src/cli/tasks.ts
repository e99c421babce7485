/** The units of work that a command does itself or hands to a worker. They are plain data. */

import type { Alignment } from "../guest/shader.js";
import type { FloatLevel } from "../ir/target.js";
import type { DebugAction } from "./debug/debugTask.js";
import type { DiffOptions } from "./debug/options.js";
import type { Input } from "./files.js";
import type { InputFlags } from "./inputFile.js";
import { describeError, failure, type Outcome } from "./outcome.js";

export interface BatchOptions {
  readonly float: FloatLevel;
  readonly lanes: "auto" | "wave";
  readonly alignment?: Alignment;
  readonly workers: number;
  readonly onlyArch?: readonly string[];
  readonly onlyTag?: readonly string[];
  readonly json?: boolean;
  readonly debug?: boolean;
}

export interface RunOptions extends BatchOptions {
  readonly backend?: "vulkan" | "interpreter";
  readonly out?: string;
  readonly budget?: number;
  readonly device?: string;
  readonly validate?: boolean;
  readonly timeout: number;
}

export interface CompileOptions extends BatchOptions, InputFlags {
  readonly out: string;
  readonly subgroupSize: number;
  readonly cache: boolean;
  readonly cacheDir?: string;
  readonly dumpAfter?: readonly string[];
  readonly disable?: readonly string[];
  readonly debugLines?: boolean;
}

export type InfoOptions = Pick<BatchOptions, "workers" | "json" | "debug"> & InputFlags;

export type Task = Input &
  (
    | { readonly kind: "openDevice" | "run"; readonly options: RunOptions }
    | { readonly kind: "compile"; readonly options: CompileOptions; readonly kernel?: string }
    | { readonly kind: "debug"; readonly options: DiffOptions; readonly action: DebugAction }
    | { readonly kind: "info"; readonly options: InfoOptions }
    | { readonly kind: "parcel"; readonly options: Pick<BatchOptions, "debug">; readonly tasks: readonly Task[] }
  );

/** Null for a job that the options leave out. A file with several shaders has an outcome for each. */
export type TaskResult = Outcome | readonly Outcome[] | null;

async function dispatch(task: Task): Promise<TaskResult> {
  switch (task.kind) {
    case "openDevice":
      return (await import("./runTask.js")).tryDevice(task.options);
    case "run":
      return (await import("./runTask.js")).runJobFile(task, task.options);
    case "compile":
      return (await import("./compileTask.js")).compileFile(task, task.kernel, task.options);
    case "debug":
      return (await import("./debug/debugTask.js")).performDebugTask(task.action, task.path, task.options);
    case "info":
      return (await import("./infoTask.js")).describeFile(task, task.options);
    case "parcel": {
      const results: TaskResult[] = [];
      for (const part of task.tasks) results.push(await perform(part));
      return results.flatMap((result) => result ?? []);
    }
  }
}

export function taskFailure(task: Task, message: string): Outcome {
  const outcome = failure(task.path, message);
  return task.kind === "compile" && task.kernel !== undefined ? { ...outcome, kernel: task.kernel } : outcome;
}

export async function perform(task: Task): Promise<TaskResult> {
  try {
    return await dispatch(task);
  } catch (error) {
    return taskFailure(task, describeError(error, task.options.debug));
  }
}
