/** Seeded random programs that always end. v1 to v4 and s16 to s19 hold the state, which each exit stores. */

export const STATE_WORDS = 8;

/** Things that tie a lane to its wave. Without any, a program must compile to threads. */
export type Feature = "leaks" | "votes" | "crossLane" | "spills" | "barriers";

export class RandomProgram {
  private readonly lines: string[] = [];
  private labels = 0;
  private state: number;

  constructor(
    seed: number,
    private readonly wave: 32 | 64,
    private readonly features: readonly Feature[] = [],
  ) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
    this.add(`
      v_mad_u32_u24 v5, s12, 256, v0
      v_mul_lo_u32 v1, v5, 0x9e3779b1
      v_mul_lo_u32 v2, v5, 0x85ebca6b
      v_add_nc_u32 v3, 77, v5
      v_mov_b32 v4, 5
      v_lshlrev_b32 v5, 5, v5
      s_add_u32 s16, s12, ${seed}
      s_mov_b32 s17, 0x12345
      s_mov_b32 s18, 7
      s_mov_b32 s19, s12
      s_mov_b32 s20, 24`);
    if (features.includes("spills")) this.add("v_mov_b32 v7, 0\nscratch_store_dwordx4 v7, v[1:4], off");
    if (features.includes("barriers")) this.add("v_lshlrev_b32 v8, 2, v0\nds_write_b32 v8, v1\ns_barrier");
  }

  /** Nested ifs and loops on EXEC, as compilers write them. */
  structured(): string {
    this.statements(0, 4);
    this.store();
    return this.lines.join("\n");
  }

  /** Blocks with edges to anywhere. Each uses up fuel, and may end the program, in a loop's latch too. */
  graph(blocks: number): string {
    for (let block = 0; block < blocks; block++) {
      this.add(`block${block}:\ns_sub_u32 s20, s20, 1\ns_cbranch_scc1 ${this.pick(["out", "otherOut"])}`);
      this.statements(1, 2, true);
      if (this.chance(0.2)) {
        const past = this.label();
        this.add(`s_and_b32 s21, s17, 14\ns_cbranch_scc1 ${past}`);
        this.store();
        this.add(`s_endpgm\n${past}:`);
      }
      this.add(`s_mul_i32 s16, s16, 0x19660d\ns_add_u32 s16, s16, ${this.below(999)}`);
      for (let edges = 1 + this.below(2); edges > 0; edges--) this.branch(`block${this.below(blocks)}`, true);
      if (this.chance(0.3)) this.add(`s_branch block${this.below(blocks)}`);
    }
    this.add("otherOut:\nv_xor_b32 v1, 0x55, v1\nout:");
    this.store();
    return this.lines.join("\n");
  }

  private below(limit: number): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) % limit;
  }

  private chance(probability: number): boolean {
    return this.below(1000) < 1000 * probability;
  }

  private uses(feature: Feature, probability: number): boolean {
    return this.features.includes(feature) && this.chance(probability);
  }

  private pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  private label(): string {
    return `label${this.labels++}`;
  }

  /** `EXEC`, `VCC`, `_bW` and `mN` stand for what they are in the wave's size. */
  private add(text: string): void {
    const wide = this.wave === 64;
    this.lines.push(
      text
        .replaceAll("EXEC", wide ? "exec" : "exec_lo")
        .replaceAll("VCC", wide ? "vcc" : "vcc_lo")
        .replaceAll("_bW", `_b${this.wave}`)
        .replace(/\bm(\d+)\b/g, (_, n) => (wide ? `s[${30 + 2 * n}:${31 + 2 * n}]` : `s${30 + 2 * n}`)),
    );
  }

  private vector(): string {
    return `v${1 + this.below(4)}`;
  }

  private scalar(): string {
    return `s${16 + this.below(4)}`;
  }

  private compare(ones: number = 1): void {
    this.add(`v_bfe_u32 v6, ${this.vector()}, ${this.below(12)}, ${ones}\nv_cmp_eq_u32 VCC, 0, v6`);
  }

  private branch(target: string, mayVote: boolean): void {
    if (mayVote && this.uses("votes", 0.4)) {
      this.compare(5);
      this.add(`s_cbranch_${this.pick(["vccz", "vccnz"])} ${target}`);
      return;
    }
    this.add(`s_bitcmp1_b32 s16, ${8 + this.below(20)}`);
    this.add(`s_cbranch_scc${this.below(2)} ${target}`);
  }

  private store(): void {
    this.add("global_store_dwordx4 v5, v[1:4], s[2:3]");
    for (let index = 0; index < 4; index++) this.add(`v_mov_b32 v${10 + index}, s${16 + index}`);
    this.add("global_store_dwordx4 v5, v[10:13], s[2:3] offset:16");
  }

  private statements(depth: number, most: number, isConverged: boolean = depth === 0): void {
    for (let count = 1 + this.below(most); count > 0; count--) {
      this.simple(isConverged);
      if (depth >= 3 || this.chance(0.25 * depth)) continue;
      const kinds = [
        this.maskedIf,
        this.maskedIfElse,
        this.breakingLoop,
        this.narrowingLoop,
        this.uniformIf,
        this.countedLoop,
      ];
      this.pick(kinds).call(this, depth);
    }
  }

  private simple(isConverged: boolean): void {
    const [x, y] = [this.vector(), this.vector()];
    this.add(
      this.pick([
        `v_mad_u32_u24 ${x}, ${y}, ${3 + 2 * this.below(30)}, ${this.vector()}`,
        `v_xad_u32 ${x}, ${y}, ${this.scalar()}, ${this.vector()}`,
        `v_alignbit_b32 ${x}, ${y}, ${x}, ${1 + this.below(30)}`,
        `v_mov_b32 ${x}, ${y}`,
        `v_cmp_lt_u32 VCC, ${x}, ${y}\nv_cndmask_b32 ${x}, ${y}, ${this.vector()}, VCC`,
      ]),
    );
    if (isConverged || this.uses("leaks", 0.2))
      this.add(`s_lshl2_add_u32 ${this.scalar()}, ${this.scalar()}, ${this.scalar()}`);
    if (this.uses("leaks", 0.1)) this.add(`s_or_saveexec_bW m20, -1\nv_add_nc_u32 ${x}, 9, ${x}\ns_mov_bW EXEC, m20`);
    if (this.uses("leaks", 0.15))
      this.add(
        this.pick([`v_cmp_lt_u32 m21, ${x}, ${y}`, `v_cndmask_b32 ${x}, ${x}, 3, m21`, "s_xor_bW m21, m21, EXEC"]),
      );
    if (this.uses("spills", 0.3)) {
      const [lane, offset] = [this.below(3), 4 * this.below(3)];
      this.add(
        this.pick([
          `v_writelane_b32 v9, ${this.scalar()}, ${lane}`,
          `v_readlane_b32 s21, v9, ${lane}\nv_add_nc_u32 ${x}, s21, ${x}`,
          `v_mov_b32 v7, ${offset}\nscratch_store_dword v7, ${x}, off`,
          `v_mov_b32 v7, ${offset}\nscratch_load_dword ${x}, v7, off`,
          `v_and_b32 v7, 12, ${y}\nscratch_store_dword v7, ${x}, off`,
        ]),
      );
    }
    if (this.uses("crossLane", 0.25)) {
      this.add(
        this.pick([
          `v_readfirstlane_b32 ${this.scalar()}, ${x}`,
          `v_readlane_b32 ${this.scalar()}, ${x}, ${this.below(this.wave)}`,
          `v_add_nc_u32_dpp ${x}, ${y}, ${x} row_shr:${1 + this.below(7)} bound_ctrl:1`,
          `s_bcnt1_i32_bW ${this.scalar()}, EXEC`,
        ]),
      );
    }
    if (this.uses("barriers", 0.2)) {
      this.add(
        `ds_write_b32 v8, ${x}\ns_barrier\nv_xor_b32 v7, ${4 * this.wave + 4}, v8\nds_read_b32 ${y}, v7\ns_barrier`,
      );
    }
  }

  /** Compilers leave the skip out around short code. */
  private skippable(depth: number): void {
    const end = this.label();
    if (this.chance(0.2)) this.simple(false);
    else {
      this.add(`s_cbranch_execz ${end}`);
      this.statements(depth + 1, 2);
    }
    this.add(`${end}:`);
  }

  private maskedIf(depth: number): void {
    // A condition that few lanes meet, so that whole waves skip.
    this.compare(this.pick([1, 1, 6]));
    this.add(`s_and_saveexec_bW m${2 * depth}, VCC`);
    this.skippable(depth);
    this.add(`s_or_bW EXEC, EXEC, m${2 * depth}`);
  }

  private maskedIfElse(depth: number): void {
    const saved = `m${2 * depth}`;
    this.compare(this.pick([1, 1, 6]));
    this.add(`s_and_saveexec_bW ${saved}, VCC\ns_xor_bW ${saved}, EXEC, ${saved}`);
    this.skippable(depth);
    this.add(`s_andn2_saveexec_bW ${saved}, ${saved}`);
    this.skippable(depth);
    this.add(`s_or_bW EXEC, EXEC, ${saved}`);
  }

  private countDown(depth: number): void {
    this.add(`v_subrev_nc_u32 v${20 + depth}, 1, v${20 + depth}\nv_cmp_gt_i32 VCC, 0, v${20 + depth}`);
  }

  /** LLVM's loop, which collects the lanes that have left. */
  private breakingLoop(depth: number): void {
    const [left, head] = [`m${2 * depth}`, this.label()];
    this.add(`v_and_b32 v${20 + depth}, 3, ${this.vector()}\ns_mov_bW ${left}, 0\n${head}:`);
    this.statements(depth + 1, 2);
    this.countDown(depth);
    this.add(
      `s_or_bW ${left}, VCC, ${left}\ns_andn2_bW EXEC, EXEC, ${left}\ns_cbranch_execnz ${head}\ns_or_bW EXEC, EXEC, ${left}`,
    );
  }

  /** ACO's loop, which saves EXEC and narrows a copy, and leaves from the middle. */
  private narrowingLoop(depth: number): void {
    const [saved, active, head, end] = [`m${2 * depth}`, `m${2 * depth + 1}`, this.label(), this.label()];
    this.add(`v_and_b32 v${20 + depth}, 3, ${this.vector()}\ns_mov_bW ${saved}, EXEC\n${head}:`);
    this.simple(false);
    this.countDown(depth);
    this.add(
      `s_and_saveexec_bW ${active}, VCC\ns_andn2_bW ${active}, ${active}, EXEC\ns_cbranch_scc0 ${end}\ns_mov_bW EXEC, ${active}`,
    );
    this.statements(depth + 1, 2);
    this.add(`s_branch ${head}\n${end}:\ns_mov_bW EXEC, ${saved}`);
  }

  private uniformIf(depth: number): void {
    const end = this.label();
    if (this.chance(0.5)) this.branch(end, true);
    else
      this.add(
        `s_bitcmp1_b32 s16, ${this.below(4)}\ns_cselect_bW VCC, -1, 0\ns_and_bW VCC, EXEC, VCC\ns_cbranch_vccnz ${end}`,
      );
    this.statements(depth + 1, 2);
    this.add(`${end}:`);
  }

  private countedLoop(depth: number): void {
    const [counter, head] = [`s${22 + depth}`, this.label()];
    this.add(`s_and_b32 ${counter}, ${this.scalar()}, 1\n${head}:`);
    this.statements(depth + 1, 2);
    this.add(`s_sub_u32 ${counter}, ${counter}, 1\ns_cbranch_scc0 ${head}`);
  }
}
