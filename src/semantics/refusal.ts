import type { Handler } from "./machine.js";

/** Why an opcode has no meaning here. */
export interface Refusal {
  readonly cause: string;
}

/** What a family of instructions knows of an opcode; `undefined` if it isn't one of its own. */
export type Support = Handler | Refusal | undefined;
