import type { Engine, Project, Reply, Request } from "../protocol.js";

/** An answer for an old project is waited for this long, which spares a quick one the start of a new worker. */
const PATIENCE_MS = 400;

interface Call {
  readonly request: Request & { readonly project: Project };
  readonly signal?: AbortSignal;
  readonly settle: (reply: Reply) => void;
}

/** A worker, with one call at a time. One that is busy with an aborted call is replaced, so even an endless run ends. */
export class Client {
  private worker: Worker | undefined;
  private known: Project | undefined;
  private running: Call | undefined;
  private readonly waiting: Call[] = [];

  /** An aborted call never settles. */
  call<Method extends keyof Engine>(
    project: Project,
    signal: AbortSignal | undefined,
    method: Method,
    ...parameters: Parameters<Engine[Method]>
  ): Promise<ReturnType<Engine[Method]>> {
    return new Promise((resolve, reject) => {
      const settle = (reply: Reply): void =>
        "error" in reply ? reject(new Error(reply.error)) : resolve(reply.result as ReturnType<Engine[Method]>);
      const call = { request: { project, method, parameters }, signal, settle };
      signal?.addEventListener("abort", () =>
        setTimeout(() => this.running === call && this.abandon("stopped"), PATIENCE_MS),
      );
      this.waiting.push(call);
      this.startNext();
    });
  }

  private startNext(): void {
    while (this.running === undefined && this.waiting.length > 0) {
      const call = this.waiting.shift() as Call;
      if (call.signal?.aborted) continue;
      const { project, ...rest } = call.request;
      this.running = call;
      this.worker ??= this.spawn();
      this.worker.postMessage(project === this.known ? rest : call.request);
      this.known = project;
    }
  }

  private spawn(): Worker {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.finish(data);
    worker.onerror = ({ message }) => this.abandon(`the page's worker failed: ${message ?? "it can't be loaded"}`);
    return worker;
  }

  private abandon(error: string): void {
    this.worker?.terminate();
    [this.worker, this.known] = [undefined, undefined];
    this.finish({ error });
  }

  private finish(reply: Reply): void {
    if (!this.running?.signal?.aborted) this.running?.settle(reply);
    this.running = undefined;
    this.startNext();
  }
}

export const compiler: Client = new Client();
/** Apart from the compiler, so that a long run holds nothing else up. */
export const runner: Client = new Client();
