import type { Builder } from "./builder.js";
import type { Type, Value } from "./operations.js";

/** Pure straight-line code that is too long to repeat: a module holds it once, as a function. */
export interface Routine {
  readonly id: number;
  readonly name: string;
  readonly parameters: readonly Type[];
  readonly result: Type;
  readonly body: (b: HostBuilder, ...parameters: Value[]) => Value;
}

/** The builder that lowering sees. */
export interface HostBuilder extends Builder {
  /** Takes at most four arguments. */
  call(routine: Routine, x: Value, y?: Value, z?: Value, w?: Value): Value;
}

const routines: Routine[] = [];

export function defineRoutine(name: string, parameters: Type[], result: Type, body: Routine["body"]): Routine {
  const routine = { id: routines.length, name, parameters, result, body };
  routines.push(routine);
  return routine;
}

export function routineWithId(id: number): Routine {
  return routines[id];
}
