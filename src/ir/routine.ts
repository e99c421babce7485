import type { Builder } from "./builder.js";
import type { IrBuilder } from "./irBuilder.js";
import type { Type, Value } from "./operations.js";

/**
 * Straight-line code that is too long to repeat: a module holds it once, as a function.
 * `Call` is for the pure ones, and `Invoke` for those that touch memory.
 */
export interface Routine {
  readonly id: number;
  readonly name: string;
  readonly parameters: readonly Type[];
  readonly result: Type;
  /** The words of each tuple among the parameters and the result. */
  readonly tupleWords: number;
  /** The parameters that hold an f32, a bit for each, and `FLOAT_RESULT`. The host may type them so. */
  readonly floats: number;
  readonly body: (b: IrBuilder, ...parameters: Value[]) => Value;
}

/** The builder that lowering sees. */
export interface HostBuilder extends Builder {
  /** Takes at most four arguments. */
  call(routine: Routine, x: Value, y?: Value, z?: Value, w?: Value): Value;
}

export const FLOAT_RESULT = 1 << 15;

const routines: Routine[] = [];

export function defineRoutine(
  name: string,
  parameters: Type[],
  result: Type,
  body: Routine["body"],
  tupleWords: number = 0,
  floats: number = 0,
): Routine {
  const routine = { id: routines.length, name, parameters, result, tupleWords, floats, body };
  routines.push(routine);
  return routine;
}

export function routineWithId(id: number): Routine {
  return routines[id];
}
