import { Scanner } from "./scanner.js";

export interface Value {
  /** A signed 64-bit integer. */
  readonly number: bigint;
  /** It rests on a label or a later definition, so it can't be an inline constant: that would move the labels. */
  readonly symbolic: boolean;
}

export interface Scope {
  /** The offset of the statement being read. */
  readonly pc: number;
  /** False in the first pass, where a symbolic value is a mere placeholder. */
  readonly final: boolean;
  lookUp(name: string): Value | undefined;
}

type Operator = readonly [mark: string, precedence: number, apply: (a: bigint, b: bigint) => bigint];

/** With the precedences of GNU as, which are not C's. */
const OPERATORS: readonly Operator[] = [
  ["<<", 3, (a, b) => a << (b & 63n)],
  [">>", 3, (a, b) => BigInt.asUintN(64, a) >> (b & 63n)],
  ["*", 3, (a, b) => a * b],
  ["/", 3, (a, b) => (b === 0n ? 0n : a / b)],
  ["%", 3, (a, b) => (b === 0n ? 0n : a % b)],
  ["|", 2, (a, b) => a | b],
  ["^", 2, (a, b) => a ^ b],
  ["&", 2, (a, b) => a & b],
  ["+", 1, (a, b) => a + b],
  ["-", 1, (a, b) => a - b],
];

const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const MAX_NESTING = 100;

export class ExpressionScanner extends Scanner {
  private depth = 0;
  private wantsHighWord = false;

  constructor(
    line: string,
    readonly scope: Scope,
  ) {
    super(line);
  }

  expression(): Value {
    const value = this.operation(1);
    if (!this.wantsHighWord) return value;
    this.wantsHighWord = false;
    return { number: value.number >> 32n, symbolic: true };
  }

  /** An expression from `low` to `high`. */
  integer(low: number, high: number, what: string): number {
    const column = this.position;
    const value = this.expression();
    if (this.isPlaceholder(value)) return Math.max(low, 0);
    if (value.number < low || value.number > high) {
      this.fail(`${what} must be from ${low} to ${high}, but is ${value.number}`, column);
    }
    return Number(value.number);
  }

  isPlaceholder(value: Value): boolean {
    return value.symbolic && !this.scope.final;
  }

  private operation(lowest: number): Value {
    let left = this.term();
    for (;;) {
      const column = this.position;
      const operator = OPERATORS.find(([mark, precedence]) => precedence >= lowest && this.take(mark));
      if (!operator) return left;
      const [mark, precedence, apply] = operator;
      const right = this.operation(precedence + 1);
      if ("/%".includes(mark) && right.number === 0n && !this.isPlaceholder(right)) {
        this.fail("division by zero", column);
      }
      left = { number: BigInt.asIntN(64, apply(left.number, right.number)), symbolic: left.symbolic || right.symbolic };
    }
  }

  /** An expression without binary operators at its top. */
  term(): Value {
    if (++this.depth > MAX_NESTING) this.fail("the expression is nested too deeply");
    const value = this.unguardedTerm();
    this.depth--;
    return value;
  }

  private unguardedTerm(): Value {
    const column = this.position;
    if (this.take("(")) {
      const value = this.operation(1);
      this.expect(")");
      return value;
    }
    const sign = this.match(/[-+~]/y);
    if (sign) {
      const { number, symbolic } = this.term();
      return { number: BigInt.asIntN(64, sign === "-" ? -number : sign === "~" ? ~number : number), symbolic };
    }
    const digits = this.match(/\d[\w.]*/y);
    if (!digits) return this.symbol();
    if (!INTEGER.test(digits)) this.fail(`"${digits}" is not an integer`, column);
    const number = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
    if (number >> 64n) this.fail(`${digits} doesn't fit in 64 bits`, column);
    return { number: BigInt.asIntN(64, number), symbolic: false };
  }

  private symbol(): Value {
    const column = this.position;
    const name = this.word();
    if (!name) this.expected("a number or a label");
    const value = this.scope.lookUp(name);
    if (!value) this.fail(`"${name}" is not defined`, column);
    const relocation = this.match(/@rel32(@lo|@hi)?/y);
    if (!relocation) return value;
    // Such a value counts from the literal that holds it, which follows a one-word instruction.
    this.wantsHighWord = relocation.endsWith("hi");
    return { number: value.number - BigInt(this.scope.pc + 4), symbolic: true };
  }
}
