import type { Shader } from "../guest/shader.js";
import { type CodeBlock, findControlFlow } from "../isa/controlFlow.js";
import { decode } from "../isa/decode.js";
import { formatPc } from "../isa/errors.js";
import { Instruction } from "../isa/instruction.js";
import { printInstruction } from "../isa/print.js";
import type { SourceFile } from "../spirv/debugLines.js";

export interface ListedInstruction {
  readonly pc: number;
  readonly text: string;
}

/** A shader's reachable instructions, by address. A branch shows its target's pc. */
export function listingOf(shader: Shader): ListedInstruction[] {
  const { blocks } = findControlFlow(shader.code, shader);
  const labels = new Map(blocks.map(({ start }: CodeBlock) => [start, formatPc(start)]));
  const instruction = new Instruction();
  const listing: ListedInstruction[] = [];
  for (const { start, end } of blocks) {
    for (let pc = start; pc < end && decode(shader.code.words, pc, shader, instruction); pc += instruction.size) {
      listing.push({ pc, text: printInstruction(instruction, shader, labels) });
    }
  }
  return listing;
}

/** The listing as a module's source: one instruction a line. */
export function sourceOf(shader: Shader, listing: readonly ListedInstruction[] = listingOf(shader)): SourceFile {
  const lines = new Map(listing.map(({ pc }, index) => [pc, index + 1]));
  return {
    name: `${shader.stage}.s`,
    text: listing.map(({ pc, text }) => `${formatPc(pc)}: ${text}\n`).join(""),
    lineOf: (pc) => lines.get(pc) ?? lines.get(shader.code.entry) ?? 1,
  };
}
