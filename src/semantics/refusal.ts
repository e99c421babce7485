import { isGcn } from "../isa/processor.js";
import type { Handler } from "./machine.js";

/** Why an opcode has no meaning here. */
export interface Refusal {
  readonly cause: string;
}

/** What a family of instructions knows of an opcode; `undefined` if it isn't one of its own. */
export type Support = Handler | Refusal | undefined;

export const NEEDS_GDS: Refusal = { cause: "the global data share (GDS) isn't supported yet" };

/** For an instruction that reads a texel format, which GCN's descriptors lay out differently. */
export function needsRdnaFormats(support: Handler | Refusal): Handler | Refusal {
  if (typeof support !== "function") return support;
  return (m, i) =>
    isGcn(m.shader) ? m.unsupported("GCN's images and buffer formats aren't supported yet") : support(m, i);
}
