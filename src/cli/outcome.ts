import { withPlace } from "../formats/messages.js";
import { InputError } from "../isa/errors.js";

/** How one input went: a line of `--json`. */
export interface Outcome {
  readonly input: string;
  readonly ok: boolean;
  /** Each of its lines starts with the input's path. */
  readonly error?: string;
  readonly [detail: string]: unknown;
}

/** A wrong option that only its command can tell. */
export class UsageError extends InputError {}

export function describeError(error: unknown, debug: boolean | undefined): string {
  if (error instanceof InputError) return error.message;
  if (debug && error instanceof Error) return `internal error: ${error.stack}`;
  return `internal error: ${error}. This is a fault in wavelift; --debug shows where`;
}

export function failure(input: string, message: string): Outcome {
  return { input, ok: false, error: withPlace(input, message) };
}
