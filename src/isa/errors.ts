/** A fault of the input and not of wavelift. Its message gives the place and the cause, and needs no stack trace. */
export class InputError extends Error {
  override readonly name: string = "InputError";
}

/** One instruction that can't be decoded, compiled or run. */
export interface Problem {
  readonly pc: number;
  /** The disassembly, or the raw words where there is none. */
  readonly text: string;
  readonly cause: string;
}

export function formatPc(pc: number): string {
  return `0x${pc.toString(16).padStart(4, "0")}`;
}

/** Everything that is wrong with a shader's code, one place a line. */
export class CodeError extends InputError {
  override readonly name: string = "CodeError";

  constructor(readonly problems: readonly Problem[]) {
    super(problems.map(({ pc, text, cause }) => `${formatPc(pc)}: ${text}: ${cause}`).join("\n"));
  }
}
