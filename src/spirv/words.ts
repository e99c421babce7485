import { intTable } from "../ir/sideTables.js";
import type { SpvOp } from "./constants.js";

/** A SPIR-V result id. */
export type Id = number;

const ABSENT = -1;
/** Up to this, a loop is quicker than making a view. */
const MAX_COPIED_BY_WORD = 128;

/** A growing run of SPIR-V instructions. Words are kept signed, so that they stay small integers. */
export class Words {
  data: Int32Array;
  length = 0;

  constructor(capacity: number = 64) {
    this.data = intTable(capacity);
  }

  /** Takes ids and small literals. A word that may be negative goes through `list` instead. */
  add(
    opcode: SpvOp,
    a: number = ABSENT,
    b: number = ABSENT,
    c: number = ABSENT,
    d: number = ABSENT,
    e: number = ABSENT,
    f: number = ABSENT,
    g: number = ABSENT,
    h: number = ABSENT,
  ): void {
    this.reserve(9);
    const { data, length } = this;
    let end = length + 1;
    if (a !== ABSENT) data[end++] = a;
    if (b !== ABSENT) data[end++] = b;
    if (c !== ABSENT) data[end++] = c;
    if (d !== ABSENT) data[end++] = d;
    if (e !== ABSENT) data[end++] = e;
    if (f !== ABSENT) data[end++] = f;
    if (g !== ABSENT) data[end++] = g;
    if (h !== ABSENT) data[end++] = h;
    data[length] = ((end - length) << 16) | opcode;
    this.length = end;
  }

  addThree(opcode: SpvOp, a: number, b: number, c: number): void {
    const at = this.blank(opcode, 3);
    const { data } = this;
    data[at] = a;
    data[at + 1] = b;
    data[at + 2] = c;
  }

  list(opcode: SpvOp, operands: readonly number[]): void {
    const start = this.blank(opcode, operands.length);
    for (let index = 0; index < operands.length; index++) this.data[start + index] = operands[index];
  }

  /** Adds an instruction whose operands are filled in later, and gives the position of the first. */
  blank(opcode: SpvOp, operands: number): number {
    const at = this.extend(operands + 1);
    this.data[at] = ((operands + 1) << 16) | opcode;
    return at + 1;
  }

  /** Adds words that are filled in later, and gives the position of the first. */
  extend(count: number): number {
    this.reserve(count);
    this.length += count;
    return this.length - count;
  }

  instructions(): { opcode: SpvOp; operands: number[] }[] {
    const { data } = this;
    const all = [];
    for (let at = 0; at < this.length; at += data[at] >>> 16) {
      const operands: number[] = [];
      for (let index = 1; index < data[at] >>> 16; index++) operands.push(data[at + index]);
      all.push({ opcode: data[at] & 0xffff, operands });
    }
    return all;
  }

  /** Copies all the words to their place in a module, and gives the place after them. */
  copyTo(module: Int32Array, at: number): number {
    const { data, length } = this;
    if (length > MAX_COPIED_BY_WORD) module.set(data.subarray(0, length), at);
    else for (let index = 0; index < length; index++) module[at + index] = data[index];
    return at + length;
  }

  private reserve(count: number): void {
    if (this.length + count > this.data.length) this.grow(count);
  }

  private grow(count: number): void {
    const larger = intTable(2 * (this.length + count));
    larger.set(this.data);
    this.data = larger;
  }
}

/** An ASCII string as a literal: four bytes a word, ended by a zero. */
export function stringLiteral(text: string): number[] {
  const words: number[] = new Array((text.length >> 2) + 1).fill(0);
  for (let index = 0; index < text.length; index++) words[index >> 2] |= text.charCodeAt(index) << (8 * (index & 3));
  return words;
}
