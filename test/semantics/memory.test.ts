import { SCRATCH_DESCRIPTOR } from "../../src/guest/apertures.js";
import { RAW_BUFFER } from "../support/program.js";
import { type Case, range, testCases, UNTOUCHED } from "./cases.js";

const bytes = Uint8Array.from(range(4096), (n) => n * 37 + (n >> 8) * 11 + 5);
const input = new Uint32Array(bytes.buffer);
const view = new DataView(bytes.buffer);
const dwordAt = (address: number): number => view.getUint32(address, true);
const dwordsAt = (address: number, count: number): number[] => range(count).map((n) => dwordAt(address + 4 * n));

const SPARE = 0x4_0000_0000;
const spare = () => [{ name: "spare", address: SPARE, bytes: new Uint8Array(4096) }];

/** How one space spells an access at byte `offset` of this lane's 32 bytes. */
interface Spelling {
  readonly setUp: string;
  readonly access: (verb: "load" | "store", size: string, data: string, offset: number) => string;
}

const DS_SIZES: Record<string, string> = {
  ...{ ubyte: "u8", sbyte: "i8", ushort: "u16", sshort: "i16", byte: "b8", short: "b16" },
  ...{ dword: "b32", dwordx2: "b64", dwordx3: "b96", dwordx4: "b128" },
};

function flatLike(kind: string, address: string, rest: string): Spelling["access"] {
  return (verb, size, data, offset) =>
    `${kind}_${verb}_${size} ${verb === "load" ? `${data}, ${address}` : `${address}, ${data}`}${rest} offset:${offset}`;
}

function buffer(descriptor: readonly number[], rest: string): Spelling {
  return {
    setUp: descriptor.map((word, n) => `s_mov_b32 s${24 + n}, ${word}`).join("\n"),
    access: (verb, size, data, offset) => `buffer_${verb}_${size} ${data}, ${rest} offset:${offset}`,
  };
}

const SPELLINGS: Record<string, Spelling> = {
  global: { setUp: "s_mov_b32 s24, 0\ns_mov_b32 s25, 4", access: flatLike("global", "v6", ", s[24:25]") },
  scratch: { setUp: "v_and_b32 v6, 32, v6", access: flatLike("scratch", "v6", ", off") },
  flat: {
    // Lanes take turns at guest memory, LDS, guest memory and scratch.
    setUp: `s_mov_b64 s[24:25], src_shared_base
            s_mov_b64 s[26:27], src_private_base
            v_and_b32 v5, 3, v0
            v_cmp_eq_u32 vcc_lo, 1, v5
            v_cndmask_b32 v7, 4, s25, vcc_lo
            v_cmp_eq_u32 vcc_lo, 3, v5
            v_cndmask_b32 v7, v7, s27, vcc_lo
            v_cndmask_b32 v6, v6, 64, vcc_lo`,
    access: flatLike("flat", "v[6:7]", ""),
  },
  buffer: buffer([0, 4, 4096, RAW_BUFFER], "v6, s[24:27], 0 offen"),
  "strided buffer": buffer([0, 4 | (32 << 16), 32, 0x1101_6fac], "v0, s[24:27], 16 idxen"),
  "scratch buffer": buffer(SCRATCH_DESCRIPTOR, "off, s[24:27], 0"),
  LDS: {
    setUp: "",
    access: (verb, size, data, offset) => {
      const type = size.replace(/^[a-z0-9]+/, (stem) => DS_SIZES[stem]);
      if (verb === "store") return `ds_write_${type} v6, ${data} offset:${offset}`;
      return `ds_read_${type.replace("b16", "u16")} ${data}, v6 offset:${offset}`;
    },
  },
};

const low = (value: number): number => (UNTOUCHED & ~0xffff) | (value & 0xffff);
const high = (value: number): number => (UNTOUCHED & 0xffff) | (value << 16);

for (const [name, { setUp, access }] of Object.entries(SPELLINGS)) {
  const load = (size: string, data: string, offset: number, expected: (at: number) => number | number[]): Case => [
    access("load", size, data, offset),
    (lane) => expected(16 * lane + offset),
  ];
  const store = (size: string, data: string, offset: number, from: number, length: number): Case => [
    [
      access("store", "dwordx4", "v[12:15]", 16),
      access("store", size, data, 16 + offset),
      access("load", "dwordx4", "v[20:23]", 16),
    ].join("\n"),
    (lane) => {
      const result = new Uint8Array(16).fill(0xee);
      result.set(bytes.subarray(16 * lane + from, 16 * lane + from + length), offset);
      return [...new Uint32Array(result.buffer)];
    },
  ];
  const prologue = [
    "v_lshlrev_b32 v5, 4, v0\nglobal_load_dwordx4 v[8:11], v5, s[0:1]\nv_lshlrev_b32 v6, 5, v0",
    ...range(4).map((n) => `v_mov_b32 v${12 + n}, 0xeeeeeeee`),
    setUp,
    access("store", "dwordx4", "v[8:11]", 0),
  ].join("\n");

  testCases(
    `${name} loads and stores`,
    { input, regions: spare(), ldsBytes: 1024, scratchBytes: 96, setUp: prologue },
    [
      load("ubyte", "v20", 3, (at) => view.getUint8(at)),
      load("sbyte", "v20", 5, (at) => view.getInt8(at)),
      load("ushort", "v20", 6, (at) => view.getUint16(at, true)),
      load("sshort", "v20", 3, (at) => view.getInt16(at, true)),
      load("ubyte_d16", "v20", 1, (at) => low(view.getUint8(at))),
      load("sbyte_d16", "v20", 2, (at) => low(view.getInt8(at))),
      load("sbyte_d16_hi", "v20", 7, (at) => high(view.getInt8(at))),
      load("short_d16_hi", "v20", 10, (at) => high(view.getUint16(at, true))),
      load("dword", "v20", 5, dwordAt),
      load("dwordx2", "v[20:21]", 8, (at) => dwordsAt(at, 2)),
      load("dwordx3", "v[20:22]", 2, (at) => dwordsAt(at, 3)),
      store("byte", "v9", 7, 4, 1),
      store("byte_d16_hi", "v9", 1, 6, 1),
      store("short", "v10", 3, 8, 2),
      store("short_d16_hi", "v10", 14, 10, 2),
      store("dword", "v11", 6, 12, 4),
      store("dwordx2", "v[8:9]", 4, 0, 8),
      store("dwordx3", "v[9:11]", 1, 4, 12),
    ],
  );
}

/** The workgroup's id, which is zero, hides each word from constant folding. */
function described(stride: number, records: number, word3: number, assembly: string, swizzled = false): string {
  const words = [0, (1 | (stride << 16) | (swizzled ? 1 << 31 : 0)) >>> 0, records, word3];
  return `${words.map((word, n) => `s_add_u32 s${24 + n}, s12, ${word}`).join("\n")}\n${assembly}`;
}

const inMode = (mode: number): number => 0x0101_6fac | (mode << 28);
const BY_RECORD = "buffer_load_dwordx2 v[20:21], v[6:7], s[24:27], 4 idxen offen offset:4";
const BY_BYTE = "buffer_load_dwordx2 v[20:21], v3, s[24:27], 8 offen";

/** Lane n reads two dwords of record n / 4, from byte 4 * (n % 4) + 4. */
function records(stride: number, inRange: (index: number, offset: number) => boolean): Case[1] {
  return (lane) =>
    [4, 8].map((start) => {
      const offset = start + 4 * (lane & 3);
      return inRange(lane >> 2, offset) ? dwordAt(4 + stride * (lane >> 2) + offset) : 0;
    });
}

testCases(
  "buffer ranges and swizzles",
  { input, setUp: "v_lshrrev_b32 v6, 2, v0\nv_and_b32 v7, 12, v3\nv_mov_b32 v8, -4" },
  [
    [described(16, 5, inMode(0), BY_RECORD), records(16, (index, offset) => index < 5 && offset < 16)],
    [described(16, 5, inMode(1), BY_RECORD), records(16, (index) => index < 5)],
    [described(0, 5, inMode(1), BY_RECORD), records(0, () => true)],
    [described(16, 1, inMode(2), BY_RECORD), records(16, () => true)],
    [described(16, 0, inMode(2), BY_RECORD), () => [0, 0]],
    [
      described(0, 62, inMode(3), BY_BYTE),
      (lane) => [8, 12].map((start) => (start + 4 * lane + 4 <= 62 ? dwordAt(start + 4 * lane) : 0)),
    ],
    [described(0, 4, inMode(3), BY_BYTE), () => [0, 0]],
    [described(0, 64, inMode(3), "buffer_load_dword v20, v8, s[24:27], 0 offen"), () => 0],
    [described(0, 4096, 0x3100_0fac, BY_BYTE), () => [0, 0]],
    [described(0, 4096, 0xb101_6fac, BY_BYTE), () => [UNTOUCHED, UNTOUCHED]],
    [
      // Records of 12 bytes, interleaved in groups of 16, with the lane's number added to the index.
      described(
        12,
        20,
        inMode(3) | (1 << 21) | (1 << 23),
        "buffer_load_dwordx3 v[20:22], off, s[24:27], 0 offset:4",
        true,
      ),
      (lane) => [1, 2, 3].map((n) => (lane < 20 && n < 3 ? input[48 * (lane >> 4) + 16 * n + (lane & 15)] : 0)),
    ],
  ],
);

const scalars = (count: number): string =>
  range(count)
    .map((n) => `v_mov_b32 v${20 + n}, s${32 + n}`)
    .join("\n");

testCases("scalar loads and other ways to form an address", { input, ldsBytes: 1024, scratchBytes: 64 }, [
  [`s_load_dwordx16 s[32:47], s[0:1], 0x20\n${scalars(16)}`, () => dwordsAt(32, 16)],
  [`s_movk_i32 s20, 0x103\ns_load_dwordx2 s[32:33], s[0:1], s20 offset:-8\n${scalars(2)}`, () => dwordsAt(0xf8, 2)],
  [`s_mov_b64 s[32:33], s[0:1]\ns_load_dwordx8 s[32:39], s[32:33], 4\n${scalars(8)}`, () => dwordsAt(4, 8)],
  [`s_mov_b64 exec, 0\ns_load_dword s32, s[0:1], 8\ns_mov_b64 exec, -1\n${scalars(1)}`, () => dwordAt(8)],
  [described(0, 18, 0, `s_buffer_load_dwordx4 s[32:35], s[24:27], 8\n${scalars(4)}`), () => [...dwordsAt(8, 2), 0, 0]],
  [described(4, 5, 0, `s_buffer_load_dwordx4 s[32:35], s[24:27], 8\n${scalars(4)}`), () => [...dwordsAt(8, 3), 0]],
  [
    described(0, 64, 0, `s_mov_b32 s20, -4\ns_buffer_load_dwordx2 s[32:33], s[24:27], s20\n${scalars(2)}`),
    () => [0, 0],
  ],
  ["global_load_dword_addtid v20, s[0:1] offset:8", (lane) => input[lane + 2]],
  [
    "v_add_nc_u32 v20, 16, v3\nv_mov_b32 v21, s1\nglobal_load_dwordx2 v[20:21], v[20:21], off offset:-12",
    (lane) => dwordsAt(4 + 4 * lane, 2),
  ],
  [
    "s_mov_b32 m0, 64\nbuffer_load_dword v3, s[4:7], 0 offen offset:8 lds\nds_read_b32 v20, v3 offset:72",
    (lane) => input[lane + 2],
  ],
  ["s_mov_b32 m0, 16\nds_write_addtid_b32 v0 offset:4\nds_read_b32 v20, v3 offset:20", (lane) => lane],
  ["s_mov_b32 m0, 8\nds_read_addtid_b32 v20 offset:12", (lane) => lane],
  [
    `ds_write2st64_b32 v3, v0, v3 offset0:1 offset1:3
     v_mov_b32 v20, v3
     ds_read2_b32 v[20:21], v20 offset0:192 offset1:64`,
    (lane) => [4 * lane, lane],
  ],
  [
    `v_lshlrev_b32 v5, 3, v0
     global_load_dwordx4 v[8:11], v5, s[0:1]
     ds_write2_b64 v5, v[8:9], v[10:11] offset0:64
     ds_read2st64_b64 v[20:23], v5 offset0:1`,
    (lane) => dwordsAt(8 * lane, 4),
  ],
  ["ds_write_b32 v3, v0 offset:960\nds_read_b32 v20, v3 offset:960", (lane) => (lane < 16 ? lane : 0)],
  ["scratch_store_dword v3, v0, off\nscratch_load_dword v20, v3, off", (lane) => (lane < 16 ? lane : 0)],
  [
    `${SCRATCH_DESCRIPTOR.map((word, n) => `s_mov_b32 s${24 + n}, ${word}`).join("\n")}
     s_movk_i32 s20, 0x100
     buffer_store_dword v0, off, s[24:27], s20 offset:4
     s_mov_b32 s20, 20
     scratch_load_dword v20, off, s20 offset:-8`,
    (lane) => lane,
  ],
]);
