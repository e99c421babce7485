/**
 * Shrinks assembly text by editing only the statements whose bytes change, so comments and labels stay.
 *
 * The code is shrunk as bytes. The edited text is then assembled and held against those: a statement that comes out
 * differently, such as a branch by a plain number, is spelt out anew.
 */

import { assembleStatements } from "../isa/assemble.js";
import { wordsFromBytes } from "../isa/code.js";
import { InputError } from "../isa/errors.js";
import { Immediate } from "../isa/opcode.js";
import { printInstruction, printWords } from "../isa/print.js";
import type { Architecture } from "../isa/processor.js";
import type { Assembly, Statement } from "../isa/text/assembly.js";
import { exportedNames, type KernelSettings, statedFunctions, statedKernels } from "../isa/text/compilerOutput.js";
import { isLegal } from "./forms/forms.js";
import { type Entry, Immovable, type Source } from "./program/source.js";
import type { Step } from "./program/step.js";
import { rawSource, type Shrunk } from "./rawCode.js";
import { type Rewrite, type Settings, shrinkSource } from "./shrink.js";

/** A statement that gives bytes, or may. */
interface Line extends Statement {
  readonly size: number;
  readonly written: string;
}

interface Listing {
  readonly bytes: Uint8Array;
  readonly lines: readonly Line[];
  readonly labelled: ReadonlySet<number>;
  readonly assembly: Assembly;
}

interface Edited extends Listing {
  readonly text: string;
}

const BRANCH_TO_LABEL = /^s_c?branch\w*\s+[a-z_.$][\w.$]*$/i;

const POINTER = /^\.quad\s+[a-z_.$][\w.$]*$/i;

function list(text: string, arch: Architecture, fileName: string): Listing {
  const assembly = assembleStatements(text, arch, fileName);
  const rows = text.split("\n");
  const lines = assembly.statements.map((statement, index, all) => ({
    ...statement,
    size: (all[index + 1] ?? assembly).pc - statement.pc,
    written: rows[statement.line].slice(statement.start, statement.end),
  }));
  const labels = Array.from(text.matchAll(/^[ \t]*([\w.$]+):/gm), ([, name]) => assembly.labelAt(name));
  return {
    bytes: assembly.bytes(),
    lines: lines.filter(({ size, alignment }) => size > 0 || alignment > 0),
    labelled: new Set(labels.filter((pc) => pc !== undefined)),
    assembly,
  };
}

function isCompiled(text: string): boolean {
  return statedKernels(text).size > 0;
}

/** How many SGPRs a GCN kernel's waves get, or fewer. One that reserves VCC has room for it, whatever it names. */
function sgprsOf(settings: KernelSettings): number {
  if ((settings.get("reserve_vcc") ?? 1) === 1 || (settings.get("reserve_flat_scratch") ?? 1) === 1) return Infinity;
  return 8 * Math.ceil((settings.get("next_free_sgpr") || 0) / 8);
}

/** Where the text says that control comes in, whether or not its own code leads there too. */
function statedEntries(text: string, assembly: Assembly, starts: ReadonlySet<number>): Entry[] {
  const kernels = statedKernels(text, assembly.symbolNamed);
  return [...new Set([...kernels.keys(), ...statedFunctions(text), ...exportedNames(text)])].flatMap((name) => {
    const pc = assembly.labelAt(name);
    const settings = kernels.get(name);
    return pc !== undefined && starts.has(pc) ? [{ pc, sgprs: settings && sgprsOf(settings) }] : [];
  });
}

function sourceOf(text: string, { bytes, lines, labelled, assembly }: Listing, arch: Architecture): Source {
  const raw = rawSource(bytes, arch);
  const compiled = isCompiled(text);
  const instructions = lines.filter(({ isInstruction }) => isInstruction);
  const starts = new Set(instructions.map(({ pc }) => pc));
  const symbolic = instructions
    .filter(({ symbolic }) => symbolic)
    .map(({ pc }) => [pc, "it rests on a label"] as const);
  const pointers = compiled ? lines.filter(({ written }) => POINTER.test(written)) : [];
  const view = new DataView(bytes.buffer);
  return {
    ...raw,
    entries: [...(compiled ? [] : raw.entries), ...statedEntries(text, assembly, starts)],
    addressTaken: pointers.map(({ pc }) => view.getUint32(pc, true)).filter((pc) => starts.has(pc)),
    // A disassembler shows data as instructions too, so only a label vouches for one.
    spareEntries: [...starts].filter((pc) => labelled.has(pc)),
    holdsCode: (pc) => starts.has(pc) && (labelled.has(pc) || undefined),
    paddings: lines.flatMap(({ pc, size, alignment, written }) =>
      alignment > 4 ? [{ start: pc, end: pc + size, alignment, hasOwnFill: written.includes(",") }] : [],
    ),
    frozen: new Map([...symbolic, ...(raw.frozen ?? [])]),
    compiled,
  };
}

/** The operands of an instruction's text, if they can be told apart without parsing them. */
function operandsOf(text: string): string[] {
  return text.replace(/^\S+\s*/, "").split(/\s*,\s*(?![^[(]*[\])])/);
}

/** The new instruction, with its author's spelling of the operands that it still has, such as a symbol for a constant. */
function respell(step: Step, written: string, arch: Architecture): string {
  const [printed, authored] = [printInstruction(step.original, arch), written].map(operandsOf);
  const text = printInstruction(step.instruction, arch);
  if (printed.length !== authored.length) return text;
  const operands = operandsOf(text).map((operand) => authored[printed.indexOf(operand)] ?? operand);
  return `${text.split(" ")[0]} ${operands.join(", ")}`.trimEnd();
}

function spellData(bytes: Uint8Array): string {
  return bytes.length % 4 === 0 ? printWords(wordsFromBytes(bytes)) : `.byte ${bytes.join(", ")}`;
}

/** What the statements that change become. A statement of several instructions is one that was written as data. */
class TextEdit {
  private readonly rows: string[];
  private readonly steps: ReadonlyMap<number, Step>;
  private readonly byRow: ReadonlyMap<number, Line>;
  private readonly replacements = new Map<Line, string>();

  constructor(
    text: string,
    private readonly lines: readonly Line[],
    private readonly rewrite: Rewrite,
    private readonly compiled: boolean,
  ) {
    const { arch, steps } = rewrite.program;
    this.rows = text.split("\n");
    this.steps = new Map(steps.map((step) => [step.pc, step]));
    this.byRow = new Map(lines.map((line) => [line.line, line]));
    for (const line of lines) {
      const step = this.steps.get(line.pc);
      if (line.alignment > 0) continue;
      if (!line.isInstruction || !step) {
        if (this.expected(line).length !== line.size) this.spellOut(line);
      } else if (step.dropped) {
        this.replacements.set(line, "");
      } else if (step.instruction !== step.original) {
        this.replacements.set(line, respell(step, line.written, arch));
      }
    }
  }

  /** The statements that didn't assemble to what they should. A label in a branch or a pointer is right anywhere. */
  wrongIn({ bytes }: Listing): Line[] {
    return this.lines.filter((line) => {
      const followsLabel = BRANCH_TO_LABEL.test(line.written) || (this.compiled && POINTER.test(line.written));
      if (line.alignment > 0 || (line.symbolic && followsLabel)) return false;
      const start = this.rewrite.layout.moved(line.pc);
      return this.expected(line).some((byte, i) => byte !== bytes[start + i]);
    });
  }

  correct(line: Line): void {
    const { inCode, inData } = this.rewrite.program.references;
    const step = this.steps.get(line.pc);
    const isDistance = step
      ? inCode.has(step) || step.instruction.opcode.immediate === Immediate.Branch
      : inData.has(line.pc);
    // A linker lays a compiler's sections out in its own way, so there no number can stand for a label.
    if (line.symbolic && (!isDistance || this.compiled)) {
      throw new Immovable(line.pc, "its value rests on where the code lies, and can't be corrected");
    }
    this.spellOut(line);
  }

  /** Gives up the author's spelling of the instructions that changed. */
  spellOutChanged(): void {
    for (const [line, text] of this.replacements) if (text !== "") this.spellOut(line);
  }

  text(): string {
    return this.rows.flatMap((row, index) => this.edited(row, this.byRow.get(index)) ?? []).join("\n");
  }

  /** Undefined if nothing is left of the row. */
  private edited(row: string, line: Line | undefined): string | undefined {
    if (!line) return row;
    const [before, after] = [row.slice(0, line.start), row.slice(line.end)];
    const statement = this.replacements.get(line) ?? line.written;
    if (statement === "") {
      const rest = after.replace(/^[ \t]*/, "");
      return rest.trim() ? before + rest : before.trim() ? before.trimEnd() + rest : undefined;
    }
    const step = line.isInstruction ? this.steps.get(line.pc) : undefined;
    if (!step || !this.rewrite.layout.spaced.has(step)) return before + statement + after;
    // The row may end inside a comment, so the s_nop takes that along.
    return `${before}${statement}${after.endsWith("\r") ? "\r" : ""}\n${before.replace(/\S/g, " ")}s_nop 0${after}`;
  }

  private expected({ pc, size, isInstruction }: Line): Uint8Array {
    const { layout, bytes } = this.rewrite;
    const step = isInstruction ? this.steps.get(pc) : undefined;
    const start = layout.moved(pc);
    return bytes.subarray(start, step ? start + step.size : layout.endOf(pc + size));
  }

  private spellOut(line: Line): void {
    const { layout, program } = this.rewrite;
    const step = this.steps.get(line.pc);
    const expected = this.expected(line);
    const instruction = step && step.size === expected.length && step.size > 0 ? layout.finished(step) : undefined;
    if (instruction && isLegal(instruction, program.arch)) {
      this.replacements.set(line, printInstruction(instruction, program.arch));
    } else {
      this.replacements.set(line, expected.length === 0 ? "" : spellData(expected));
    }
  }
}

function editText(text: string, lines: readonly Line[], rewrite: Rewrite, fileName: string): Edited {
  const { arch } = rewrite.program;
  const edit = new TextEdit(text, lines, rewrite, isCompiled(text));
  const attempt = (): Listing | undefined => {
    try {
      const result = list(edit.text(), arch, fileName);
      return result.bytes.length === rewrite.layout.moved(rewrite.bytes.length) ? result : undefined;
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  };
  let result = attempt();
  if (!result) {
    edit.spellOutChanged();
    result = attempt();
  }
  const wrong = result ? edit.wrongIn(result) : [];
  for (const line of wrong) edit.correct(line);
  if (wrong.length > 0) result = attempt();
  if (result && edit.wrongIn(result).length === 0) return { ...result, text: edit.text() };
  throw new Immovable(0, "the text wouldn't assemble to the shrunk code");
}

export function shrinkText(text: string, arch: Architecture, settings: Settings, fileName = "<text>"): Shrunk<string> {
  const listing = list(text, arch, fileName);
  const write = (rewrite: Rewrite): Edited => editText(text, listing.lines, rewrite, fileName);
  const {
    output: result = { ...listing, text },
    warnings,
    remarks,
  } = shrinkSource(sourceOf(text, listing, arch), settings, write);
  const numbers = new Map(listing.lines.map(({ pc, line }) => [pc, line + 1]));
  return {
    output: result.text,
    bytesBefore: listing.bytes.length,
    bytesAfter: result.bytes.length,
    warnings,
    explanation: remarks.map((remark) => ({ ...remark, line: numbers.get(remark.pc) })),
  };
}
