/** Runs an operation's definition for one lane. */
import { Builder } from "../builder.js";
import { type Evaluator, NO_VALUE, type Op, operation, type Value, wideResult } from "../operations.js";

/** What an operation means, in integer operations. */
export type Definition = (b: Builder, x: Value, y: Value, z: Value, w: Value) => Value;

/** More than the longest definition makes. */
const CAPACITY = 1024;

class LaneBuilder extends Builder {
  readonly lows: Int32Array = new Int32Array(CAPACITY);
  readonly highs: Int32Array = new Int32Array(CAPACITY);
  count = 0;

  push(low: number, high: number): Value {
    this.lows[this.count] = low;
    this.highs[this.count] = high;
    return this.count++ as Value;
  }

  constant(bits: number): Value {
    return this.push(bits, 0);
  }

  truth(holds: boolean): Value {
    return this.push(Number(holds), 0);
  }

  apply(op: Op, x: Value, y: Value = x, z: Value = x, w: Value = x): Value {
    const { lows, highs } = this;
    const evaluate = operation(op).evaluate as Evaluator;
    const low = evaluate(lows[x], lows[y], lows[z], lows[w], highs[x], highs[y], highs[z]);
    return this.push(low, wideResult.high);
  }

  constantOf(value: Value): number {
    return this.lows[value];
  }

  upperBound(value: Value): number {
    return this.lows[value] >>> 0;
  }
}

const lane: LaneBuilder = new LaneBuilder();

/** How many values the definitions have computed so far, which the interpreter's budget counts. */
export const definitionWork: { values: number } = { values: 0 };

export function evaluatorOf(definition: Definition): Evaluator {
  return (x, y, z, w, xHigh, yHigh, zHigh) => {
    lane.count = NO_VALUE + 1;
    const result = definition(lane, lane.push(x, xHigh), lane.push(y, yHigh), lane.push(z, zHigh), lane.constant(w));
    definitionWork.values += lane.count;
    wideResult.high = lane.highs[result];
    return lane.lows[result];
  };
}
