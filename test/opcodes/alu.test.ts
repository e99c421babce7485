/**
 * Every ALU instruction of each processor, on edge and random values, in a random form, under random modifiers and a
 * random MODE: a Vulkan device must give the interpreter's bits. OPCODE_FORMS=all takes every form, and OPCODE_SEED others.
 */
import { expect, test } from "vitest";
import { DOUBLE, HALF, SINGLE } from "../../src/ir/floats/format.js";
import { Form } from "../../src/isa/instruction.js";
import { Encoding, hasTrait, Trait } from "../../src/isa/opcode.js";
import { instructionSetOf, type Placement } from "../../src/isa/opcodes.js";
import { type Architecture, processorNamed } from "../../src/isa/processor.js";
import { formsOf } from "../../src/isa/text/forms.js";
import { Cases, distance, hex } from "../floats/cases.js";
import { range } from "../semantics/cases.js";
import { runProgram } from "../support/program.js";
import {
  FIRST_INPUT,
  FIRST_SCALAR_INPUT,
  INPUT_WORDS,
  inputRow,
  isAlu,
  isApproximate,
  randomText,
} from "./aluCases.js";

const ALL_FORMS = process.env.OPCODE_FORMS === "all";
const SEED = Number(process.env.OPCODE_SEED ?? 1);
const BATCH = 60;
/** v[4:7], then v8 for the masks and SCC, then v9. */
const RESULT_WORDS = 6;

interface Row {
  readonly placement: Placement;
  readonly form: Form;
}

/** Those that need a wave go together, so that the others are compiled as threads. */
function kindOf({ placement: { name, encoding }, form }: Row) {
  if (encoding < Encoding.Sopp) return "scalar";
  return form === Form.Dpp16 || form === Form.Dpp8 || /lane|mbcnt/.test(name) ? "cross-lane" : "vector";
}

function snippetOf(row: Row, arch: Architecture, cases: Cases) {
  const { opcode, name } = row.placement;
  const text = randomText(row.placement, row.form, arch, cases);
  const mask = (first: string) => (arch.wave === 64 ? first : { vcc: "vcc_lo", "s[20:21]": "s20" }[first]);
  const known = `s_setreg_imm32_b32 hwreg(HW_REG_MODE), ${cases.pick([0x1c0, 0x3f0, cases.mode(), cases.mode()])}`;
  const mode = cases.below(10) === 0 ? "s_setreg_b32 hwreg(HW_REG_MODE, 0, 10), s46" : known;
  const lines = [mode, ...(name.includes("rel") ? ["s_and_b32 m0, s50, 0x10001"] : [])];
  if (kindOf(row) === "scalar") {
    lines.push("s_mov_b64 s[20:21], s[54:55]", "s_mov_b64 exec, s[52:53]", "s_bitcmp1_b32 s55, 0", text);
    lines.push("s_mov_b64 s[22:23], exec", "s_mov_b64 exec, 1", "s_cselect_b32 s24, 1, 0");
    return [...lines, ...range(5).map((n) => `v_mov_b32 v${4 + n}, s${20 + n}`)].join("\n");
  }
  if (hasTrait(opcode, Trait.Accumulates)) lines.push(`v_mov_b32 v4, v${opcode.dst === "f32" ? 20 : 14}`);
  lines.push(
    `s_mov_b${arch.wave} ${mask("s[20:21]")}, 0`,
    `v_cmpx_ne_u32 ${arch.processor.family === "gfx7" ? "s[24:25], " : ""}0, v3`,
    text,
  );
  if (hasTrait(opcode, Trait.WritesExec)) lines.push("v_mov_b32 v7, 1");
  lines.push("s_mov_b64 exec, -1");
  if (hasTrait(opcode, Trait.ScalarDst)) lines.push("v_mov_b32 v4, s20");
  if (opcode.sdst !== "none")
    lines.push(`v_cndmask_b32_e64 v8, 0, 1, ${mask("vcc")}`, `v_cndmask_b32_e64 v9, 0, 1, ${mask("s[20:21]")}`);
  if (name.startsWith("v_swap")) lines.push("v_mov_b32 v8, v28", "v_mov_b32 v9, v29");
  return lines.join("\n");
}

/** Each row of workgroups runs one snippet. They share their loads and stores, which drivers take longest to compile. */
function harness(snippets: string[], { wave, processor }: Architecture, groups: number, threads: number) {
  const mask = (register: number) => (wave === 64 ? `s[${register}:${register + 1}]` : `s${register}`);
  const offset = (bytes: number) => (processor.family === "gfx7" ? bytes / 4 : bytes);
  const rowBytes = 4 * INPUT_WORDS;
  return [
    `s_mul_i32 s16, s12, ${threads * rowBytes}`,
    `s_mov_b32 s17, ${rowBytes}`,
    "v_mov_b32 v1, s16\nv_mad_u32_u24 v1, v0, s17, v1",
    ...range(INPUT_WORDS / 4).map(
      (n) =>
        `buffer_load_dwordx4 v[${FIRST_INPUT + 4 * n}:${FIRST_INPUT + 4 * n + 3}], v1, s[4:7], 0 offen offset:${16 * n}`,
    ),
    "s_add_u32 s0, s0, s16",
    ...range(INPUT_WORDS / 8).map(
      (n) =>
        `s_load_dwordx8 s[${FIRST_SCALAR_INPUT + 8 * n}:${FIRST_SCALAR_INPUT + 8 * n + 7}], s[0:1], ${offset(32 * n)}`,
    ),
    // About one lane in eight is off, and the masks that instructions read are random.
    "v_bcnt_u32_b32 v3, v22, v0\nv_and_b32 v3, 7, v3",
    `v_cmp_lt_i32 ${wave === 64 ? "vcc" : "vcc_lo"}, 0, v23\nv_cmp_lt_i32 ${mask(22)}, 0, v25`,
    ...range(4).map((n) => `v_not_b32 v${4 + n}, v${30 + n}`),
    ...snippets.flatMap((snippet, n) => [
      `s_cmp_eq_u32 s13, ${n}`,
      `s_cbranch_scc0 after${n}`,
      snippet,
      "s_branch store",
      `after${n}:`,
    ]),
    `store: s_mul_i32 s13, s13, ${groups}\ns_add_u32 s13, s13, s12\ns_mul_i32 s13, s13, ${4 * RESULT_WORDS * threads}`,
    `v_mul_u32_u24 v1, ${4 * RESULT_WORDS}, v0`,
    "buffer_store_dwordx4 v[4:7], v1, s[8:11], s13 offen",
    "buffer_store_dwordx2 v[8:9], v1, s[8:11], s13 offen offset:16",
  ].join("\n");
}

/** The hardware only approximates the transcendentals, and the two back ends may differ by a unit in the last place. */
function agree({ placement }: Row, one: number[], other: number[]) {
  if (one.every((word, n) => word === other[n])) return true;
  const f = { f16: HALF, f32: SINGLE, f64: DOUBLE }[placement.opcode.dst];
  const bits = ([low, high]: number[]) => (BigInt(high) << 32n) | BigInt(low);
  const rest = (words: number[]) => bits(words) >> BigInt(f.width);
  const own = (words: number[]) => BigInt.asUintN(f.width, bits(words));
  return isApproximate(placement) && rest(one) === rest(other) && distance(f, own(one), own(other)) <= 1;
}

function mismatches(rows: Row[], arch: Architecture, seed: number) {
  const cases = new Cases(seed);
  const snippets = rows.map((row) => snippetOf(row, arch, cases));
  const groups = kindOf(rows[0]) === "scalar" ? 48 : 256 / arch.wave;
  const threads = kindOf(rows[0]) === "scalar" ? 1 : arch.wave;
  const lanes = groups * threads;
  const inputs = range(lanes).map(() => inputRow(cases));
  const options = {
    processor: arch.processor.name,
    wave: arch.wave,
    vgprs: 40,
    workgroupSize: threads,
    workgroups: [groups, rows.length, 1] as const,
    input: new Uint32Array(BigUint64Array.from(inputs.flat()).buffer),
    output: RESULT_WORDS * lanes * rows.length,
  };
  const text = harness(snippets, arch, groups, threads);
  const expected = runProgram(text, options);
  const actual = runProgram(text, { ...options, backend: "vulkan", float: "exact" });
  expect(new Set(expected).size).toBeGreaterThan(100);
  return rows.flatMap((row, n) => {
    const at = (words: number[], lane: number) =>
      words.slice(RESULT_WORDS * (n * lanes + lane), RESULT_WORDS * (n * lanes + lane + 1));
    const lane = inputs.findIndex((_, lane) => !agree(row, at(actual, lane), at(expected, lane)));
    if (lane < 0) return [];
    return `${snippets[n].replaceAll("\n", "; ")}: lane ${lane}, on ${hex(inputs[lane])}: ${hex(at(actual, lane))}, not ${hex(at(expected, lane))}`;
  });
}

const placementsOf = (name: string) => instructionSetOf(processorNamed(name)).placements.filter(isAlu);

function batchesOf(name: string, placements: Placement[]) {
  const cases = new Cases(SEED);
  const processor = processorNamed(name);
  const rows = placements.flatMap((placement) => {
    const forms = formsOf(placement, { processor, wave: 64 });
    // The short form has no modifiers to draw.
    const chosen = ALL_FORMS ? forms : [cases.pick([...forms, ...forms.slice(1, 3)])];
    return chosen.map((form): Row => ({ placement, form }));
  });
  return ["scalar", "vector", "cross-lane"].flatMap((kind) => {
    const own = rows.filter((row) => kindOf(row) === kind);
    return range(Math.ceil(own.length / BATCH)).map((n) => {
      const arch = { processor, wave: name === "gfx700" || cases.below(3) === 0 ? 64 : 32 } as const;
      const batch = own.slice(n * BATCH, (n + 1) * BATCH);
      return [`${name}, wave${arch.wave}, ${kind} instructions from ${batch[0].placement.name}`, batch, arch] as const;
    });
  });
}

/** The two RDNAs share the meaning of a row that they share. */
const isOnlyInRdna2 = ({ opcode }: Placement) => !placementsOf("gfx1013").some((other) => other.opcode === opcode);

test.each([
  ...batchesOf("gfx1013", placementsOf("gfx1013")),
  ...batchesOf(
    "gfx1030",
    placementsOf("gfx1030").filter((placement) => ALL_FORMS || isOnlyInRdna2(placement)),
  ),
  ...batchesOf("gfx700", placementsOf("gfx700")),
])("%s", (_, rows, arch) => {
  expect(mismatches(rows, arch, 1000 * SEED + rows[0].placement.opcode.id)).toEqual([]);
});
