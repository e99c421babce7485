/**
 * Every row that isn't the ALU's compiles to valid SPIR-V. Those that reach memory also run on the interpreter and, with
 * OPCODE_FORMS=all, on a Vulkan device, which must leave the same registers and memory. `test/semantics` has their values.
 */
import { expect, test } from "vitest";
import { compile } from "../../src/compile.js";
import { GDS_ADDRESS, GDS_BYTES } from "../../src/guest/gds.js";
import { Flag, Instruction } from "../../src/isa/instruction.js";
import { Encoding, hasTrait, Trait } from "../../src/isa/opcode.js";
import { instructionSetOf, type Placement } from "../../src/isa/opcodes.js";
import { Operand } from "../../src/isa/operand.js";
import { type Architecture, isGcn, processorNamed } from "../../src/isa/processor.js";
import { supportFor } from "../../src/semantics/execute.js";
import { Cases } from "../floats/cases.js";
import { word3 } from "../gcn/support.js";
import { range } from "../semantics/cases.js";
import { buildProgram, RAW_BUFFER, runProgram } from "../support/program.js";
import { validateSpirv } from "../support/vulkan.js";
import { isAlu, textOf } from "./aluCases.js";

const ON_DEVICE = process.env.OPCODE_FORMS === "all";
const SEED = Number(process.env.OPCODE_SEED ?? 1);
const BATCH = 32;
const THREADS = 32;
/** A snippet has this much of guest memory, GDS and LDS, and the same again for each of its dumps. */
const AREA = 32 * THREADS;
const v = (register: number) => Operand.FirstVgpr + register;

/** The registers that `harness` prepares. */
function setAddress(i: Instruction, gcn: boolean, cases: Cases) {
  const { encoding, name } = i.opcode;
  if (encoding === Encoding.Smem) {
    Object.assign(i, { base: hasTrait(i.opcode, Trait.Descriptor) ? 8 : 2, soffset: Operand.Null });
  } else if (encoding === Encoding.Ds) {
    i.address = v(name.includes("st64") ? 2 : 1);
    if (hasTrait(i.opcode, Trait.TwoOffsets)) i.offset = 0x100;
    if (name.includes("src2")) i.offset = 2;
    if (hasTrait(i.opcode, Trait.GdsOnly) || cases.below(2) === 0) i.flags |= Flag.Gds;
  } else if (encoding === Encoding.Mubuf || encoding === Encoding.Mtbuf) {
    const indexed = cases.below(2) === 0;
    Object.assign(i, {
      base: indexed ? 24 : 8,
      soffset: Operand.Zero,
      address: v(indexed ? 0 : 1),
      format: gcn ? 0x4c : 69,
    });
    i.flags |= indexed ? Flag.Idxen : Flag.Offen;
  } else if (encoding === Encoding.Flat) i.address = v(cases.pick([20, 22]));
  else if (encoding === Encoding.Global) Object.assign(i, { address: v(1), base: 2 });
  else i.address = v(24);
}

function memoryText({ opcode, name }: Placement, arch: Architecture, cases: Cases): string {
  for (let tries = 0; tries < 50; tries++) {
    const i = new Instruction();
    const isScalar = opcode.encoding === Encoding.Smem;
    i.reset(opcode, 0);
    if (opcode.src0 !== "none") i.src0 = isScalar ? 32 : v(12);
    if (opcode.src1 !== "none") i.src1 = v(14);
    const returnsInPlace = opcode.encoding === Encoding.Mubuf && i.src0 !== Operand.None;
    if (opcode.dst !== "none") i.dst = isScalar ? 32 : v(returnsInPlace ? 12 : 8);
    i.flags = cases.pick([0, Flag.Glc]) | cases.pick([0, 0, Flag.Slc]);
    i.offset = cases.pick([0, 16]);
    setAddress(i, isGcn(arch), cases);
    const text = textOf(i, arch);
    if (text !== undefined)
      return `s_mov_b32 m0, ${text.endsWith("gds") ? "s21" : /addtid|append|consume/.test(name) ? 0 : -1}\n${text}`;
  }
  throw new Error(`no instruction was found for ${name}`);
}

/** Workgroup n runs snippet n. Its LDS and scratch start as its guest memory does, and are dumped with its registers. */
function harness(snippets: string[], gcn: boolean) {
  const buffer = (verb: string, first: number, offset: number) =>
    `buffer_${verb}_dwordx4 v[${first}:${first + 3}], v1, s[8:11], 0 offen offset:${offset}`;
  const halves = (line: (register: number, offset: number) => string) => [line(8, 0), line(12, 16)];
  const quad = (first: number) => `v[${first}:${first + 3}]`;
  return [
    `s_mul_i32 s20, s12, ${4 * AREA}\ns_add_u32 s2, s2, s20\ns_mov_b32 s8, s2\ns_mov_b32 s10, ${4 * AREA}`,
    `s_mov_b32 s11, ${gcn ? word3() : RAW_BUFFER}\ns_mul_i32 s21, s12, ${AREA << 16}\ns_or_b32 s21, s21, ${AREA}`,
    `s_mov_b32 s24, s2\ns_or_b32 s25, s3, ${32 << 16}\ns_mov_b32 s26, 30\ns_mov_b32 s27, ${gcn ? word3(12, 0) : 0x0104_1fac}`,
    "v_lshlrev_b32 v1, 5, v0\nv_lshlrev_b32 v2, 3, v0\ns_mov_b32 m0, -1",
    "v_or_b32 v20, s2, v1\nv_mov_b32 v21, s3\nv_mov_b32 v22, v1\nv_mov_b32 v23, 0x80000000",
    ...halves((register, offset) => buffer("load", register, offset)),
    ...halves((register, offset) => `ds_write_b128 v1, ${quad(register)} offset:${offset}`),
    ...(gcn ? [] : halves((register, offset) => `scratch_store_dwordx4 v24, ${quad(register)}, off offset:${offset}`)),
    "s_load_dwordx4 s[32:35], s[0:1], 0",
    ...snippets.flatMap((snippet, n) => [`s_cmp_eq_u32 s12, ${n}`, `s_cbranch_scc0 after${n}`, snippet, `after${n}:`]),
    ...range(16).map((n) => `v_xor_b32 v${8 + (n & 7)}, s${32 + n}, v${8 + (n & 7)}`),
    ...halves((register, offset) => buffer("store", register, AREA + offset)),
    "s_mov_b32 m0, -1",
    ...halves((register, offset) => `ds_read_b128 ${quad(register)}, v1 offset:${offset}`),
    ...halves((register, offset) => buffer("store", register, 2 * AREA + offset)),
    ...(gcn ? [] : halves((register, offset) => `scratch_load_dwordx4 ${quad(register)}, v24, off offset:${offset}`)),
    ...halves((register, offset) => buffer("store", register, 3 * AREA + offset)),
  ].join("\n");
}

function checkMemoryRows(placements: Placement[], arch: Architecture) {
  const cases = new Cases(1000 * SEED + placements[0].opcode.id);
  const snippets = placements.map((placement) => memoryText(placement, arch, cases));
  const text = harness(snippets, isGcn(arch));
  const output = range(AREA * snippets.length).map(() => cases.below(2 ** 32));
  const options = {
    processor: arch.processor.name,
    wave: arch.wave,
    workgroupSize: THREADS,
    workgroups: snippets.length,
    input: output.slice(-4),
    output,
    ldsBytes: AREA,
    scratchBytes: isGcn(arch) ? 0 : 32,
    float: "exact",
  } as const;
  const run = (backend: "interpreter" | "vulkan") => {
    const gds = Uint32Array.from(range(GDS_BYTES / 4), (n) => output[n] ?? 0);
    const words = runProgram(text, {
      ...options,
      backend,
      regions: [{ name: "gds", address: GDS_ADDRESS, bytes: new Uint8Array(gds.buffer) }],
    });
    return snippets.map((_, n) =>
      [...words.slice(AREA * n, AREA * (n + 1)), ...gds.slice((AREA / 4) * n, (AREA / 4) * (n + 1))].join(),
    );
  };
  const expected = run("interpreter");
  if (!ON_DEVICE) return validateSpirv(compile(buildProgram(text, options).shader).spirv);
  const actual = run("vulkan");
  expect(snippets.filter((_, n) => actual[n] !== expected[n])).toEqual([]);
}

/** Exports and interpolation need a draw, and jumps through registers a target; their own tests have those. */
const NEEDS_A_SETTING = /^(exp|v_interp_|s_(setpc|swappc|call)_b64|s_cbranch_g_fork)/;

function controlText({ opcode, name }: Placement, arch: Architecture): string {
  const i = new Instruction();
  i.reset(opcode, 0);
  if (opcode.dst !== "none") i.dst = 20;
  if (opcode.src0 !== "none") i.src0 = opcode.dst === "none" ? 2 : 20;
  if (opcode.src1 !== "none") i.src1 = 4;
  if (/[gs]etreg|sendmsg/.test(name)) i.immediate = 1;
  return textOf(i, arch) ?? name;
}

function imageText({ opcode, name }: Placement, arch: Architecture): string {
  for (const channels of [hasTrait(opcode, Trait.Ray) ? 15 : 1, 3, 15]) {
    const i = new Instruction();
    i.reset(opcode, 0);
    Object.assign(i, { address: v(0), base: 0, sampler: 8, channels, dim: name.includes("msaa") ? 6 : 1 });
    if (opcode.dst !== "none") i.dst = v(4);
    if (opcode.src0 !== "none") i.src0 = v(4);
    if (hasTrait(opcode, Trait.Ray)) Object.assign(i, { dim: 0, flags: Flag.Unorm | Flag.R128 });
    const text = textOf(i, arch);
    if (text !== undefined) return `${text}\nbuffer_store_dword v4, off, s[8:11], 0`;
  }
  throw new Error(`no instruction was found for ${name}`);
}

function checkCompiles(texts: string[], arch: Architecture) {
  const text = texts.map(
    (line, n) => `s_cmp_eq_u32 s12, ${n}\ns_cbranch_scc0 after${n}\n${line}\ns_endpgm\nafter${n}:`,
  );
  const { shader } = buildProgram(text.join("\n"), { processor: arch.processor.name, wave: arch.wave });
  validateSpirv(compile(shader, { assumedImages: {} }).spirv);
}

const rowsOf = (name: string) =>
  instructionSetOf(processorNamed(name)).placements.filter(
    (row) => !isAlu(row) && typeof supportFor(row.opcode) === "function" && !NEEDS_A_SETTING.test(row.name),
  );

function kindOf({ encoding }: Placement) {
  if (encoding === Encoding.Mimg) return "image";
  return encoding === Encoding.Smem || encoding >= Encoding.Ds ? "memory" : "control";
}

const BATCHES = ["gfx1013", "gfx1030", "gfx700"].flatMap((name) => {
  const isShared = ({ opcode }: Placement) =>
    name === "gfx1030" && rowsOf("gfx1013").some((row) => row.opcode === opcode);
  const rows = rowsOf(name).filter((row) => ON_DEVICE || !isShared(row));
  return ["memory", "image", "control"].flatMap((kind) => {
    const own = rows.filter((row) => kindOf(row) === kind);
    return range(Math.ceil(own.length / BATCH)).map((n) => {
      const arch = {
        processor: processorNamed(name),
        wave: name === "gfx700" || (n + SEED) % 3 === 0 ? 64 : 32,
      } as const;
      return [`${name}, from ${own[n * BATCH].name}`, kind, own.slice(n * BATCH, (n + 1) * BATCH), arch] as const;
    });
  });
});

test.each(BATCHES)("%s", (_, kind, rows, arch) => {
  if (kind === "memory") checkMemoryRows(rows, arch);
  else
    checkCompiles(
      rows.map((row) => (kind === "image" ? imageText : controlText)(row, arch)),
      arch,
    );
});
