/** The stage and the registers of a bare shader, as far as its code shows them. */

import {
  DEFAULT_RSRC1,
  LDS_GRANULE,
  MAX_LDS_BYTES,
  MAX_USER_SGPRS,
  MAX_WORKGROUP_THREADS,
  threadCount,
} from "../../guest/computeRegisters.js";
import type { Size3, Stage } from "../../guest/shader.js";
import { MAX_TARGETS } from "../../guest/stages.js";
import { InputError } from "../../isa/errors.js";
import { Operand } from "../../isa/operand.js";
import type { Assumption, Dump, Overrides } from "../contents.js";
import { count } from "../messages.js";
import type { Survey } from "./survey.js";

export const enum ExportTarget {
  Null = 9,
  FirstPosition = 12,
  Primitive = 20,
  FirstParameter = 32,
}

export const NGG_SYSTEM_SGPRS = 8;
const MAX_STAGE_SGPRS = 32;
/** All that the PS4 has. */
const FETCH_SGPRS = 16;
const FLAT_ATTRIBUTE = 1 << 10;
const HALF_ATTRIBUTE = 1 << 19;

/** Bits of `SPI_PS_INPUT_ENA`, in the order in which shaders most often have them. */
const WEIGHT_BITS = [1, 2, 5, 0, 6, 4];
const FIRST_POSITION_BIT = 8;
const FACING_BIT = 12;
const INPUT_NAMES = [
  ...["sample", "centre", "centroid", "pull", "linear sample", "linear centre", "linear centroid"].map(
    (at) => `${at} weights`,
  ),
  ...["stipple", "x", "y", "z", "w", "facing", "ancillary", "coverage", "fixed position"],
];

type Known = Pick<Overrides, "workgroupSize" | "userDataWords" | "ldsBytes" | "varyings" | "fetch"> &
  Pick<Dump, "registers">;
export type Launch = Pick<Dump, "userDataWords" | "registers" | "workgroupSize" | "targets" | "assumed">;

export function stageShown({ exports, interpolates }: Survey): { stage: Stage; reason: string } {
  const targets = [...exports.keys()];
  if (targets.some((target) => target > ExportTarget.Null)) return { stage: "vertex", reason: "it exports vertices" };
  if (targets.length > 0 || interpolates) return { stage: "pixel", reason: "it exports pixels" };
  return { stage: "compute", reason: "it exports nothing" };
}

function userData(words: number, reason: string): Assumption {
  return { key: "userDataWords", value: count(words, "user SGPR"), reason };
}

function floatMode(register: string, { registers }: Known): Assumption[] {
  const value = `${register} with f32 denormals flushed and IEEE off`;
  return registers[register] === undefined ? [{ key: "registers", value, reason: "as in most games" }] : [];
}

function workgroupSizeShown(survey: Survey): { size: Size3; reason: string } {
  const vgprs = survey.entryReads("vgprs");
  const usual = vgprs.includes(2) ? [4, 4, 4] : vgprs.includes(1) ? [8, 8, 1] : [64, 1, 1];
  const isShown = survey.axes.some(Boolean);
  const [x, y, z] = usual.map((size, axis) => survey.axes[axis]?.size ?? (!isShown || vgprs.includes(axis) ? size : 1));
  if (isShown && threadCount([x, y, z]) <= MAX_WORKGROUP_THREADS) {
    return { size: [x, y, z], reason: "the code multiplies the workgroup's id by it" };
  }
  return { size: [usual[0], usual[1], usual[2]], reason: "a usual size; the code doesn't show it" };
}

/** The workgroup's ids follow the user data. Unless the code shows them, they are the last SGPRs that are no address. */
function firstWorkgroupId(survey: Survey): { sgpr: number; reason: string } {
  const axis = survey.axes.findIndex(Boolean);
  const shown = survey.axes[axis];
  if (shown) return { sgpr: Math.max(0, shown.sgpr - axis), reason: `s${shown.sgpr} is used as a workgroup id` };
  const read = survey.entryReads("sgprs").filter((sgpr) => sgpr !== survey.workgroupInfo);
  const last = read.at(-1) ?? -1;
  const isId = (sgpr: number): boolean => read.includes(sgpr) && !survey.addresses.has(sgpr);
  if (!isId(last)) return { sgpr: last + 1, reason: "the code reads no SGPR past its addresses" };
  const sgpr = last - (!isId(last - 1) ? 0 : isId(last - 2) ? 2 : 1);
  return { sgpr, reason: `s${sgpr} is taken for the first workgroup id, as only other numbers follow it` };
}

function withField(word: number, high: number, low: number, value: number): number {
  const mask = ((1 << (high - low + 1)) - 1) << low;
  return ((word & ~mask) | ((value << low) & mask)) >>> 0;
}

/** A header's registers, with the user SGPRs and the LDS that the user has given in place of its own. */
export function withSizes(given: Known["registers"] = {}, { userDataWords, ldsBytes }: Overrides): Known["registers"] {
  const registers = { ...given };
  for (const [name, stated] of Object.entries(given)) {
    if (!name.includes("_RSRC2") || stated === undefined) continue;
    const isCompute = name === "COMPUTE_PGM_RSRC2";
    let word = stated;
    if (userDataWords !== undefined) word = withField(word, 5, 1, userDataWords);
    if (userDataWords !== undefined && !isCompute) word = withField(word, 27, 27, userDataWords >> 5);
    if (ldsBytes !== undefined && isCompute) word = withField(word, 23, 15, Math.ceil(ldsBytes / LDS_GRANULE));
    registers[name] = word;
  }
  return registers;
}

function computeLaunch(survey: Survey, known: Known): Launch {
  const assumed: Assumption[] = [];
  const { size, reason } = workgroupSizeShown(survey);
  if (!known.workgroupSize) assumed.push({ key: "workgroupSize", value: `workgroups of ${size.join(" × ")}`, reason });
  const id = firstWorkgroupId(survey);
  const userDataWords = known.userDataWords ?? Math.min(id.sgpr, MAX_USER_SGPRS);
  if (userDataWords > MAX_USER_SGPRS) {
    throw new InputError(`a compute shader has at most ${MAX_USER_SGPRS} user SGPRs, not ${userDataWords}`);
  }
  const registers = { ...known.registers };
  if (registers.COMPUTE_PGM_RSRC2 === undefined) {
    if (known.userDataWords === undefined) assumed.push(userData(userDataWords, id.reason));
    const ids = (survey.workgroupInfo ?? Infinity) - userDataWords;
    const system = ids >= 0 && ids <= 3 ? ((1 << ids) - 1) | 0b1000 : 0b111;
    const lds = Math.ceil((known.ldsBytes ?? (survey.usesLds ? MAX_LDS_BYTES : 0)) / LDS_GRANULE);
    registers.COMPUTE_PGM_RSRC2 = 1 | (userDataWords << 1) | (system << 7) | (2 << 11) | (lds << 15);
    if (known.ldsBytes === undefined && survey.usesLds) {
      assumed.push({ key: "ldsBytes", value: "64 KiB of LDS", reason: "the code doesn't show how much it needs" });
    }
  }
  assumed.push(...floatMode("COMPUTE_PGM_RSRC1", known));
  return { userDataWords, registers, workgroupSize: known.workgroupSize ?? size, targets: 0, assumed };
}

function vertexLaunch(survey: Survey, known: Known): Launch {
  const registers = { ...known.registers };
  const hasNggRegister = (registers.SPI_SHADER_PGM_RSRC1_GS ?? registers.SPI_SHADER_PGM_RSRC2_GS) !== undefined;
  const isNgg = hasNggRegister || survey.exports.has(ExportTarget.Primitive);
  const suffix = isNgg ? "GS" : "VS";
  if (isNgg) registers.SPI_SHADER_PGM_RSRC1_GS ??= DEFAULT_RSRC1;
  const read = (survey.entryReads("sgprs").at(-1) ?? -1) + 1 - (isNgg ? NGG_SYSTEM_SGPRS : 0);
  const userDataWords = known.userDataWords ?? Math.max(known.fetch ? FETCH_SGPRS : 0, Math.min(read, MAX_STAGE_SGPRS));
  const assumed: Assumption[] = [];
  if ((known.userDataWords ?? registers[`SPI_SHADER_PGM_RSRC2_${suffix}`]) === undefined) {
    const reason = `the code reads that many${isNgg ? " from s8, as it is an NGG shader" : ""}`;
    assumed.push(
      userData(userDataWords, userDataWords > read && known.fetch ? "its fetch shader may read them" : reason),
    );
  }
  assumed.push(...floatMode(`SPI_SHADER_PGM_RSRC1_${suffix}`, known));
  if (survey.exports.has(ExportTarget.FirstPosition + 1) && registers.PA_CL_VS_OUT_CNTL === undefined) {
    const value = "PA_CL_VS_OUT_CNTL with no point size and no clip distances";
    assumed.push({ key: "registers", value, reason: "the code doesn't show what its pos1 export holds" });
  }
  if (!known.varyings && [...survey.exports.keys()].some((target) => target >= ExportTarget.FirstParameter)) {
    assumed.push({
      key: "varyings",
      value: "each param at the location of its number",
      reason: "no pixel shader is given",
    });
  }
  return { userDataWords, registers, workgroupSize: [1, 1, 1], targets: 0, assumed };
}

/** Pairs of weights come first. What is read after them is the position, but for a last value that is only tested. */
function pixelInputsShown(survey: Survey): number {
  const weights = [...survey.weights].map((register) => register - Operand.FirstVgpr);
  const pairs = Math.min(WEIGHT_BITS.length, (Math.max(0, ...weights.filter((vgpr) => vgpr < 12)) >> 1) + 1);
  const bits = WEIGHT_BITS.slice(0, pairs);
  const read = survey.entryReads("vgprs");
  let others = 0;
  while (others < 8 && (read.includes(2 * pairs + others) || read.includes(2 * pairs + others + 1))) others++;
  const endsWithFacing = others > 0 && others < 5 && survey.flags.has(Operand.FirstVgpr + 2 * pairs + others - 1);
  for (let n = 0; n < others; n++) bits.push(endsWithFacing && n === others - 1 ? FACING_BIT : FIRST_POSITION_BIT + n);
  return bits.reduce((mask, bit) => mask | (1 << bit), 0);
}

function pixelLaunch(survey: Survey, known: Known): Launch {
  const registers = { ...known.registers };
  const { primitiveMask } = survey;
  const read = primitiveMask ?? (survey.entryReads("sgprs").at(-1) ?? -1) + 1;
  const userDataWords = known.userDataWords ?? Math.min(read, MAX_STAGE_SGPRS);
  const assumed: Assumption[] = [];
  if ((known.userDataWords ?? registers.SPI_SHADER_PGM_RSRC2_PS) === undefined) {
    const reason = primitiveMask === undefined ? "the code reads that many" : `s${primitiveMask} is the primitive mask`;
    assumed.push(userData(userDataWords, reason));
  }
  if ((registers.SPI_PS_INPUT_ADDR ?? registers.SPI_PS_INPUT_ENA) === undefined) {
    const inputs = pixelInputsShown(survey);
    registers.SPI_PS_INPUT_ENA = inputs;
    const value = `SPI_PS_INPUT_ENA with ${INPUT_NAMES.filter((_, bit) => (inputs >> bit) & 1).join(", ")}`;
    assumed.push({ key: "registers", value, reason: "the usual inputs for the VGPRs that the code reads" });
  }
  for (const n of survey.flatAttributes) registers[`SPI_PS_INPUT_CNTL_${n}`] ??= n | FLAT_ATTRIBUTE;
  for (const n of survey.halfAttributes) registers[`SPI_PS_INPUT_CNTL_${n}`] ??= n | HALF_ATTRIBUTE;
  assumed.push(...floatMode("SPI_SHADER_PGM_RSRC1_PS", known));
  const targets = Math.max(-1, ...[...survey.exports.keys()].filter((target) => target < MAX_TARGETS)) + 1;
  if (targets > 0 && registers.SPI_SHADER_COL_FORMAT === undefined) {
    const value = `SPI_SHADER_COL_FORMAT with ${count(targets, "float target")}`;
    assumed.push({ key: "registers", value, reason: "an export doesn't show its type" });
  }
  return { userDataWords, registers, workgroupSize: [1, 1, 1], targets, assumed };
}

export function inferLaunch(stage: Dump["stage"], survey: Survey, known: Known): Launch {
  if (stage === "compute") return computeLaunch(survey, known);
  if (stage === "vertex") return vertexLaunch(survey, known);
  if (stage === "pixel") return pixelLaunch(survey, known);
  return { userDataWords: 0, registers: known.registers, workgroupSize: [1, 1, 1], targets: 0, assumed: [] };
}
