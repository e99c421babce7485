/** Closes the code up, and corrects every distance that it holds. */

import { encode } from "../isa/encode.js";
import type { Instruction } from "../isa/instruction.js";
import { Encoding, Immediate } from "../isa/opcode.js";
import { Operand } from "../isa/operand.js";
import type { Architecture } from "../isa/processor.js";
import { isScalarAlu } from "./effects.js";
import { bitsOf, inlineOf } from "./forms/constants.js";
import { isLegal } from "./forms/forms.js";
import { changed, SOURCES } from "./forms/variants.js";
import { subtracts } from "./program/addresses.js";
import { S_NOP } from "./program/padding.js";
import type { Program } from "./program/readProgram.js";
import type { Distance } from "./program/references.js";
import { contains, Immovable, type Padding, type Range, type Source } from "./program/source.js";
import type { Step } from "./program/step.js";

/** RDNA 1 takes a branch of this many words wrongly. */
const FAULTY_OFFSET = 0x3f;

/** A range of the old code, and where it starts in the new. Without a step or padding it is data. */
interface Piece extends Range {
  readonly step?: Step;
  readonly padding?: Padding;
  to: number;
}

function piecesOf(section: Range, { steps, paddings }: Program, pinsTail: boolean): Piece[] {
  const own: Piece[] = [
    ...paddings.map((padding) => ({ start: padding.start, end: padding.end, padding, to: 0 })),
    ...steps.slice(0, -1).map((step) => ({ start: step.pc, end: step.end, step, to: 0 })),
  ].filter(({ start, end }) => start >= section.start && end <= section.end);
  own.sort((a, b) => a.start - b.start || a.end - b.end);
  const tail = own.at(-1)?.end ?? section.start;
  if (pinsTail) own.push({ start: tail, end: tail, padding: { start: tail, end: tail, alignment: tail }, to: 0 });

  const pieces: Piece[] = [];
  let pc = section.start;
  for (const piece of own) {
    if (piece.start > pc) pieces.push({ start: pc, end: piece.start, to: 0 });
    pieces.push(piece);
    pc = piece.end;
  }
  // The last piece is always data, if only an empty one, so the section's end has a place too.
  return [...pieces, { start: pc, end: section.end, to: 0 }];
}

export class Layout {
  /** The branches that get an `s_nop` after them. */
  readonly spaced = new Set<Step>();
  private readonly sections: Piece[][];

  constructor(
    private readonly source: Source,
    private readonly program: Program,
  ) {
    this.sections = source.sections.map((section) => piecesOf(section, program, source.pinsTail ?? false));
    do this.place();
    while (source.arch.processor.family === "gfx10.1" && this.spaceFaultyBranches());
  }

  /** Where the byte at `pc` is now. For a dropped instruction, that is where the next one is. */
  moved(pc: number): number {
    const piece = this.pieceAt(pc);
    if (!piece) return pc;
    return piece.step || piece.padding ? piece.to : piece.to + pc - piece.start;
  }

  /** Where that which ended at `pc` ends now. Padding may lie between this and `moved(pc)`. */
  endOf(pc: number): number {
    const step = this.pieceAt(pc - 1)?.step;
    return this.moved(pc - 1) + (step ? this.room(step) : 1);
  }

  /** What the step finally is, with its distance corrected. */
  finished(step: Step): Instruction {
    const { instruction } = step;
    if (instruction.opcode.immediate === Immediate.Branch) {
      const offset = this.offsetOf(step);
      if (offset !== (offset << 16) >> 16) throw new Immovable(step.pc, "padding would put its target out of reach");
      return changed(instruction, { immediate: offset & 0xffff });
    }
    const distance = this.program.references.inCode.get(step);
    const change = distance ? this.changeOf(distance) : 0;
    return change === 0 ? instruction : withDistanceChanged(step, change, this.source.arch);
  }

  /** The source's bytes with each section closed up. What a section leaves free is filled with `s_nop`. */
  bytes(): Uint8Array {
    const { arch, bytes } = this.source;
    const result = new Uint8Array(bytes);
    const view = new DataView(result.buffer);
    const fill = (start: number, end: number): void => {
      result.fill(0, start, end);
      for (let pc = (start + 3) & ~3; pc + 4 <= end; pc += 4) view.setInt32(pc, S_NOP, true);
    };
    for (const pieces of this.sections) {
      fill(pieces[0].start, pieces[pieces.length - 1].end);
      for (const { start, end, to, step, padding } of pieces) {
        if (step && !step.dropped) {
          const instruction = this.finished(step);
          // Encoding again would lose the bits that the hardware ignores.
          if (instruction === step.original) result.set(bytes.subarray(start, end), to);
          else for (const [i, word] of encode(instruction, arch).entries()) view.setInt32(to + 4 * i, word, true);
        } else if (!step && !padding) {
          result.set(bytes.subarray(start, end), to);
        }
      }
    }
    for (const [place, { from, to }] of this.program.references.inData) {
      view.setInt32(this.moved(place), this.pointedAt(to) - this.pointedAt(from), true);
    }
    return result;
  }

  /** What an address in a register is now. That from `s_getpc_b64` lies before any padding that follows it. */
  private pointedAt(pc: number): number {
    const before = this.pieceAt(pc - 1)?.step;
    return before?.end === pc && before.instruction.opcode.name === "s_getpc_b64" ? this.endOf(pc) : this.moved(pc);
  }

  private pieceAt(pc: number): Piece | undefined {
    const { sections } = this.source;
    const inside = sections.findIndex((section) => contains(section, pc));
    const pieces = this.sections[inside >= 0 ? inside : sections.findIndex(({ end }) => end === pc)];
    if (!pieces) return undefined;
    let low = 0;
    for (let high = pieces.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if (pieces[middle].start <= pc) low = middle;
      else high = middle - 1;
    }
    return pieces[low];
  }

  private room(step: Step): number {
    return step.size + (this.spaced.has(step) ? 4 : 0);
  }

  private place(): void {
    for (const pieces of this.sections) {
      let pc = pieces[0].start;
      for (const piece of pieces) {
        const { start, end, step, padding } = piece;
        piece.to = pc;
        if (step) pc += this.room(step);
        else if (padding) pc = Math.ceil(pc / padding.alignment) * padding.alignment;
        else pc += end - start;
      }
    }
  }

  private offsetOf({ pc, original }: Step): number {
    return (this.moved(original.branchTarget) - this.moved(pc) - 4) / 4;
  }

  private changeOf({ from, to }: Distance): number {
    return this.pointedAt(to) - this.pointedAt(from) - (to - from);
  }

  /** Tells whether it had to. An `s_nop` also lengthens the branches around it, so those wait for the next look. */
  private spaceFaultyBranches(): boolean {
    let spacedAt = Number.POSITIVE_INFINITY;
    for (const step of this.program.steps.slice().reverse()) {
      const { opcode, immediate, branchTarget } = step.original;
      if (opcode.immediate !== Immediate.Branch || immediate === FAULTY_OFFSET || branchTarget > spacedAt) continue;
      if (this.offsetOf(step) !== FAULTY_OFFSET) continue;
      if (this.spaced.has(step))
        throw new Immovable(step.pc, "padding would give it the offset that RDNA 1 takes wrongly");
      this.spaced.add(step);
      spacedAt = step.pc;
    }
    return spacedAt !== Number.POSITIVE_INFINITY;
  }
}

function withDistanceChanged({ instruction, pc, size }: Step, change: number, arch: Architecture): Instruction {
  const { opcode, immediate, literal, offset } = instruction;
  const n = bitsOf(instruction, 0) === undefined ? 1 : 0;
  const added = subtracts(instruction) ? -change : change;
  let result: Instruction | undefined;
  if (!isScalarAlu(opcode)) {
    result = changed(instruction, { offset: offset + change });
  } else if (opcode.encoding === Encoding.Sopk) {
    const value = ((immediate << 16) >> 16) + change;
    if (value === (value << 16) >> 16) result = changed(instruction, { immediate: value & 0xffff });
  } else if (instruction[SOURCES[n]] === Operand.Literal) {
    return changed(instruction, { literal: (literal + added) | 0 });
  } else {
    const operand = inlineOf((bitsOf(instruction, n) as number) + added, "b32", arch);
    if (operand !== undefined) result = changed(instruction, { [SOURCES[n]]: operand });
  }
  if (result && isLegal(result, arch) && 4 * encode(result, arch).length === size) return result;
  throw new Immovable(pc, "the new distance wouldn't fit its encoding");
}
