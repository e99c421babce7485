import { describe, expect, test } from "vitest";
import { assemble } from "../../src/isa/assemble.js";
import { disassemble } from "../../src/isa/disassemble.js";
import { InputError } from "../../src/isa/errors.js";
import { Form } from "../../src/isa/instruction.js";
import { Encoding } from "../../src/isa/opcode.js";
import { allOpcodes, instructionSetOf, isConsoleOnly, type Placement } from "../../src/isa/opcodes.js";
import { printInstruction } from "../../src/isa/print.js";
import { type Architecture, isGcn, processorNamed, type WaveSize } from "../../src/isa/processor.js";
import { formsOf } from "../../src/isa/text/forms.js";
import { hex, llvmAssemble, llvmAssembleProgram, llvmDisassemble } from "./llvm.js";
import { Random, sample } from "./samples.js";

interface Case {
  text: string;
  bytes: string;
}

function architecture(name: string, wave: WaveSize): Architecture {
  return { processor: processorNamed(name), wave };
}

function placementsOf(arch: Architecture) {
  return instructionSetOf(arch.processor).placements.filter(({ opcode }) => !isConsoleOnly(opcode));
}

function attempt(text: string, arch: Architecture): { bytes?: string; error?: string } {
  try {
    return { bytes: hex(assemble(text, arch)) };
  } catch (error) {
    if (error instanceof InputError) return { error: error.message };
    throw error;
  }
}

function randomCase(placement: Placement, form: Form, arch: Architecture, random: Random, wildness: number): Case[] {
  const found = sample(placement, form, arch, random, wildness);
  return found ? [{ text: printInstruction(found.instruction, arch), bytes: hex(found.bytes) }] : [];
}

function validCase(placement: Placement, form: Form, arch: Architecture, random: Random): Case {
  for (let tries = 0; tries < 500; tries++) {
    const [found] = randomCase(placement, form, arch, random, tries < 20 ? 0 : 0.1);
    if (found && attempt(found.text, arch).bytes === found.bytes) return found;
  }
  throw new Error(`no text of ${placement.name} in form ${form} assembles back to its bytes`);
}

/** Where LLVM's disassembly differs from ours although it assembles back to the same bytes. */
function misprinted(cases: Case[], arch: Architecture): string[] {
  // LLVM has no disassembler for gfx7.
  if (isGcn(arch)) return [];
  const theirs = llvmDisassemble(
    cases.map(({ bytes }) => bytes),
    arch,
  );
  const differing = cases.map((ours, i) => ({ ...ours, theirs: theirs[i] ?? "" })).filter((c) => c.theirs !== c.text);
  const again = llvmAssemble(
    differing.map(({ theirs }) => (theirs.includes("/*") ? "" : theirs)),
    arch,
  );
  return differing.filter(({ bytes }, i) => again[i] === bytes).map(({ text, theirs }) => `${text} is ${theirs}`);
}

/** What llvm-mc lets through though it makes no sense, and we refuse. */
const STRICTER = /multisampled image|atomic's dmask|can't be exec:/;

function misassembled(texts: string[], arch: Architecture): string[] {
  const theirs = llvmAssemble(texts, arch);
  return texts.flatMap((text, i) => {
    const { bytes, error = "" } = attempt(text, arch);
    return bytes === theirs[i] || STRICTER.test(error) ? [] : `${text}: ours ${bytes ?? error}, LLVM's ${theirs[i]}`;
  });
}

describe.each([
  ["gfx1013", 32],
  ["gfx1030", 64],
  ["gfx700", 64],
] as const)("%s in wave%i", (name, wave) => {
  const arch = architecture(name, wave);

  test("every row in each of its forms has LLVM's bytes and LLVM's text", () => {
    const random = new Random(1);
    const cases = placementsOf(arch).flatMap((row) =>
      formsOf(row, arch).map((form) => validCase(row, form, arch, random)),
    );
    const theirs = llvmAssemble(
      cases.map(({ text }) => text),
      arch,
    );
    expect(cases.filter(({ bytes }, i) => theirs[i] !== bytes)).toEqual([]);
    expect(misprinted(cases, arch)).toEqual([]);
  });

  test("random operands and modifiers are taken, refused and printed as by LLVM", () => {
    const random = new Random(2);
    const cases = placementsOf(arch).flatMap((row) => {
      const isShort = row.encoding >= Encoding.Vop2 && row.encoding <= Encoding.Vopc && !isGcn(arch);
      const forms = isShort ? [Form.Native, Form.E64, Form.Sdwa, Form.Dpp16, Form.Dpp8] : formsOf(row, arch);
      const levels = row.encoding === Encoding.Vopc ? [0.2] : [0.1, 0.2, 0.4];
      return forms.flatMap((form) => levels.flatMap((wildness) => randomCase(row, form, arch, random, wildness)));
    });
    const texts = cases.map(({ text }) => text);
    const valid = texts.filter((text) => attempt(text, arch).bytes);
    expect(valid.length).toBeGreaterThan(cases.length / 4);
    expect(valid.length).toBeLessThan(cases.length);
    const withoutSuffix = valid
      .filter((text) => /_(e32|e64|sdwa|dpp) /.test(text))
      .map((text) => text.replace(/_[a-z\d]+ /, " "));
    expect(misassembled([...texts, ...withoutSuffix], arch)).toEqual([]);
    expect(misprinted(cases, arch)).toEqual([]);
  });

  test("the disassembly of random bytes assembles back to them, with both assemblers", () => {
    const random = new Random(3);
    const words = Int32Array.from({ length: 5000 }, () => random.word() & (random.word() | 0xffc00000));
    const bytes = new Uint8Array(words.buffer, 0, words.byteLength - 1);
    const text = disassemble(bytes, arch);
    expect(text.match(/^ +[sv]_/gm)?.length).toBeGreaterThan(1000);
    expect(hex(assemble(text, arch))).toBe(hex(bytes));
    expect(llvmAssembleProgram(text, arch)).toBe(hex(bytes));
  });
});

test.each(["gfx1010", "gfx1011", "gfx1012", "gfx1036"])(
  "%s has the optional instructions that LLVM gives it",
  (name) => {
    const arch = architecture(name, 32);
    const [older, newer] = [architecture("gfx1013", 32), architecture("gfx1030", 32)];
    const sets = [older, newer, architecture("gfx1010", 32)].map(({ processor }) => instructionSetOf(processor));
    const optional = allOpcodes().filter(
      (opcode) => !isConsoleOnly(opcode) && new Set(sets.map((set) => set.has(opcode))).size > 1,
    );
    const random = new Random(4);
    const texts = optional.map((opcode) => {
      const owner = sets[0].has(opcode) ? older : newer;
      return validCase(instructionSetOf(owner.processor).placementOf(opcode), Form.Native, owner, random).text;
    });
    expect(texts.length).toBeGreaterThan(100);
    // LLVM takes v_mac_legacy_f32 and its like as old names for the instructions that replaced them.
    expect(
      misassembled(
        texts.filter((text) => !text.includes("legacy")),
        arch,
      ),
    ).toEqual([]);
  },
);
