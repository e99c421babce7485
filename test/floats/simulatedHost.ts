/** Runs lowered float code on a host that does the worst that its target allows. */
import { Builder } from "../../src/ir/builder.js";
import { F32, F32_FROM_F64, F64, F64_FROM_F32 } from "../../src/ir/floatOperations.js";
import { doubleBits, singleBits, toNumber } from "../../src/ir/floats/numbers.js";
import { type Evaluator, type Op, operation, Type, type Value, wideResult } from "../../src/ir/operations.js";
import type { HostBuilder, Routine } from "../../src/ir/routine.js";
import type { Target } from "../../src/ir/target.js";
import { hostFloatInstruction } from "../../src/spirv/floatInstructions.js";

const UNDEFINED_RESULT = 0x1234_5678;

/** Computes with the guest's evaluators, which are tested on their own. */
function hostEvaluator(op: Op, target: Target): Evaluator {
  const [prefix, name] = operation(op).name.split(".");
  const type = prefix === "host64" ? F64 : F32;
  const f = type.format;
  if ((f.wide || name === "fromOtherWidth") && !target.float64) throw new Error(`the target has no ${prefix}.${name}`);
  const mode = (target.denormals32 ? 0x30 : 0) | (target.denormals64 ? 0xc0 : 0);
  const bitsOf = f.wide ? doubleBits : singleBits;
  const guest = (which: Op): Evaluator => {
    const { operands = [], evaluate } = operation(which);
    return (x, y, z, _w, xHigh, yHigh, zHigh) =>
      evaluate?.(x, operands.length === 2 ? mode : y, operands.length === 3 ? mode : z, mode, xHigh, yHigh, zHigh) ?? 0;
  };
  const numeric =
    (compute: (x: number, y: number, z: number) => number): Evaluator =>
    (x, y, z, _w, xHigh, yHigh, zHigh) => {
      const value = compute(toNumber(f, x, xHigh, mode), toNumber(f, y, yHigh, mode), toNumber(f, z, zHigh, mode));
      const low = bitsOf(value);
      return bitsOf(toNumber(f, low, wideResult.high, mode));
    };
  const inRange =
    (lowest: number, limit: number): Evaluator =>
    (x, _y, _z, _w, xHigh) => {
      const value = Math.trunc(toNumber(f, x, xHigh, mode));
      return value >= lowest && value < limit ? value | 0 : UNDEFINED_RESULT;
    };
  const toFormat = f.wide ? (x: number) => x : Math.fround;
  const fuses = f.wide ? target.fusedFma64 : target.fusedFma32;
  const own: Record<string, Evaluator> = {
    fma: fuses ? guest(type.fma) : numeric((x, y, z) => toFormat(x * y) + z),
    div: numeric((x, y) => x / y),
    // Of two zeros, these give the first.
    min: numeric((x, y) => (y < x || Number.isNaN(x) ? y : x)),
    max: numeric((x, y) => (y > x || Number.isNaN(x) ? y : x)),
    clamp: numeric((x, y, z) => (x > y ? Math.min(x, z) : y)),
    sin: numeric(Math.sin),
    cos: numeric(Math.cos),
    toSigned: inRange(-(2 ** 31), 2 ** 31),
    toUnsigned: inRange(0, 2 ** 32),
    fromOtherWidth: guest(f.wide ? F64_FROM_F32 : F32_FROM_F64),
  };
  const evaluate = own[name] ?? guest(type[name as "add"]);
  if (operation(op).result === Type.Bool || name.startsWith("to")) return evaluate;
  // A host may give any NaN.
  return (...operands) => {
    const low = evaluate(...operands);
    const high = wideResult.high;
    return Number.isNaN(toNumber(f, low, high, mode)) ? bitsOf(Number.NaN) | 0x5a5a : low;
  };
}

/** Records straight-line code once, with its calls inlined and its types checked, and then runs it on many inputs. */
export class SimulatedHost extends Builder implements HostBuilder {
  private readonly lows: number[] = [];
  private readonly highs: number[] = [];
  private readonly types: Type[] = [];
  private readonly known: boolean[] = [];
  private readonly steps: (() => void)[] = [];

  constructor(private readonly target: Target) {
    super();
  }

  private value(type: Type, known: boolean, low = 0) {
    this.lows.push(low | 0);
    this.highs.push(0);
    this.types.push(type);
    return (this.known.push(known) - 1) as Value;
  }

  input(type: Type) {
    return this.value(type, false);
  }

  constant(bits: number) {
    return this.value(Type.Word, true, bits);
  }

  truth(holds: boolean) {
    return this.value(Type.Bool, true, Number(holds));
  }

  constantOf(value: Value) {
    return this.known[value] ? this.lows[value] : undefined;
  }

  upperBound() {
    return 0xffff_ffff;
  }

  private check(name: string, expected: readonly Type[], operands: (Value | undefined)[]) {
    const types = operands.flatMap((operand) => (operand === undefined ? [] : this.types[operand]));
    if (types.join() !== expected.join()) throw new Error(`${name} takes types ${expected}, not ${types}`);
  }

  apply(op: Op, x: Value, y?: Value, z?: Value, w?: Value) {
    const { lows, highs, types } = this;
    const [q, r, s] = [y ?? x, z ?? x, w ?? x];
    const { name, operands = [Type.Bool, types[q], types[q]], result: type = types[q], evaluate } = operation(op);
    if (name.startsWith("f")) throw new Error(`${name} was not lowered`);
    this.check(name, operands, [x, y, z, w]);
    const onHost = evaluate === undefined && hostFloatInstruction(op) !== undefined;
    const run = (onHost ? hostEvaluator(op, this.target) : evaluate) as Evaluator;
    const result = this.value(type, !onHost && [x, q, r, s].every((operand) => this.known[operand]));
    const step = () => {
      lows[result] = run(lows[x], lows[q], lows[r], lows[s], highs[x], highs[q], highs[r]);
      highs[result] = wideResult.high;
    };
    if (this.known[result]) step();
    else this.steps.push(step);
    return result;
  }

  call(routine: Routine, ...operands: (Value | undefined)[]) {
    this.check(routine.name, routine.parameters, operands);
    const result = routine.body(this, ...operands.filter((operand) => operand !== undefined));
    this.check(`the result of ${routine.name}`, [routine.result], [result]);
    return result;
  }

  run(inputs: readonly Value[], values: readonly bigint[], output: Value) {
    inputs.forEach((input, index) => {
      this.lows[input] = Number(BigInt.asIntN(32, values[index]));
      this.highs[input] = Number(BigInt.asIntN(32, values[index] >> 32n));
    });
    for (const step of this.steps) step();
    const high = this.types[output] === Type.Wide ? BigInt(this.highs[output] >>> 0) << 32n : 0n;
    return high | BigInt(this.lows[output] >>> 0);
  }
}
