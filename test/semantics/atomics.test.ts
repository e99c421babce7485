import { RAW_BUFFER } from "../support/program.js";
import { type Case, range, testCases, UNTOUCHED } from "./cases.js";
import { max, min, operandsAt, operandWords, s, split, u } from "./integers.js";

const input = operandWords(32);
const suite = () => ({
  input,
  ldsBytes: 1024,
  scratchBytes: 16,
  regions: [{ name: "spare", address: 0x4_0000_0000, bytes: new Uint8Array(1024) }],
  setUp: `v_mul_u32_u24 v5, 24, v0
          global_load_dwordx4 v[10:13], v5, s[0:1]
          global_load_dwordx2 v[14:15], v5, s[0:1] offset:16
          v_lshlrev_b32 v6, 3, v0
          s_mov_b32 s24, 0
          s_mov_b32 s25, 4
          s_movk_i32 s26, 1024
          s_mov_b32 s27, ${RAW_BUFFER}`,
});

type Update = (old: bigint, x: bigint, y: bigint, bits: number) => bigint;

/** By the global and the DS mnemonic. */
const UPDATES: readonly (readonly [global: string | undefined, ds: string, Update])[] = [
  ["swap", "wrxchg_rtn_b", (_old, x) => x],
  ["add", "add_rtn_u", (old, x) => old + x],
  ["sub", "sub_rtn_u", (old, x) => old - x],
  ["umin", "min_rtn_u", (old, x) => min(old, x)],
  ["umax", "max_rtn_u", (old, x) => max(old, x)],
  ["smin", "min_rtn_i", (old, x, _y, bits) => min(s(bits, old), s(bits, x))],
  ["smax", "max_rtn_i", (old, x, _y, bits) => max(s(bits, old), s(bits, x))],
  ["and", "and_rtn_b", (old, x) => old & x],
  ["or", "or_rtn_b", (old, x) => old | x],
  ["xor", "xor_rtn_b", (old, x) => old ^ x],
  ["inc", "inc_rtn_u", (old, x) => (old >= x ? 0n : old + 1n)],
  ["dec", "dec_rtn_u", (old, x) => (old === 0n || old > x ? x : old - 1n)],
  [undefined, "rsub_rtn_u", (old, x) => x - old],
];

/** Each lane's slot starts as its first operand. The results are what the atomic gave and what it left. */
function onOwnSlot(space: "global" | "ds", bits: number, assembly: string, update: Update): Case {
  const [before, after] =
    space === "ds"
      ? ["ds_write_b64 v6, v[10:11]", "ds_read_b64 v[22:23], v6"]
      : ["global_store_dwordx2 v6, v[10:11], s[24:25]", "global_load_dwordx2 v[22:23], v6, s[24:25] glc"];
  return [
    `${before}\n${assembly}\n${after}`,
    (lane) => {
      const [old, x, y] = operandsAt(input, lane);
      const updated = split(update(u(bits, old), u(bits, x), u(bits, y), bits), 2);
      const [oldLow, oldHigh] = split(old, 2);
      return bits === 64 ? [oldLow, oldHigh, ...updated] : [oldLow, UNTOUCHED, updated[0], oldHigh];
    },
  ];
}

const compareSwap: Update = (old, x, y) => (old === x ? y : old);

for (const bits of [32, 64]) {
  const [result, x, y] = bits === 32 ? ["v20", "v12", "v14"] : ["v[20:21]", "v[12:13]", "v[14:15]"];
  const suffix = bits === 32 ? "" : "_x2";
  const comparandLast =
    bits === 32
      ? "v_mov_b32 v16, v14\nv_mov_b32 v17, v12\nglobal_atomic_cmpswap v20, v6, v[16:17], s[24:25] glc"
      : "v_mov_b32 v16, v12\nv_mov_b32 v17, v13\nglobal_atomic_cmpswap_x2 v[20:21], v6, v[14:17], s[24:25] glc";

  testCases(`${bits}-bit global atomics`, suite(), [
    ...UPDATES.flatMap(([name, , update]) =>
      name
        ? [onOwnSlot("global", bits, `global_atomic_${name}${suffix} ${result}, v6, ${x}, s[24:25] glc`, update)]
        : [],
    ),
    onOwnSlot("global", bits, comparandLast, compareSwap),
  ]);

  testCases(`${bits}-bit LDS atomics`, suite(), [
    ...UPDATES.map(([, name, update]) => onOwnSlot("ds", bits, `ds_${name}${bits} ${result}, v6, ${x}`, update)),
    onOwnSlot("ds", bits, `ds_cmpst_rtn_b${bits} ${result}, v6, ${x}, ${y}`, compareSwap),
    onOwnSlot("ds", bits, `ds_mskor_rtn_b${bits} ${result}, v6, ${x}, ${y}`, (old, mask, set) => (old & ~mask) | set),
  ]);
}

function onFloats(old: number, x: number, y: number, assembly: string, left: number): Case {
  const operands = [old, x, y].map((bits, n) => `v_mov_b32 v${16 + n}, ${bits}`).join("\n");
  return [`${operands}\nds_write_b32 v6, v16\n${assembly}\nds_read_b32 v20, v6`, () => left];
}

testCases("rarer atomics", suite(), [
  onOwnSlot("global", 32, "global_atomic_csub v20, v6, v12, s[24:25] glc", (old, x) => max(old - x, 0n)),
  onOwnSlot("global", 32, "v_mov_b32 v20, v12\nbuffer_atomic_sub v20, v6, s[24:27], 0 offen glc", (old, x) => old - x),
  onOwnSlot("ds", 32, "ds_wrap_rtn_b32 v20, v6, v12, v14", (old, x, y) => (old >= x ? old - x : old + y)),
  onOwnSlot("ds", 64, "ds_condxchg32_rtn_b64 v[20:21], v6, v[12:13]", (old, x) => {
    const [low, high] = [0n, 32n].map((at) => ((x >> at) & 0x8000_0000n ? u(31, x >> at) : u(32, old >> at)));
    return low | (high << 32n);
  }),
  [
    "ds_write2_b32 v6, v0, v3 offset1:1\nds_wrxchg2_rtn_b32 v[20:21], v6, v3, v0 offset1:1\nds_read_b64 v[22:23], v6",
    (lane) => [lane, 4 * lane, 4 * lane, lane],
  ],
  [
    `v_mov_b32 v16, 4
     v_mov_b32 v17, 0x70000000
     flat_store_dword v[16:17], v0
     flat_atomic_add v20, v[16:17], v3 glc
     flat_load_dword v21, v[16:17]`,
    (lane) => [lane, 5 * lane],
  ],
  ["v_mov_b32 v20, 1\nbuffer_atomic_add v20, v6, s[24:27], 0 offen offset:1024 glc", () => 0],
  ["ds_add_rtn_u32 v20, v6, v0 offset:1024", () => 0],
  onFloats(3, 4, 0, "ds_add_f32 v6, v17", 0),
  onFloats(3, 4, 0, "s_denorm_mode 15\nds_add_f32 v6, v17\ns_denorm_mode 12", 7),
  onFloats(0x3f80_0000, 0x4000_0000, 0, "ds_add_f32 v6, v17", 0x4040_0000),
  onFloats(0, 0x8000_0000, 0, "ds_min_f32 v6, v17", 0x8000_0000),
  onFloats(0xbf80_0000, 0x7fc0_0000, 0, "ds_max_f32 v6, v17", 0xbf80_0000),
  onFloats(0xbf80_0000, 0x7f80_0001, 0, "ds_max_f32 v6, v17", 0x7fc0_0001),
  onFloats(0x8000_0000, 0, 5, "ds_cmpst_f32 v6, v17, v18", 5),
  onFloats(0x7fc0_0000, 0x7fc0_0000, 5, "ds_cmpst_f32 v6, v17, v18", 0x7fc0_0000),
]);

const total = range(32).reduce((sum, lane) => sum + lane);

testCases("operations that a wave makes once, and those that only gfx10.1 has", { ...suite(), processor: "gfx1013" }, [
  ["v_mov_b32 v5, 0\nds_write_b32 v5, v5\nds_add_u32 v5, v0\nds_read_b32 v20, v5", () => total],
  [
    "s_mov_b32 m0, 0\ns_mov_b32 exec_lo, 0xff0\nds_append v20\nds_append v21\nds_consume v22\nds_read_b32 v23, v5",
    (lane) => [0, 8, 16, 8].map((added) => (lane >= 4 && lane < 12 ? total + added : UNTOUCHED)),
  ],
  ["ds_write2_b32 v6, v0, v3 offset1:1\nds_add_src2_u32 v6 offset:1\nds_read_b32 v20, v6", (lane) => 5 * lane],
  ["v_add_nc_u32 v5, 4, v6\nds_write_src2_b32 v5 offset:0x7fff\nds_read_b32 v20, v5", (lane) => 5 * lane],
  [
    `s_mov_b32 s20, 7
     s_mov_b32 s21, 9
     s_store_dwordx2 s[20:21], s[24:25], 8
     s_atomic_add s21, s[24:25], 8 glc
     s_buffer_atomic_sub s20, s[24:27], 12
     s_dcache_wb
     s_load_dwordx2 s[22:23], s[24:25], 8 glc
     v_mov_b32 v20, s21
     v_mov_b32 v21, s22
     v_mov_b32 v22, s23`,
    () => [7, 16, 2],
  ],
]);
