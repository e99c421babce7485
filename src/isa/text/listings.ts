/**
 * Listings that show each instruction's words beside its text, as llvm-objdump, RADV and `llvm-mc -show-encoding` print
 * them. They become assembly line for line, so that errors keep their places.
 */
import { CODE_TOO_LARGE, MAX_CODE_BYTES } from "../code.js";
import { decode } from "../decode.js";
import { NO_SYMBOLS } from "../disassemble.js";
import { encode } from "../encode.js";
import { InputError } from "../errors.js";
import { Instruction } from "../instruction.js";
import { Operand } from "../operand.js";
import { parseInstruction } from "../parse.js";
import { printInstruction, printWords } from "../print.js";
import type { Architecture } from "../processor.js";
import { SyntaxFault } from "./scanner.js";

const OBJDUMP_WORDS = /\/\/ ([\da-f]{8,16}):((?: [\da-f]{8}){1,5})(?: <.*>| ;.*)?$/i;
const RADV_WORDS = /;((?: [\da-f]{8}){1,5})$/i;
const MC_BYTES = /; encoding: \[((?:0x[\da-f]{2},?){4,20})\]$/i;
const REPEAT = /^\(then repeated (\d{1,9}) times?\)$/i;
const CONSTANT_DATA = /^\[\d{6,}\]((?: [\da-f]{8}){1,8})$/i;
const BLOCK_LABEL = /^(BB\d+):$/;
const SYMBOL_LINE = /^(?:[\da-f]{8,16} )?<.*>:$|^\.\.\.$|^Disassembly of section /i;
/** A listing says so somewhere. Without this, `; deadbeef` is just a comment. */
const LISTING_MARK = /\/\/ [\da-f]{12}: [\da-f]{8}|; bf[\da-f]{6}\s*$|; encoding: \[/im;

const S_CODE_END = 0xbf9f_0000;
const MAX_GAP_BYTES = 1 << 20;

interface Row {
  readonly text: string;
  readonly words: readonly number[];
  readonly address?: number;
  /** Whether it is RADV's, whose listing lies in a log among other things. */
  readonly isLogged?: boolean;
}

function hexWords(text: string): number[] {
  return text
    .trim()
    .split(" ")
    .map((word) => Number.parseInt(word, 16) | 0);
}

function rowOf(line: string): Row | undefined {
  const dumped = OBJDUMP_WORDS.exec(line);
  if (dumped) {
    return { text: line.slice(0, dumped.index), words: hexWords(dumped[2]), address: Number.parseInt(dumped[1], 16) };
  }
  const logged = RADV_WORDS.exec(line);
  if (logged) return { text: line.slice(0, logged.index), words: hexWords(logged[1]), isLogged: true };
  const encoded = MC_BYTES.exec(line);
  if (!encoded) return undefined;
  const { buffer, length } = Uint8Array.from(encoded[1].split(","), Number);
  return { text: line.slice(0, encoded.index), words: [...new Int32Array(buffer, 0, length >> 2)] };
}

function rowsOf(lines: readonly string[], fileName: string): (Row | undefined)[] {
  let last: Row | undefined;
  let repeatedBytes = 0;
  return lines.map((line, index) => {
    const times = Number(REPEAT.exec(line.trim())?.[1] ?? 0);
    if (times === 0 || !last) {
      last = rowOf(line.trimEnd());
      return last;
    }
    repeatedBytes += 4 * times * last.words.length;
    if (repeatedBytes > MAX_CODE_BYTES) throw new InputError(`${fileName}:${index + 1}:1: ${CODE_TOO_LARGE}`);
    return { text: "", words: new Array(times).fill(last.words).flat(), isLogged: true };
  });
}

/** The words that a listing shows, which tell its processor before its text can be read. Undefined for other text. */
export function listedWords(text: string): Int32Array | undefined {
  if (!LISTING_MARK.test(text)) return undefined;
  const words = text.split("\n").flatMap((line) => rowOf(line.trimEnd())?.words ?? []);
  return words.length === 0 ? undefined : Int32Array.from(words);
}

function inlineOperandOf(value: number): number | undefined {
  if (value >= 0 && value <= 64) return Operand.Zero + value;
  return value < 0 && value >= -16 ? Operand.MinusOne - 1 - value : undefined;
}

function printed(words: readonly number[], arch: Architecture): string | undefined {
  const instruction = new Instruction();
  if (!decode(Int32Array.from(words), 0, arch, instruction)) return undefined;
  // Older versions of LLVM print a literal that could be an inline constant as if it were one.
  const literal = inlineOperandOf(instruction.literal);
  for (const source of ["src0", "src1", "src2"] as const) {
    if (instruction[source] === Operand.Literal && literal !== undefined) instruction[source] = literal;
  }
  return printInstruction(instruction, arch);
}

/** The words keep bits that the text can't show, so the text counts only where it says something else: it was edited. */
function statementOf({ text, words }: Row, arch: Architecture, labels: ReadonlySet<string>): string {
  if (/:$/.test(text.trim().split(/\s/)[0]) || labels.has(/\bBB\d+\b/.exec(text)?.[0] ?? "")) return text;
  try {
    const own = encode(parseInstruction(text.trimEnd(), 0, arch, NO_SYMBOLS), arch);
    if (printed(own, arch) !== printed(words, arch)) return text;
  } catch (fault) {
    if (!(fault instanceof SyntaxFault)) throw fault;
  }
  return printWords(words);
}

/** RADV leaves out the padding before its constant data, which lies where the first `s_getpc_b64` past the code points. */
function paddingBeforeData(words: Int32Array, arch: Architecture): number {
  const instruction = new Instruction();
  let start = Infinity;
  let afterGetPc = -1;
  for (let pc = 0; pc < words.byteLength; ) {
    const decoded = decode(words, pc, arch, instruction);
    const name = decoded ? instruction.opcode.name : "";
    if (name === "s_add_u32" && afterGetPc >= 0 && instruction.size === 8) {
      const target = afterGetPc + instruction.literal;
      if (target >= words.byteLength) start = Math.min(start, target);
      afterGetPc = -1;
    }
    pc += decoded ? instruction.size : 4;
    if (name === "s_getpc_b64") afterGetPc = pc;
  }
  return start - words.byteLength < MAX_GAP_BYTES ? (start - words.byteLength) >> 2 : 0;
}

/** Other text is returned as it is. A line of the result may hold several statements, with `\0` between them. */
export function listingAsAssembly(text: string, arch: Architecture, fileName: string): string {
  if (!LISTING_MARK.test(text)) return text;
  const all = text.split("\n");
  // Before this heading RADV prints its IR, which looks much like assembly.
  const heading = all.findIndex((line) => line.trim() === "disasm:");
  const lines = all.map((line, index) => (index < heading ? "" : line));
  const rows = rowsOf(lines, fileName);
  const first = rows.findIndex(Boolean);
  const last = rows.findLastIndex(Boolean);
  if (first < 0) return text;
  const isLog = rows[first]?.isLogged && lines.some((line) => /^(disasm:|BB\d+:)\s*$/.test(line));
  const isDump = rows[first]?.address !== undefined;
  const labels = new Set(lines.flatMap((line) => BLOCK_LABEL.exec(line.trim())?.[1] ?? []));
  let nextAddress: number | undefined;
  let isPadded = false;

  const convert = (line: string, index: number): string => {
    const row = rows[index];
    const trimmed = line.trim();
    if (row) {
      // llvm-objdump shortens a run of zeros to "...".
      const gap = lines[index - 1]?.trim() === "..." || SYMBOL_LINE.test(lines[index - 1]?.trim() ?? "");
      const skipped = gap ? (row.address ?? 0) - (nextAddress ?? Infinity) : 0;
      nextAddress = row.address === undefined ? undefined : row.address + 4 * row.words.length;
      return (skipped > 0 && skipped < MAX_GAP_BYTES ? `.zero ${skipped}\0` : "") + statementOf(row, arch, labels);
    }
    const data = CONSTANT_DATA.exec(trimmed);
    if (data) {
      const code = isPadded ? undefined : Int32Array.from(rows.flatMap((other) => other?.words ?? []));
      isPadded = true;
      const padding = code ? `.fill ${paddingBeforeData(code, arch)}, 4, ${S_CODE_END}\0` : "";
      return padding + printWords(hexWords(data[1]));
    }
    if (trimmed === "disasm:" && index > first) {
      throw new InputError(`${fileName}:${index + 1}:1: a second shader starts here; give each a file of its own`);
    }
    if (BLOCK_LABEL.test(trimmed)) return index > last + 1 ? "" : line;
    if (SYMBOL_LINE.test(trimmed)) return "";
    const isOutside = (index < first || index > last) && (isLog || isDump);
    return isOutside && !/^\t(?:[sv]|ds|buffer|global|image)_\w+(?:\s|$)/.test(line) ? "" : line;
  };
  return lines.map(convert).join("\n");
}
