import { Fn, STRAIGHT_LINE } from "./fn.js";
import { ENTRY } from "./graph.js";
import { IrBuilder } from "./irBuilder.js";
import { liveValues } from "./liveness.js";
import { NO_VALUE, Op, Type, type Value } from "./operations.js";
import { type Routine, routineWithId } from "./routine.js";

const bodies: Fn[] = [];
const sizes: number[] = [];

/** A routine's IR is the same for every module, so it is built once. */
export function bodyOf(routine: Routine): Fn {
  if (bodies[routine.id] === undefined) {
    const b = new IrBuilder(STRAIGHT_LINE, 1, new Fn());
    b.startBlock(ENTRY);
    const result = routine.body(b, ...routine.parameters.map((type, index) => b.emit(Op.Parameter, type, index)));
    b.endBlock(routine.result === Type.Void ? NO_VALUE : result);
    // The body outlives this compile's side tables.
    b.fn.live = liveValues(b.fn).slice();
    bodies[routine.id] = b.fn;
  }
  return bodies[routine.id];
}

/** How many operations a value comes to once a driver has inlined the routines that it calls. */
export function inlinedSize(fn: Fn, value: Value): number {
  if (fn.op(value) !== Op.Call) return fn.isConstant(value) ? 0 : 1;
  const id = fn.immediate(value);
  if (sizes[id] === undefined) {
    const body = bodyOf(routineWithId(id));
    sizes[id] = 0;
    for (let inner = 0 as Value; inner < body.size; inner++) sizes[id] += inlinedSize(body, inner);
  }
  return sizes[id];
}
