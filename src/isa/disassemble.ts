import { wordsFromBytes } from "./code.js";
import { decode } from "./decode.js";
import { encode } from "./encode.js";
import { Instruction } from "./instruction.js";
import { Immediate } from "./opcode.js";
import { isConsoleOnly } from "./opcodes.js";
import { parseInstruction } from "./parse.js";
import { printInstruction, printWords } from "./print.js";
import type { Architecture } from "./processor.js";
import type { Scope } from "./text/expression.js";
import { SyntaxFault } from "./text/scanner.js";
import type { Labels } from "./text/syntax.js";

const INDENT = "    ";
export const NO_SYMBOLS: Scope = { pc: 0, final: true, lookUp: () => undefined };

/**
 * Text that `assemble` and llvm-mc both turn back into the same bytes.
 *
 * What is no instruction becomes data. So does an instruction that llvm-mc would refuse or encode differently, with its
 * text as a comment. Labels are named after their pc, counted from `startPc`.
 */
export function disassemble(bytes: Uint8Array, arch: Architecture, startPc = 0): string {
  const words = wordsFromBytes(bytes);
  const { starts, labels } = findLines(words, arch, startPc);
  const instruction = new Instruction();
  const lines: string[] = [];
  for (const [index, pc] of starts.entries()) {
    if (labels.has(pc)) lines.push(`${labels.get(pc)}:`);
    if (index === starts.length - 1) break;
    const own = words.subarray(pc / 4, starts[index + 1] / 4);
    if (!decode(words, pc, arch, instruction) || instruction.size !== own.byteLength) {
      lines.push(INDENT + printWords(own));
      continue;
    }
    const text = printInstruction(instruction, arch, labels);
    lines.push(INDENT + (survivesAsText(instruction, own, arch) ? text : `${printWords(own)} ; ${text}`));
  }
  const rest = bytes.subarray(words.byteLength);
  if (rest.length > 0) lines.push(`${INDENT}.byte ${rest.join(", ")}`);
  return lines.map((line) => `${line}\n`).join("");
}

/** Where each line starts, and then where the last ends; and the labels, which are all at such places. */
function findLines(words: Int32Array, arch: Architecture, startPc: number): { starts: number[]; labels: Labels } {
  const instruction = new Instruction();
  const starts: number[] = [];
  const targets = new Set<number>();
  for (let pc = 0; pc < words.byteLength; ) {
    starts.push(pc);
    const decoded = decode(words, pc, arch, instruction);
    if (decoded && instruction.opcode.immediate === Immediate.Branch) targets.add(instruction.branchTarget);
    // Data can look like an instruction, which must not swallow a branch's target.
    const end = pc + (decoded ? instruction.size : 4);
    do pc += 4;
    while (pc < end && !targets.has(pc));
  }
  starts.push(words.byteLength);
  const labelled = starts.filter((pc) => targets.has(pc));
  const nameOf = (pc: number): string => `L${(startPc + pc).toString(16).padStart(4, "0")}`;
  return { starts, labels: new Map(labelled.map((pc) => [pc, nameOf(pc)])) };
}

/** The parser keeps to LLVM's rules, so what it turns into the same words, llvm-mc does too. */
function survivesAsText(instruction: Instruction, words: Int32Array, arch: Architecture): boolean {
  if (isConsoleOnly(instruction.opcode)) return false;
  try {
    const again = encode(parseInstruction(printInstruction(instruction, arch), 0, arch, NO_SYMBOLS), arch);
    return again.length === words.length && again.every((word, index) => word === words[index]);
  } catch (fault) {
    if (fault instanceof SyntaxFault) return false;
    throw fault;
  }
}
