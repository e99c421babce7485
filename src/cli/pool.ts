/** Child processes that perform tasks. A driver that crashes or hangs can only be left behind in one. */

import { type ChildProcess, fork } from "node:child_process";
import { type Task, type TaskResult, taskFailure } from "./tasks.js";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface Request {
  readonly task: Task;
  readonly resolve: (result: TaskResult) => void;
}

export class Pool {
  private readonly requests: Request[] = [];
  private started = 0;
  private readonly workers = new Set<ChildProcess>();
  private readonly idle = new Set<ChildProcess>();

  /** A time-out of 0 seconds means none. */
  constructor(
    private readonly size: number,
    private readonly timeout: number,
  ) {
    // A worker that hangs in a driver wouldn't notice that its parent has gone.
    process.once("exit", this.close);
    for (const signal of ENDING_SIGNALS) process.once(signal, this.endWith);
  }

  perform(task: Task): Promise<TaskResult> {
    return new Promise((resolve) => {
      this.requests.push({ task, resolve });
      this.startWaiting();
    });
  }

  readonly close = (): void => {
    for (const worker of this.workers) this.retire(worker);
  };

  private readonly endWith = (signal: NodeJS.Signals): void => {
    this.close();
    process.kill(process.pid, signal);
  };

  private startWaiting(): void {
    while (this.started < this.requests.length && (this.idle.size > 0 || this.workers.size < this.size)) {
      const [worker = this.spawn()] = this.idle;
      this.idle.delete(worker);
      this.assign(worker, this.requests[this.started++]);
    }
  }

  private spawn(): ChildProcess {
    // Whatever a driver prints must not get between the results on standard output.
    const worker = fork(new URL("./worker.js", import.meta.url), { stdio: ["ignore", 2, 2, "ipc"] });
    worker.on("exit", () => this.retire(worker)).on("error", () => this.retire(worker));
    this.workers.add(worker);
    return worker;
  }

  private retire(worker: ChildProcess): void {
    this.workers.delete(worker);
    this.idle.delete(worker);
    worker.kill("SIGKILL");
  }

  private assign(worker: ChildProcess, { task, resolve }: Request): void {
    const finish = (result: TaskResult): void => {
      clearTimeout(timer);
      worker.off("message", onMessage).off("exit", onExit).off("error", onError);
      resolve(result);
      this.startWaiting();
    };
    const giveUp = (reason: string): void => {
      this.retire(worker);
      finish(taskFailure(task, reason));
    };
    const onMessage = ({ result }: { result: TaskResult }): void => {
      this.idle.add(worker);
      finish(result);
    };
    const onExit = (status: number | null, signal: string | null): void =>
      giveUp(`the worker process ended with ${signal ?? `status ${status}`}: a driver crashed, or memory ran out`);
    const onError = (error: Error): void => giveUp(`the worker process failed: ${error.message}`);
    const onTimeout = (): void => giveUp(`stopped after ${this.timeout} s without an end; --timeout allows more`);
    const timer = this.timeout > 0 ? setTimeout(onTimeout, this.timeout * 1000) : undefined;
    worker.on("message", onMessage).on("exit", onExit).on("error", onError).send(task);
  }
}
