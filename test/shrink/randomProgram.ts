/**
 * Seeded programs that are rich in long forms, moves and the traps around them. Any ALU opcode may turn up, with any
 * operands that assemble. A program loads its registers, works on them, and stores only some, so that the rest are dead.
 */

import { assemble } from "../../src/isa/assemble.js";
import { InputError } from "../../src/isa/errors.js";
import { Encoding, hasTrait, isFloat, type OperandType, registerCount, Trait } from "../../src/isa/opcode.js";
import { instructionSetOf, type Placement } from "../../src/isa/opcodes.js";
import { type Architecture, isGcn } from "../../src/isa/processor.js";

/** The working registers are v2 to v9 and s16 to s27. */
const VGPRS = 8;
const SGPRS = 12;
export const ROWS = VGPRS + SGPRS + 3;

const WORDS = [
  0, 1, 5, 32, 64, 65, 200, 0x1000, 0x7fff, 0x8000, 0xffff, 0xff00, 0x10_0000, 0x10_0010, 0x8_0000, 0x4_0000,
]
  .concat([
    0x3c00, 0x3118, 0xbc00, 0x7e01, 0x8000_0000, 0x7fff_ffff, 0x3f80_0000, 0xc000_0000, 0x4040_0000, 0x3e22_f983,
  ])
  .concat([0xbe22_f983, 0x3ff0_0000, 0x7fc0_0001, 0x1234_5678, 0xc07f_ffff, -1, -16, -17, -40, -65, -0x1001, -0x8000]);
const INLINE = ["0", "0", "1", "2", "7", "16", "24", "-1", "-5", "0.5", "1.0", "-2.0"];

const NOT_PLAIN = /pc_b64|rfe|fork|join|vskip|setreg|getreg|s_call|subvector|waitcnt|version|rel|interp|illegal|b128/;
const FAVOURITES = [
  /^v_cmp_.*[iuf]32$/,
  /^v_(cndmask|addc|subb|add_co|sub_co|add_i32|sub_i32)/,
  /^v_(fma|mad|mac)[cam]?k?_(legacy_)?f(16|32)$|^v_dot/,
  /^v_(add|sub|subrev|mul|min|max)_(f16|f32|nc_u32)$|^v_(and|xor|xnor|lshl|lshlrev)_b32$/,
  /^v_(add3|or3|xor3|bfe|mul_lo_u32|lshl_add|lshl_or|mad_.32_.24)/,
  /^s_(add|sub|mul|and|or|xor|bfe|cselect|cmov|cmp_..|addk|cmpk_..)_[biu]32$/,
];

export class Generator {
  private state: number;
  private labels = 0;
  private readonly opcodes: Placement[];
  private readonly favourites: Placement[][];
  private readonly functions: string[] = [];
  private readonly data: string[] = [];
  /** Registers that were just written, which the next instructions prefer. */
  private recent = { v: 2, s: 16, mask: "" };

  constructor(
    private readonly seed: number,
    private readonly arch: Architecture,
  ) {
    this.state = Math.imul(seed + 1, 0x9e37_79b9);
    this.opcodes = instructionSetOf(arch.processor).placements.filter(
      ({ name, encoding, opcode }) =>
        encoding <= Encoding.Vop3p &&
        ![Encoding.Sopp, Encoding.Smem].includes(encoding) &&
        !NOT_PLAIN.test(name + opcode.dst),
    );
    this.favourites = FAVOURITES.map((pattern) => this.opcodes.filter(({ name }) => pattern.test(name))).filter(
      (all) => all.length,
    );
    this.recent.mask = this.vcc;
  }

  below(limit: number) {
    this.state = (this.state + 0x6d2b_79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % limit;
  }

  word() {
    return this.pick(WORDS) >>> 0;
  }

  program() {
    const loads = Array.from(
      { length: VGPRS },
      (_, i) => `buffer_load_dword v${2 + i}, v1, s[4:7], 0 offen offset:${256 * i}`,
    );
    const body = this.seed % 2 ? this.masked(0, 12) : this.block(0, 10 + this.below(30));
    const row = (n: number, register: string) => [
      `s_movk_i32 s40, ${256 * n}`,
      `buffer_store_dword ${register}, v1, s[8:11], s40 offen`,
    ];
    const scalars = [...Array.from({ length: SGPRS }, (_, i) => `s${16 + i}`), "vcc_lo", "vcc_hi", "scc"];
    const share = 1 + this.below(5);
    const stores = [
      ...loads.flatMap((_, i) => (this.below(6) <= share ? row(i, `v${2 + i}`) : [])),
      ...scalars.flatMap((name, i) =>
        this.below(12) < share ? [`v_mov_b32 v10, ${name}`, ...row(VGPRS + i, "v10")] : [],
      ),
    ];
    const start = ["s_mov_b32 m0, -1", "v_lshlrev_b32 v1, 2, v0", ...loads, "s_load_dwordx8 s[16:23], s[0:1], 4"];
    const lines = [
      ...start,
      "s_load_dwordx4 s[24:27], s[0:1], 16",
      "s_load_dword s45, s[0:1], 0",
      "s_waitcnt 0",
      ...body,
      this.allLanes,
      ...stores,
    ];
    return [...lines, "s_endpgm", ...this.functions, ...this.data].join("\n");
  }

  private pick<T>(items: readonly T[]) {
    return items[this.below(items.length)];
  }

  private get wide() {
    return this.arch.wave === 64;
  }
  private get b() {
    return `b${this.arch.wave}`;
  }
  private get vcc() {
    return this.wide ? "vcc" : "vcc_lo";
  }
  private get exec() {
    return this.wide ? "exec" : "exec_lo";
  }
  private get allLanes() {
    return `s_mov_${this.b} ${this.exec}, -1`;
  }

  private label() {
    return `L${this.labels++}`;
  }

  private register(bank: "v" | "s", count: number, written = false) {
    if (bank === "s" && this.below(12) === 0) return count === 2 ? "vcc" : this.pick(["vcc_lo", "vcc_hi"]);
    const [base, size] = bank === "v" ? [2, VGPRS] : [16, SGPRS];
    let first = Math.min(!written && this.below(2) ? this.recent[bank] : base + this.below(size), base + size - count);
    if (bank === "s" && count === 2) first &= ~1;
    if (written) this.recent[bank] = first;
    return count === 1 ? `${bank}${first}` : `${bank}[${first}:${first + count - 1}]`;
  }

  private mask(written = false) {
    if (!written && this.below(4) > 0) return this.recent.mask;
    const name = this.below(5) === 0 ? this.vcc : this.register("s", this.wide ? 2 : 1, written);
    if (written) this.recent.mask = name;
    return name;
  }

  private constant(type: OperandType) {
    if (this.below(2)) return this.pick(INLINE);
    const text = `0x${(/^[bf]16/.test(type) ? this.word() & 0xffff : this.word()).toString(16)}`;
    return this.below(3) ? text : `lit(${text})`;
  }

  private source(type: OperandType, isVector: boolean) {
    if (type === "mask") return this.mask();
    const count = registerCount(type, this.arch.wave);
    const kind = this.below(10);
    if (kind < 3) return this.modified(this.constant(type), type);
    if (kind === 3 && this.below(8) === 0) return this.pick(["scc", "vccz", "execz", "exec_lo"]);
    return this.modified(this.register(isVector && kind > 4 ? "v" : "s", count), type);
  }

  private modified(text: string, type: OperandType) {
    return isFloat(type) && this.below(6) === 0 ? this.pick([`neg(${text})`, `abs(${text})`, `-abs(${text})`]) : text;
  }

  private attempt({ name, opcode, encoding }: Placement) {
    const isVector = encoding >= Encoding.Vop2;
    const types = [opcode.src0, opcode.src1, hasTrait(opcode, Trait.Accumulates) ? "none" : opcode.src2] as const;
    const sources = types.filter((type) => type !== "none").map((type) => this.source(type, isVector));
    const bank = isVector && !hasTrait(opcode, Trait.ScalarDst) ? "v" : "s";
    const results = opcode.dst === "none" ? [] : [this.register(bank, registerCount(opcode.dst, 32), true)];
    if (results.length > 0 && sources.length > 0 && this.below(3) === 0)
      sources[isVector ? sources.length - 1 : 0] = results[0];
    if (opcode.sdst !== "none" && (isGcn(this.arch) || !hasTrait(opcode, Trait.WritesExec))) {
      results.push(this.below(10) === 0 ? "null" : this.mask(true));
    }
    if (encoding === Encoding.Sopk) return `${name} ${results[0] ?? sources[0]}, ${this.word() & 0xffff}`;
    const rare = [
      "clamp",
      "mul:2",
      "op_sel:[1,0,0]",
      "row_shr:1",
      "dst_sel:DWORD",
      "dst_sel:WORD_1",
      "src0_sel:BYTE_1",
    ];
    const modifier = isVector && this.below(5) === 0 ? this.pick(rare) : "";
    const suffix = isVector && !modifier && this.below(4) > 0 ? "_e64" : "";
    return `${name}${suffix} ${[...results, ...sources].join(", ")} ${modifier}`;
  }

  private assembles(line: string) {
    try {
      return assemble(line, this.arch).length > 0;
    } catch (error) {
      if (error instanceof InputError) return false;
      throw error;
    }
  }

  private instruction(choices = this.below(4) === 0 ? this.opcodes : this.pick(this.favourites)) {
    for (;;) {
      const placement = this.pick(choices);
      for (let tries = 0; tries < 4; tries++) {
        const line = this.attempt(placement);
        if (this.assembles(line)) return line;
      }
    }
  }

  private move() {
    const [bank, count] = this.pick([
      ["v", 1],
      ["v", 1],
      ["s", 1],
      ["s", 1],
      ["s", 2],
    ] as const);
    const from = this.below(2) ? this.constant("b32") : this.register(this.below(3) ? bank : "s", count);
    return `${bank}_mov_b${32 * count} ${this.register(bank, count, true)}, ${from}`;
  }

  private block(depth: number, length = 1 + this.below(5)): string[] {
    return Array.from({ length }, () => {
      const kind = this.below(20);
      if (kind < 6) return [this.move()];
      if (kind < 15) return [this.instruction()];
      if (kind < 17) return this.trap();
      return depth < 3 ? this.control(depth + 1) : [];
    }).flat();
  }

  /** Every other program is mostly vector moves among four registers, under an EXEC that keeps changing. */
  private masked(depth: number, length = 1 + this.below(4)): string[] {
    const v = () => `v${2 + this.below(4)}`;
    const saved = this.wide ? `s[${48 + 2 * depth}:${49 + 2 * depth}]` : `s${48 + 2 * depth}`;
    return Array.from({ length }, () => {
      const kind = this.below(depth < 3 ? 12 : 8);
      if (kind < 4) return [`v_mov_b32 ${v()}, ${this.pick([v(), v(), "s16", "7"])}`];
      if (kind < 7) return [`v_xor_b32 ${v()}, ${v()}, ${v()}`];
      if (kind === 7) return this.below(2) ? this.trap() : [`ds_swizzle_b32 ${v()}, ${v()} offset:0x41f`];
      const [skip, mask] = [this.label(), this.mask(true)];
      const entry = [`v_cmp_lt_i32 ${mask}, v${6 + this.below(4)}, 9`, `s_and_saveexec_${this.b} ${saved}, ${mask}`];
      const then = [...(kind === 8 ? [`s_cbranch_execz ${skip}`] : []), ...this.masked(depth + 1), `${skip}:`];
      const otherwise =
        kind === 9 ? [`s_xor_${this.b} ${this.exec}, ${this.exec}, ${saved}`, ...this.masked(depth + 1)] : [];
      return [...entry, ...then, ...otherwise, `s_or_${this.b} ${this.exec}, ${this.exec}, ${saved}`];
    }).flat();
  }

  private trap(): string[] {
    const [v, s] = [() => this.register("v", 1), () => this.register("s", 1)];
    const index = `s_mov_b32 m0, ${this.below(4)}`;
    const data = this.label();
    const traps = [
      () => [index, this.pick([`v_movrels_b32 ${v()}, v3`, `v_movreld_b32 v4, ${v()}`]), "s_mov_b32 m0, -1"],
      () => [index, this.pick([`s_movrels_b32 ${s()}, s18`, `s_movreld_b32 s20, ${s()}`]), "s_mov_b32 m0, -1"],
      () => [`v_readlane_b32 ${s()}, ${v()}, ${this.below(this.arch.wave)}`],
      () => [`v_writelane_b32 ${v()}, ${s()}, ${this.below(this.arch.wave)}`],
      () => [`ds_write_b32 v1, ${v()}`, `ds_read_b32 ${v()}, v1`, "s_waitcnt 0"],
      () => [`ds_swizzle_b32 ${v()}, ${v()} offset:0x41f`, "s_waitcnt 0"],
      () => [
        `buffer_store_dword ${v()}, v1, s[8:11], 0 offen`,
        `buffer_load_dword ${v()}, v1, s[4:7], 0 offen`,
        "s_waitcnt 0",
      ],
      () => [
        `s_mov_b32 ${this.wide ? this.pick(["exec_lo", "exec_hi"]) : "exec_lo"}, ${this.pick([0, 0xf0f0, 0x5555_5555])}`,
      ],
      () => [`s_not_${this.b} ${this.exec}, ${this.exec}`],
      () => [this.allLanes],
      () => {
        const [to, from] = [16 + 2 * this.below(6), 16 + this.below(11)];
        const sources = this.pick([
          [`s${from}`, `s${from + 1}`],
          [this.word(), 0],
          [0, this.word()],
          [-5, -1],
          [-5, 0],
        ]);
        return sources.map((source, i) => `s_mov_b32 s${to + i}, ${source}`);
      },
      () => {
        const bits = this.word();
        return [`s_mov_b32 ${s()}, ${bits}`, ...this.block(3, this.below(3)), `v_mul_f32 ${v()}, ${bits}, ${v()}`];
      },
      () => [`s_${this.pick(["and", "or", "andn2"])}_${this.b} ${this.mask(true)}, ${this.mask()}, ${this.mask()}`],
      () => {
        this.data.push(`${data}: .long ${this.word()}, ${this.word()}, 0xd5030002, 0x00020702`);
        return [
          ...this.address(data),
          `s_load_dword ${s()}, s[42:43], ${this.below(2) ? 0 : isGcn(this.arch) ? 2 : 8}`,
          "s_waitcnt 0",
        ];
      },
    ];
    return this.pick(traps)();
  }

  /** Puts a label's address in s[42:43]. All such labels lie ahead. */
  private address(target: string) {
    const here = this.label();
    return ["s_getpc_b64 s[42:43]", `${here}:`, `s_add_u32 s42, s42, ${target}-${here}`, "s_addc_u32 s43, s43, 0"];
  }

  private control(depth: number): string[] {
    const [a, b, c] = [this.label(), this.label(), this.label()];
    const saved = this.wide ? `s[${48 + 4 * depth}:${49 + 4 * depth}]` : `s${48 + 4 * depth}`;
    const counter = `s${50 + 4 * depth}`;
    const link = `s[${48 + 4 * depth}:${49 + 4 * depth}]`;
    const inner = () => this.block(depth);
    const condition = this.pick(["scc0", "scc1", "vccz", "vccnz", "execz"]);
    const shapes = [
      () => [
        this.instruction(this.favourites[0]),
        `s_and_saveexec_${this.b} ${saved}, ${this.recent.mask === "null" ? this.vcc : this.recent.mask}`,
        ...(this.below(2) ? [`s_cbranch_execz ${a}`] : []),
        ...inner(),
        `${a}:`,
        ...(this.below(2) ? [`s_andn2_${this.b} ${this.exec}, ${saved}, ${this.exec}`, ...inner()] : []),
        `s_mov_${this.b} ${this.exec}, ${saved}`,
      ],
      () => [
        `s_cbranch_${condition} ${a}`,
        ...inner(),
        `s_branch ${b}`,
        ".long 0xd5030002",
        `${a}:`,
        ...inner(),
        `${b}:`,
      ],
      () => [`s_cbranch_${condition} ${a}`, ...inner(), this.pick(["", ".p2align 5"]), `${a}:`],
      () => [
        `s_mov_b32 ${counter}, 2`,
        `${a}:`,
        ...inner(),
        `s_sub_u32 ${counter}, ${counter}, 1`,
        `s_cbranch_scc0 ${a}`,
      ],
      () => {
        // A function is called twice, and calls nothing itself.
        const body = this.block(3);
        this.functions.push(`${a}:`, ...body, `s_setpc_b64 ${link}`);
        const call = () => [...this.address(a), `s_swappc_b64 ${link}, s[42:43]`, "s_load_dword s42, s[0:1], 0"];
        return [...call(), ...this.block(3), ...(isGcn(this.arch) ? call() : [`s_call_b64 ${link}, ${a}`])];
      },
      () => [
        ...[
          `s_lshr_b32 s44, s45, ${this.below(8)}`,
          "s_and_b32 s44, s44, 1",
          "s_lshl_b32 s44, s44, 2",
          ...this.address(c),
        ],
        ...["s_load_dword s44, s[42:43], s44", "s_waitcnt 0", "s_add_u32 s42, s42, s44", "s_addc_u32 s43, s43, 0"],
        ...["s_setpc_b64 s[42:43]", `${c}: .long ${a}-${c}, ${b}-${c}`, `${a}:`, ...inner(), `${b}:`],
      ],
    ];
    return this.pick(shapes)();
  }
}
