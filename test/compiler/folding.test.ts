import fc from "fast-check";
import { expect, test } from "vitest";
import { STRAIGHT_LINE } from "../../src/ir/fn.js";
import { ENTRY } from "../../src/ir/graph.js";
import { InputKind } from "../../src/ir/inputs.js";
import { IrBuilder } from "../../src/ir/irBuilder.js";
import { type Evaluator, Op, operation, type Value } from "../../src/ir/operations.js";

const OPS = [Op.Add, Op.Sub, Op.Mul, Op.And, Op.And, Op.Or, Op.Xor, Op.Shl, Op.Shr, Op.Shr, Op.Sar, Op.MinU, Op.MaxS];
const evaluate = (op: Op, x: number, y: number) => (operation(op).evaluate as Evaluator)(x, y, 0, 0, 0, 0, 0);

const constant = fc.oneof(
  fc.integer({ min: -1, max: 33 }),
  fc.integer({ min: 1, max: 31 }).map((bits) => (2 ** bits - 1) | 0),
  fc.integer({ min: 1, max: 31 }).map((bits) => -1 << bits),
);
/** Each step works on the one before, with a constant or with any earlier value. */
const step = fc.record({ op: fc.constantFrom(...OPS), constant, earlier: fc.option(fc.nat(), { freq: 2 }) });

test("what the builder folds a chain of integer operations to has the chain's value, and the zero bits that it claims", () => {
  const check = (inputs: number[], steps: { op: Op; constant: number; earlier: number | null }[]) => {
    const b = new IrBuilder(STRAIGHT_LINE, 1);
    const { fn } = b;
    b.startBlock(ENTRY);
    const values = inputs.map((_, index) => b.input(InputKind.UserData, index));
    const expected = [...inputs];
    const run = (value: Value): number => {
      if (fn.isConstant(value)) return fn.immediate(value);
      if (fn.op(value) === Op.Input) return inputs[values.indexOf(value)];
      return evaluate(fn.op(value), run(fn.operand(value, 0)), run(fn.operand(value, 1)));
    };
    for (const { op, constant, earlier } of steps) {
      const last = values.length - 1;
      const other = earlier === null ? undefined : earlier % values.length;
      const value = b.apply(op, values[last], other === undefined ? b.constant(constant) : values[other]);
      const bits = evaluate(op, expected[last], other === undefined ? constant : expected[other]);
      expect([run(value), bits & ~fn.possibleOnes(value)]).toEqual([bits, 0]);
      values.push(value);
      expected.push(bits);
    }
    fn.release();
  };
  const inputs = fc.array(fc.noBias(fc.integer()), { minLength: 2, maxLength: 2 });
  fc.assert(fc.property(inputs, fc.array(step, { minLength: 2, maxLength: 6 }), check), { numRuns: 20_000, seed: 1 });
});
