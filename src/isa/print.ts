import { decode } from "./decode.js";
import { Form, Instruction } from "./instruction.js";
import { instructionSetOf } from "./opcodes.js";
import type { Architecture } from "./processor.js";
import { isPrintedBriefly, suffixOf, syntaxOf } from "./text/forms.js";
import type { Labels } from "./text/syntax.js";

/** The instruction in LLVM's syntax. A branch shows the label of its target if it has one, and else its raw offset. */
export function printInstruction(instruction: Instruction, arch: Architecture, labels?: Labels): string {
  const { opcode, form } = instruction;
  const placement = instructionSetOf(arch.processor).placementOf(opcode);
  const { operands, modifiers } = syntaxOf(placement, form, arch, isPrintedBriefly(instruction, placement));
  const bare = operands.length === 0 && form !== Form.E64 && form !== Form.Sdwa;
  return [
    placement.name + (bare ? "" : suffixOf(placement, form, arch)),
    operands.map((slot) => slot.print(instruction, labels)).join(", "),
    ...modifiers.map((modifier) => modifier.print(instruction)),
  ]
    .filter(Boolean)
    .join(" ");
}

export function printWords(words: Iterable<number>): string {
  return `.long ${Array.from(words, (word) => `0x${(word >>> 0).toString(16).padStart(8, "0")}`).join(", ")}`;
}

/** What stands at `pc`, for a message: the instruction, or the word that is none. */
export function describeAt(words: Int32Array, pc: number, arch: Architecture): string {
  const instruction = new Instruction();
  if (decode(words, pc, arch, instruction)) return printInstruction(instruction, arch);
  return pc >= 0 && pc < words.length * 4 ? printWords([words[pc >> 2]]) : "(outside the code)";
}
