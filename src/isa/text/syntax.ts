/** An instruction's text is described once, as pieces that can each be printed and parsed. */
import { type Flag, Instruction } from "../instruction.js";
import type { Architecture } from "../processor.js";
import { ExpressionScanner, type Scope } from "./expression.js";

/** Names for the pcs that branches lead to. */
export type Labels = ReadonlyMap<number, string>;

export interface Slot {
  print(instruction: Instruction, labels?: Labels): string;
  parse(reader: Reader): void;
}

/** What may follow the operands, in any order. */
export interface Modifier {
  /** Empty where the text leaves it out. */
  print(instruction: Instruction): string;
  /** False, with nothing taken, if the text is something else. */
  parse(reader: Reader): boolean;
}

export interface Syntax {
  readonly operands: readonly Slot[];
  readonly modifiers: readonly Modifier[];
  /** Sets the fields that the text may leave out. */
  readonly start?: (instruction: Instruction) => void;
  /** Names a rule that the parsed instruction breaks as a whole. */
  readonly check?: (instruction: Instruction) => string | undefined;
}

/** One attempt to read a line as an instruction. */
export class Reader extends ExpressionScanner {
  readonly instruction = new Instruction();
  /** Checks of operands that depend on what comes later in the line. */
  readonly deferred: (() => void)[] = [];
  private hasLiteral = false;

  constructor(
    line: string,
    scope: Scope,
    readonly arch: Architecture,
  ) {
    super(line, scope);
  }

  setLiteral(literal: number, column: number): void {
    if (this.hasLiteral && this.instruction.literal !== literal) {
      this.fail("an instruction has room for only one literal", column);
    }
    this.hasLiteral = true;
    this.instruction.literal = literal;
  }
}

export type RegisterField = "dst" | "sdst" | "src0" | "src1" | "src2" | "address" | "base" | "soffset" | "sampler";

export function flag(name: string, bit: Flag): Modifier {
  return {
    print: (instruction) => (instruction.has(bit) ? name : ""),
    parse(reader: Reader): boolean {
      if (!reader.takeWord(name)) return false;
      reader.instruction.flags |= bit;
      return true;
    },
  };
}

/** `name:value`. `print` gives the value, or nothing to leave the modifier out. */
export function named(
  name: string,
  print: (instruction: Instruction) => string,
  parse: (reader: Reader, instruction: Instruction) => void,
): Modifier {
  return {
    print(instruction: Instruction): string {
      const value = print(instruction);
      return value && `${name}:${value}`;
    },
    parse(reader: Reader): boolean {
      if (!reader.takeWordAnd(name, ":")) return false;
      parse(reader, reader.instruction);
      return true;
    },
  };
}

/** `name:number`. By default it is decimal, and left out when it is zero. */
export function numeric(
  name: string,
  field: "offset" | "channels" | "rowMask" | "bankMask",
  low: number,
  high: number,
  format: (value: number) => string = (value) => (value ? String(value) : ""),
): Modifier {
  return named(
    name,
    (instruction) => format(instruction[field]),
    (reader, instruction) => {
      instruction[field] = reader.integer(low, high, name);
    },
  );
}

/** `[a,b,c]`, each of `size` bits, the first in the lowest. */
export function printList(packed: number, count: number, size: number): string {
  return `[${Array.from({ length: count }, (_, i) => (packed >> (i * size)) & ((1 << size) - 1)).join(",")}]`;
}

export function parseList(reader: Reader, least: number, most: number, size: number): number {
  reader.expect("[");
  let packed = 0;
  for (let i = 0; i < most; i++) {
    if (i >= least && reader.sees("]")) break;
    if (i > 0) reader.expect(",");
    packed |= reader.integer(0, (1 << size) - 1, "an element") << (i * size);
  }
  reader.expect("]");
  return packed;
}

/** The items whose condition holds. */
export function those<T>(...items: (T | false)[]): T[] {
  return items.filter((item): item is T => item !== false);
}
