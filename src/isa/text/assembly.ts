import type { Scope, Value } from "./expression.js";

/** An instruction, a directive or an assignment. Its bytes reach from `pc` to the next statement's. */
export interface Statement {
  /** Counted from 0, like the columns at which it starts and ends. Labels and comments lie outside those. */
  readonly line: number;
  readonly start: number;
  readonly end: number;
  readonly pc: number;
  readonly isInstruction: boolean;
  /** Its value rests on a label or a later definition. */
  symbolic: boolean;
  /** For a directive that pads, the boundary in bytes; otherwise 0. */
  alignment: number;
}

/** The bytes and symbols of one pass over the text. A later pass takes what lies ahead from the one before. */
export class Assembly implements Scope {
  pc = 0;
  readonly final: boolean;
  /** Whether anything rests on a label or a later definition, so that a second pass is needed. */
  hasPlaceholders = false;
  readonly statements: Statement[] = [];
  private buffer = new Uint8Array(1024);
  private readonly symbols = new Map<string, Value>();
  private readonly labels = new Set<string>();

  constructor(private readonly earlier?: Assembly) {
    this.final = earlier !== undefined;
  }

  begin(line: number, start: number, end: number, isInstruction: boolean): void {
    this.statements.push({ line, start, end, pc: this.pc, isInstruction, symbolic: false, alignment: 0 });
  }

  get current(): Statement {
    return this.statements[this.statements.length - 1];
  }

  lookUp(name: string): Value | undefined {
    const value = name === "." ? { number: BigInt(this.pc), symbolic: true } : this.symbols.get(name);
    if (value && !value.symbolic) return value;
    this.hasPlaceholders = this.current.symbolic = true;
    if (value) return value;
    if (!this.earlier) return { number: 0n, symbolic: true };
    const ahead = this.earlier.symbols.get(name);
    return ahead && { number: ahead.number, symbolic: true };
  }

  /** For a finished pass. */
  readonly symbolNamed = (name: string): Value | undefined => this.symbols.get(name);

  labelAt(name: string): number | undefined {
    return this.labels.has(name) ? Number(this.symbols.get(name)?.number) : undefined;
  }

  /** False if the name is taken. */
  defineLabel(name: string): boolean {
    if (this.symbols.has(name)) return false;
    this.labels.add(name);
    this.symbols.set(name, { number: BigInt(this.pc), symbolic: true });
    return true;
  }

  /** False if the name is a label. Any other symbol may get a new value. */
  defineValue(name: string, value: Value): boolean {
    if (this.labels.has(name)) return false;
    this.symbols.set(name, value);
    return true;
  }

  /** Whether every symbol came out as in the pass before, whose values were used for what lay ahead. */
  get settled(): boolean {
    const { earlier } = this;
    return !!earlier && [...this.symbols].every(([name, value]) => earlier.symbols.get(name)?.number === value.number);
  }

  emit(value: bigint, size: number, times: number = 1): void {
    const { pc: start } = this;
    this.pc += size * times;
    if (this.pc > this.buffer.length) {
      const larger = new Uint8Array(Math.max(this.pc, this.buffer.length * 2));
      larger.set(this.buffer);
      this.buffer = larger;
    }
    const filled = Math.min(size, this.pc - start);
    for (let i = 0; i < filled; i++) this.buffer[start + i] = Number((value >> BigInt(8 * i)) & 0xffn);
    for (let done = filled; start + done < this.pc; done *= 2) {
      this.buffer.copyWithin(start + done, start, Math.min(start + done, this.pc - done));
    }
  }

  bytes(): Uint8Array {
    return this.buffer.slice(0, this.pc);
  }
}
