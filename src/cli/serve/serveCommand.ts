import { once } from "node:events";
import { CodeError } from "../../isa/errors.js";
import { CompileCache } from "../compileCache.js";
import { describeError } from "../outcome.js";
import { stopOnOutputError } from "../output.js";
import { encodeFrame, type Frame, type Refusal, readFrames, Status } from "./frames.js";
import { type Reply, Server } from "./server.js";

interface ServeOptions {
  readonly cache: boolean;
  readonly cacheDir?: string;
  readonly debug?: boolean;
}

function replyTo(request: Frame | Refusal, server: Server, { debug }: ServeOptions): Reply {
  if ("error" in request) return { status: request.status, json: { error: request.error } };
  try {
    return server.answer(request);
  } catch (error) {
    const problems = error instanceof CodeError ? error.problems : undefined;
    return { status: Status.Failed, json: { error: describeError(error, debug), problems } };
  }
}

/** Ends with its input. Returns false if that broke the protocol. */
export async function serveCommand(options: ServeOptions): Promise<boolean> {
  process.stdout.on("error", stopOnOutputError);
  const server = new Server(options.cache ? new CompileCache(options.cacheDir) : undefined);
  for await (const request of readFrames(process.stdin)) {
    const { status, json, data } = replyTo(request, server, options);
    if (!process.stdout.write(encodeFrame(request.id, status, json, data))) await once(process.stdout, "drain");
    if (status === Status.Broken) {
      console.error(`wavelift: ${(request as Refusal).error}`);
      process.stdin.destroy();
      return false;
    }
  }
  return true;
}
