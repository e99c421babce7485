import type { Size3 } from "../guest/shader.js";
import type { Wave } from "../interpreter/wave.js";

/** What a lane holds, in terms that don't depend on the back end. */
export type Thread =
  | { readonly stage: "compute"; readonly workgroup: Size3; readonly wave: number; readonly lane: number }
  | { readonly stage: "vertex"; readonly vertex: number; readonly instance: number }
  | { readonly stage: "pixel"; readonly x: number; readonly y: number };

/** Undefined for a helper, and for a lane without a vertex or a pixel. */
export function threadIn({ origin, index }: Pick<Wave, "origin" | "index">, lane: number): Thread | undefined {
  if (origin.stage === "compute") return { stage: "compute", workgroup: origin.workgroup, wave: index, lane };
  if (origin.stage === "vertex") {
    const vertex = origin.vertices.at(lane);
    return vertex === undefined ? undefined : { stage: "vertex", vertex, instance: origin.instance };
  }
  const pixel = origin.pixels.at(lane);
  return pixel?.isCovered ? { stage: "pixel", x: pixel.x, y: pixel.y } : undefined;
}

/** The lane of the wave that holds the thread, or -1. */
export function laneOf(thread: Thread, { origin, index }: Pick<Wave, "origin" | "index">): number {
  if (thread.stage === "compute" && origin.stage === "compute") {
    const isSame = index === thread.wave && origin.workgroup.every((id, axis) => id === thread.workgroup[axis]);
    return isSame ? thread.lane : -1;
  }
  if (thread.stage === "vertex" && origin.stage === "vertex") {
    return origin.instance === thread.instance ? origin.vertices.indexOf(thread.vertex) : -1;
  }
  if (thread.stage !== "pixel" || origin.stage !== "pixel") return -1;
  return origin.pixels.findIndex(({ x, y, isCovered }) => isCovered && x === thread.x && y === thread.y);
}

export function describeThread(thread: Thread): string {
  switch (thread.stage) {
    case "compute":
      return `lane ${thread.lane} of wave ${thread.wave} of workgroup ${thread.workgroup}`;
    case "vertex":
      return `vertex ${thread.vertex} of instance ${thread.instance}`;
    case "pixel":
      return `pixel ${thread.x},${thread.y}`;
  }
}
