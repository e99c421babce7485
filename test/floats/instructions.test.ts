/** Every float instruction, under seeded modifiers and modes: the device must give the interpreter's bits. */
import { describe, expect, test } from "vitest";
import { DOUBLE, HALF, SINGLE } from "../../src/ir/floats/format.js";
import { Encoding, hasTrait, isFloat, type Opcode, type OperandType, Trait } from "../../src/isa/opcode.js";
import { instructionSetOf } from "../../src/isa/opcodes.js";
import { processorNamed } from "../../src/isa/processor.js";
import type { ProgramOptions } from "../support/program.js";
import { Cases, distance, hex } from "./cases.js";
import { runSnippets } from "./lanes.js";

/** Three values of each kind, from this register on. */
const FIRST_REGISTER: Partial<Record<OperandType, number>> = { f16: 10, pkf16: 10, f32: 16, f64: 22 };
const WORDS = 28;

function inputRow(cases: Cases) {
  const upper = cases.floats(HALF);
  const halves = cases.floats(HALF).map((bits, n) => bits | (upper[n] << 16n));
  return [...halves, ...cases.floats(SINGLE), ...cases.floats(DOUBLE), cases.word(), cases.word(), cases.word()];
}

function register(type: OperandType, first: number) {
  return type === "f64" ? `v[${first}:${first + 1}]` : `v${first}`;
}

function snippetFor(opcode: Opcode, cases: Cases, gcn: boolean) {
  const { name, encoding, dst, sdst } = opcode;
  const mask = gcn ? "vcc" : "vcc_lo";
  const short = hasTrait(opcode, Trait.ShortOnly);
  const packed = encoding === Encoding.Vop3p;
  const mix = hasTrait(opcode, Trait.Mix);
  const bits = (count: number) => Array.from({ length: count }, () => cases.below(2));
  const halves = cases.pick([bits(3), [1, 1, 1]]);

  const types = [opcode.src0, opcode.src1, opcode.src2].filter((type) => type !== "none");
  const sources = types.map((type, n) => {
    if (hasTrait(opcode, Trait.Constant0 << n)) return type === "f16" ? "0x4248" : "0x40490fdb";
    const plain = register(type, (FIRST_REGISTER[mix ? (halves[n] ? "f16" : "f32") : type] ?? WORDS) + 2 * n);
    if (short || (packed && !mix) || !isFloat(type) || (n === 2 && hasTrait(opcode, Trait.Accumulates))) return plain;
    return cases.pick([
      plain,
      plain,
      `-${plain}`,
      ...(sdst === "mask" && dst !== "none" ? [] : [`|${plain}|`, `-|${plain}|`]),
    ]);
  });
  if (encoding === Encoding.Vopc) return `${name} ${mask}, ${sources}\nv_cndmask_b32_e64 v4, 0, 1, ${mask}`;

  const modifiers = [];
  if (packed) modifiers.push(`op_sel:[${bits(types.length)}]`, `op_sel_hi:[${mix ? halves : bits(types.length)}]`);
  if (packed && !mix) modifiers.push(`neg_lo:[${bits(types.length)}]`, `neg_hi:[${bits(types.length)}]`);
  if (!short && isFloat(dst) && cases.below(5) === 0) modifiers.push("clamp");
  if (!short && !packed && /^f(32|64)/.test(dst) && !hasTrait(opcode, Trait.NoOmod))
    modifiers.push(cases.pick(["", "", "mul:2", "mul:4", "div:2"]));

  const before = hasTrait(opcode, Trait.Accumulates)
    ? `v_mov_b32 v4, ${sources.pop()}\n`
    : name.includes("fmas")
      ? `v_cmp_lt_i32 ${mask}, 0, v${WORDS}\n`
      : "";
  const results = sdst === "mask" ? [register(dst, 4), mask] : [register(dst, 4)];
  const after = sdst === "mask" ? `\nv_cndmask_b32_e64 v6, 0, 1, ${mask}\nv_xor_b32 v5, v5, v6` : "";
  return `${before}${name} ${[...results, ...sources]} ${modifiers.join(" ")}${after}`;
}

function floatOpcodes(processor: string) {
  return instructionSetOf(processorNamed(processor))
    .placements.map(({ opcode }) => opcode)
    .filter((opcode) => /^v_.*f(16|32|64)/.test(opcode.name) && !/interp|cmps?x/.test(opcode.name));
}

const onlyIn = (processor: string, ...others: string[]) =>
  floatOpcodes(processor).filter((opcode) => !others.some((other) => floatOpcodes(other).includes(opcode)));

const BATCH = 45;
const BATCHES = Object.entries({
  gfx1030: onlyIn("gfx1030"),
  gfx1013: onlyIn("gfx1013", "gfx1030"),
  gfx700: onlyIn("gfx700", "gfx1030", "gfx1013").filter(({ name }) => !/cmps/.test(name) || /_(lt|nlg)_/.test(name)),
}).flatMap(([processor, opcodes]) =>
  Array.from({ length: Math.ceil(opcodes.length / BATCH) }, (_, n) => ({
    processor,
    opcodes: opcodes.slice(n * BATCH, (n + 1) * BATCH),
  })),
);

function mismatches(processor: string, opcodes: Opcode[], seed: number, options: ProgramOptions) {
  const cases = new Cases(seed);
  const gcn = processor === "gfx700";
  const snippets = opcodes.map((opcode) => snippetFor(opcode, cases, gcn));
  const inputs = Array.from({ length: 256 }, () => inputRow(cases));
  const shared = { ...options, processor, ...(gcn && { wave: 64 as const, workgroupSize: 32 }) };
  const expected = runSnippets(snippets, inputs, shared);
  const actual = runSnippets(snippets, inputs, { ...shared, backend: "vulkan", float: "exact" });
  return opcodes.flatMap(({ name, dst }, n) => {
    const f = dst === "f64" ? DOUBLE : dst === "f16" ? HALF : SINGLE;
    const allowed = /^v_(rcp|rsq|sqrt|exp|log|sin|cos)_/.test(name) ? 1 : 0;
    const lane = inputs.findIndex(
      (_, at) => actual[n][at] !== expected[n][at] && distance(f, actual[n][at], expected[n][at]) > allowed,
    );
    return lane < 0
      ? []
      : `${snippets[n]} on ${hex(inputs[lane])}: ${hex([actual[n][lane]])}, not ${hex([expected[n][lane]])}`;
  });
}

describe.each([
  ["the mode of compute kernels", 0x3f0],
  ["the mode of games", 0x1c0],
  ["directed rounding, one-sided flushing and f16 saturation", 0x80_0069],
])("under %s", (_, mode) => {
  test.each(BATCHES.map((batch) => [batch.processor, batch.opcodes[0].name, batch] as const))(
    "%s, from %s",
    (processor, _first, { opcodes }) => {
      expect(mismatches(processor, opcodes, mode + opcodes[0].id, { mode })).toEqual([]);
    },
  );
});

test("a mode that is only known at run time", () => {
  const cases = new Cases(3);
  const snippets = [
    "s_setreg_b32 hwreg(HW_REG_MODE), s15\nv_add_f32 v4, v16, v18 mul:2",
    "v_fma_f16 v4, v10, v12, v14 clamp",
    "v_mul_f64 v[4:5], v[22:23], v[24:25]",
    "v_min_f32 v4, v16, v18",
    "v_cvt_f16_f32 v4, v16",
  ];
  for (let round = 0; round < 4; round++) {
    const inputs = Array.from({ length: 128 }, () => inputRow(cases));
    const userData = [cases.mode()];
    expect(runSnippets(snippets, inputs, { userData, backend: "vulkan", float: "exact" })).toEqual(
      runSnippets(snippets, inputs, { userData }),
    );
  }
});
