/** Finds the processor and the wave size for which bare code makes sense. */

import { architectureNamed } from "../../guest/architecture.js";
import { type Code, codeFromBytes } from "../../isa/code.js";
import { Encoding } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { isGcn, type WaveSize } from "../../isa/processor.js";
import type { Assumption } from "../contents.js";
import type { Facts, NameHints } from "./facts.js";
import { hasOrbisMarker } from "./orbisFooter.js";
import { eachInstruction, eachRead, eachWrite, type Reading, type RegisterVisitor, readCode } from "./reachableCode.js";

const USUAL_PROCESSORS = ["gfx1030", "gfx1013", "gfx700"];

export function likelyProcessors(hinted: string | undefined, wave: WaveSize | undefined): string[] {
  const names = [...new Set([hinted ?? USUAL_PROCESSORS[0], ...USUAL_PROCESSORS])];
  return names.filter((name) => wave !== 32 || name !== "gfx700");
}

function read(code: Code, arch: string, wave: WaveSize): Reading {
  return readCode(code, architectureNamed(arch, wave));
}

/** The first processor that decodes all reachable code, or else the one that gets furthest. */
function firstThatDecodes(code: Code, names: readonly string[], wave: WaveSize | undefined): Reading {
  let best: Reading | undefined;
  for (const name of names) {
    // Every operand of wave64 code exists in wave32 too.
    const reading = read(code, name, wave ?? (name.startsWith("gfx7") ? 64 : 32));
    if (reading.flow.problems.length === 0) return reading;
    if (!best || reading.flow.instructions > best.flow.instructions) best = reading;
  }
  return best as Reading;
}

/** What last wrote a scalar register. */
const enum Writer {
  Unknown,
  Narrow,
  Wide,
  Mask,
  /** Nothing since a lane mask went to the register below, of which it is the upper half in wave64. */
  AboveMask,
}

/**
 * Positive for wave32, negative for wave64, and zero for code that shows neither. A lane mask has no width in a vector
 * instruction, but the scalar instructions that make and use it have one.
 */
function voteOnWave(reading: Reading): number {
  const writers = new Uint8Array(Operand.Zero + 1);
  let votes = 0;
  let isScalar = false;
  const onExec: RegisterVisitor = (first, count) => {
    if (first === Operand.ExecHi) votes -= 2;
    else if (first === Operand.ExecLo) votes += count === 1 ? 1 : -1;
  };
  const onRead: RegisterVisitor = (first, count, role) => {
    if (first >= Operand.M0) {
      if (role === "value") onExec(first, count, role);
    } else if (role === "mask") {
      if (first & 1 || (writers[first] === Writer.Narrow) !== (writers[first + 1] === Writer.Narrow)) votes++;
      else if (writers[first] === Writer.Wide) votes--;
    } else if (writers[first] === Writer.Mask && isScalar) {
      votes += count === 1 ? 1 : -1;
    } else if (writers[first] === Writer.AboveMask) {
      votes += writers[first - 1] === Writer.Mask && isScalar ? -1 : 1;
    }
  };
  const onWrite: RegisterVisitor = (first, count, role) => {
    if (first >= Operand.M0) {
      if (role === "value") onExec(first, count, role);
    } else if (role === "mask") {
      writers[first] = Writer.Mask;
      if (first & 1) votes += 2;
      else writers[first + 1] = Writer.AboveMask;
    } else {
      writers.fill(count === 1 ? Writer.Narrow : count === 2 ? Writer.Wide : Writer.Unknown, first, first + count);
    }
  };
  eachInstruction(reading, (i) => {
    const { name, encoding, dst } = i.opcode;
    isScalar = encoding <= Encoding.Sopp;
    if (encoding === Encoding.Sop1 && /exec_b(32|64)$/.test(name)) votes += dst === "b32" ? 2 : -2;
    else if (name === "v_mbcnt_hi_u32_b32") votes--;
    eachRead(i, onRead);
    eachWrite(i, onWrite);
  });
  return votes;
}

export function inferArchitecture(
  bytes: Uint8Array,
  { arch, wave }: Pick<Facts, "arch" | "wave">,
  hints: NameHints,
): Reading & { readonly assumed: readonly Assumption[] } {
  const code = codeFromBytes(bytes);
  const hinted = hints.arch ?? (hasOrbisMarker(bytes) ? "gfx700" : undefined);
  const reading = firstThatDecodes(code, arch === undefined ? likelyProcessors(hinted, wave) : [arch], wave);
  const { name } = reading.architecture.processor;
  const assumed: Assumption[] = [];
  if (arch === undefined) {
    const hint = hints.emulator ? `${hints.emulator} names its dumps so` : "the code starts as the PS4's does";
    const decodes = reading.flow.problems.length === 0 ? "the code decodes for it" : "the code decodes furthest for it";
    assumed.push({ key: "arch", value: name, reason: name === hinted ? hint : decodes });
  }
  if (wave !== undefined || isGcn(reading.architecture)) return { ...reading, assumed };
  const votes = voteOnWave(reading);
  const reason = votes === 0 ? "the code shows no lane masks" : "the width of the code's lane masks";
  assumed.push({ key: "wave", value: votes > 0 ? "wave32" : "wave64", reason });
  return { ...(votes > 0 ? reading : read(code, name, 64)), assumed };
}
