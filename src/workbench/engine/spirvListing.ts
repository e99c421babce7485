/** A module as text, much as `spirv-dis` prints it. */

import { floatText } from "../../debug/registers.js";
import { SpvOp } from "../../spirv/constants.js";
import type { SourceFile } from "../../spirv/debugLines.js";
import { type Listing, NO_PC } from "../protocol.js";
import grammarFile from "./spirvGrammar.json" with { type: "json" };

type Table = Readonly<Partial<Record<number, string>>>;

const grammar: {
  readonly instructions: Table;
  readonly glsl: Table;
  readonly values: Readonly<Partial<Record<string, Table>>>;
  readonly masks: Readonly<Partial<Record<string, Table>>>;
} = grammarFile;

const HEADER_WORDS = 5;
const RESULT_COLUMNS = 7;

/** Makes a module's debug lines tell pcs. */
export const PC_LINES: SourceFile = { name: "", text: "", lineOf: (pc) => pc + 1 };

class Lister {
  private readonly names: Map<number, string> = new Map();
  private readonly taken: Set<string> = new Set();
  /** The id of the debug lines' file. Without it, all later ids are one lower. */
  private file: number = Infinity;
  private operands!: Uint32Array;
  private at = 0;

  list(words: Uint32Array): Listing {
    const instructions: [SpvOp, Uint32Array][] = [];
    for (let at = HEADER_WORDS; at < words.length; at += words[at] >>> 16) {
      instructions.push([words[at] & 0xffff, words.subarray(at + 1, at + (words[at] >>> 16))]);
    }
    for (const [opcode, operands] of instructions) this.learn(opcode, operands);
    const lines: string[] = [];
    const pcs: number[] = [];
    let pc = NO_PC;
    for (const [opcode, operands] of instructions) {
      if (opcode === SpvOp.Line) pc = operands[1] - 1;
      if (opcode === SpvOp.Line || opcode === SpvOp.String || opcode === SpvOp.Source) continue;
      if (opcode === SpvOp.Label || opcode === SpvOp.FunctionEnd) pc = NO_PC;
      lines.push(this.print(opcode, operands));
      pcs.push(pc);
    }
    return { text: lines.join("\n"), pcs: Int32Array.from(pcs) };
  }

  /** Names types and small constants after what they are. */
  private learn(opcode: SpvOp, [first, second, third, fourth]: Uint32Array): void {
    const name = (id: number, text: string): void => {
      if (this.taken.has(text)) return;
      this.taken.add(text);
      this.names.set(id, text);
    };
    const of = (id: number): string => this.idOf(id).slice(1);
    if (opcode === SpvOp.String) this.file = first;
    else if (opcode === SpvOp.ExtInstImport) name(first, "glsl");
    else if (opcode === SpvOp.TypeVoid) name(first, "void");
    else if (opcode === SpvOp.TypeBool) name(first, "bool");
    else if (opcode === SpvOp.TypeInt) name(first, `${third ? "i" : "u"}${second}`);
    else if (opcode === SpvOp.TypeFloat) name(first, `f${second}`);
    else if (opcode === SpvOp.TypeVector) name(first, `${of(second)}x${third}`);
    else if (opcode === SpvOp.TypePointer)
      name(first, `${grammar.values.StorageClass?.[second]?.replace("PhysicalStorageBuffer", "Device")}_${of(third)}`);
    else if (opcode === SpvOp.ConstantTrue || opcode === SpvOp.ConstantFalse)
      name(second, String(opcode === SpvOp.ConstantTrue));
    else if (opcode === SpvOp.Constant && fourth === undefined)
      name(second, `${of(first)}_${this.literal(first, third).replace(/\W/g, (sign) => (sign === "-" ? "n" : "_"))}`);
  }

  private idOf(id: number): string {
    return `%${this.names.get(id) ?? (id > this.file ? id - 1 : id)}`;
  }

  private literal(type: number, word: number): string {
    if (this.names.get(type) === "f32") return floatText(word);
    return word < 4096 ? String(word) : `0x${word.toString(16)}`;
  }

  private print(opcode: SpvOp, operands: Uint32Array): string {
    const [name, ...kinds] = (grammar.instructions[opcode] ?? `Op${opcode} number*`).split(" ");
    this.operands = operands;
    this.at = 0;
    const parts = this.readAll(kinds);
    const result = kinds.includes("result")
      ? `${parts.splice(kinds.indexOf("result"), 1)[0].padStart(RESULT_COLUMNS)} = `
      : " ".repeat(RESULT_COLUMNS + 3);
    if (opcode === SpvOp.ExtInst) parts[2] = grammar.glsl[operands[3]] ?? parts[2];
    if (opcode === SpvOp.Constant) {
      const [type, , low, high] = operands;
      const wide = (): string =>
        this.names.get(type) === "f64"
          ? String(new Float64Array(operands.slice(2).buffer)[0])
          : `0x${((BigInt(high) << 32n) | BigInt(low)).toString(16)}`;
      parts[1] = high === undefined ? this.literal(type, low) : wide();
    }
    return result + [name, ...parts].join(" ");
  }

  private readAll(kinds: readonly string[]): string[] {
    const parts: string[] = [];
    for (const kind of kinds) {
      const repeats = kind.endsWith("*");
      for (let isFirst = true; this.at < this.operands.length && (isFirst || repeats); isFirst = false) {
        parts.push(this.read(repeats ? kind.slice(0, -1) : kind));
      }
    }
    return parts;
  }

  private read(kind: string): string {
    if (kind === "string") return this.readString();
    const word = this.operands[this.at++];
    if (kind === "id" || kind === "type" || kind === "result") return this.idOf(word);
    const mask = grammar.masks[kind];
    const bits =
      mask && word !== 0 ? Array.from({ length: 31 }, (_, bit) => word & (1 << bit)).filter(Boolean) : [word];
    const rows = bits.map((value) => ((mask ?? grammar.values[kind])?.[value] ?? String(value)).split(" "));
    return [rows.map(([name]) => name).join("|"), ...this.readAll(rows.flatMap((row) => row.slice(1)))].join(" ");
  }

  private readString(): string {
    const bytes = new Uint8Array(this.operands.slice(this.at).buffer);
    const length = bytes.indexOf(0);
    this.at += (length >> 2) + 1;
    return `"${new TextDecoder().decode(bytes.subarray(0, length))}"`;
  }
}

/** Lists a module that was compiled with `PC_LINES` as it would be without them. */
export function listSpirv(words: Uint32Array): Listing {
  return new Lister().list(words);
}
