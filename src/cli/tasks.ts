/** The units of work that a command does itself or hands to a worker. They are plain data. */

import type { Alignment, Size3 } from "../guest/shader.js";
import type { FloatLevel } from "../ir/target.js";
import type { Input } from "./files.js";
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

export interface CompileOptions extends BatchOptions {
  readonly out: string;
  readonly subgroupSize: number;
  readonly cache: boolean;
  readonly arch?: string;
  readonly kernel?: string;
  readonly workgroupSize?: Size3;
  readonly dynamicLds?: number;
}

export type Task = Input &
  (
    | { readonly kind: "openDevice" | "run"; readonly options: RunOptions }
    | { readonly kind: "compileJob"; readonly options: CompileOptions }
    | { readonly kind: "compileKernel"; readonly options: CompileOptions; readonly kernel: string }
  );

/** Null for a job that the options leave out. Compiling a draw has an outcome for each shader. */
export type TaskResult = Outcome | readonly Outcome[] | null;

async function dispatch(task: Task): Promise<TaskResult> {
  switch (task.kind) {
    case "openDevice":
      return (await import("./runTask.js")).tryDevice(task.options);
    case "run":
      return (await import("./runTask.js")).runJobFile(task, task.options);
    case "compileJob":
      return (await import("./compileTask.js")).compileJobFile(task, task.options);
    case "compileKernel":
      return (await import("./compileTask.js")).compileKernel(task, task.kernel, task.options);
  }
}

export function taskFailure(task: Task, message: string): Outcome {
  const outcome = failure(task.path, message);
  return task.kind === "compileKernel" ? { ...outcome, kernel: task.kernel } : outcome;
}

export async function perform(task: Task): Promise<TaskResult> {
  try {
    return await dispatch(task);
  } catch (error) {
    return taskFailure(task, describeError(error, task.options.debug));
  }
}
