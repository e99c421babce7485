import type { Architecture } from "../../isa/processor.js";

/** From `start` up to `end`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Filler that may grow or shrink, so that `end` stays a multiple of `alignment`. */
export interface Padding extends Range {
  readonly alignment: number;
  /** It grows by something of its author's choice, in place of `s_nop`. */
  readonly hasOwnFill?: boolean;
}

/** A place where control comes in from outside. */
export interface Entry {
  readonly pc: number;
  /** How many SGPRs a wave that starts here has, where that is known. */
  readonly sgprs?: number;
}

/** Code to be shrunk, with what its container tells about it. A pc is an offset into `bytes`. */
export interface Source {
  readonly arch: Architecture;
  readonly bytes: Uint8Array;
  /** Where instructions may be. Each closes up towards its start, and what lies outside them stays where it is. */
  readonly sections: readonly Range[];
  readonly entries: readonly Entry[];
  /** More entries, each taken only if nothing else reaches it, and it isn't among data that the code points to. */
  readonly spareEntries?: readonly number[];
  /** The pcs of code that pointers in data lead to. */
  readonly addressTaken?: readonly number[];
  /** Places that must keep their alignment. The padding before them is found here. */
  readonly aligned?: readonly { readonly pc: number; readonly alignment: number }[];
  /** The padding, where the container knows it. */
  readonly paddings?: readonly Padding[];
  /** Tells code from data, where the container can. */
  readonly holdsCode?: (pc: number) => boolean | undefined;
  /** The instructions that must stay as they are, with the reason. */
  readonly frozen?: ReadonlyMap<number, string>;
  /** What follows the last instruction must stay where it is. */
  readonly pinsTail?: boolean;
  /** It keeps LLVM's calling convention: functions return through s[30:31], and pass nothing in VCC or SCC. */
  readonly compiled?: boolean;
}

/** Thrown where it can't be shown that the code would still work after moving. Then nothing is changed. */
export class Immovable {
  constructor(
    readonly pc: number,
    readonly cause: string,
  ) {}
}

export function contains({ start, end }: Range, pc: number): boolean {
  return pc >= start && pc < end;
}
