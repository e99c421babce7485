import type { Reply, Request } from "../protocol.js";
import { describeError } from "./problems.js";
import { Session } from "./session.js";

let session: Session;

function answer({ project, method, parameters }: Request): Reply {
  try {
    if (project) session = new Session(project);
    return { result: Reflect.apply(session[method], session, parameters) };
  } catch (error) {
    return { error: describeError(error) };
  }
}

addEventListener("message", ({ data }: MessageEvent<Request>) => postMessage(answer(data)));
