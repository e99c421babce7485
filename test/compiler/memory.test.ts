import { describe, expect, it } from "vitest";
import { lanes, runBoth, STORE_V1 } from "./support.js";

const bytesOf = (words: number[]) => Array.from(new Uint8Array(Uint32Array.from(words).buffer));
const COUNTING = Array.from(new Uint32Array(Uint8Array.from(lanes(256, (byte) => byte)).buffer));

describe("on a host that needs alignment", () => {
  it.each([
    ["ushort", "short", "v2", 2],
    ["dword", "dword", "v2", 4],
    ["dwordx3", "dwordx3", "v[2:4]", 12],
  ])("global_load_%s and its store work at any address", (load, store, registers, size) => {
    const { output } = runBoth(
      `v_mul_u32_u24 v1, 17, v0
       global_load_${load} ${registers}, v0, s[0:1]
       global_store_${store} v1, ${registers}, s[2:3]`,
      { workgroupSize: 8, input: COUNTING, output: 34, target: { unalignedAccess: false } },
    );
    expect(bytesOf(output)).toEqual(lanes(136, (byte) => (byte % 17 < size ? Math.floor(byte / 17) + (byte % 17) : 0)));
  });
});

describe.each([
  ["in the workgroup's memory", 256],
  ["in a buffer, above the host's limit", 65536],
])("LDS %s", (_, ldsBytes) => {
  const options = { ldsBytes, workgroups: 3, output: 32, target: { maxWorkgroupBytes: 32768, unalignedAccess: false } };

  it("takes unaligned words and single bytes from neighbouring lanes", () => {
    const { output, info } = runBoth(
      `v_mul_u32_u24 v2, 5, v0
       v_mul_lo_u32 v3, v0, 0x01010101
       ds_write_b32 v2, v3
       ds_write_b8 v2, v2 offset:4
       ds_read_b32 v1, v2 offset:1
       ${STORE_V1}`,
      options,
    );
    expect(output).toEqual(lanes(32, (lane) => (((5 * lane) << 24) | (lane * 0x010101)) >>> 0));
    expect(info.workgroupBufferBytes).toBe(ldsBytes > 32768 ? ldsBytes : 0);
  });

  it("reads zeros past its end, and drops stores there", () => {
    const { output } = runBoth(
      `v_lshl_add_u32 v2, v0, 2, ${ldsBytes - 64}
       v_add_nc_u32 v3, 1, v0
       ds_write_b32 v2, v3
       ds_add_rtn_u32 v4, v2, v3
       ds_read_b32 v1, v2
       v_add_nc_u32 v1, v1, v4
       ${STORE_V1}`,
      options,
    );
    expect(output).toEqual(lanes(32, (lane) => (lane < 16 ? 3 * (lane + 1) : 0)));
  });
});

describe("scratch", () => {
  it.each([
    [64, "auto"],
    [64, "wave"],
    [8192, "auto"],
    [8192, "wave"],
  ] as const)("of %i bytes is each lane's own, with lanes %s", (scratchBytes, mapping) => {
    const { output, info } = runBoth(
      `v_mov_b32 v5, 0
       v_add_nc_u32 v1, 100, v0
       v_add_nc_u32 v2, 200, v0
       scratch_store_dwordx2 v5, v[1:2], off
       v_and_b32 v4, 4, v0
       scratch_store_byte v4, v0, off offset:1
       scratch_load_dword v1, v4, off
       scratch_load_dword v2, v5, off
       v_add_nc_u32 v1, v1, v2
       ${STORE_V1}`,
      { scratchBytes, lanes: mapping, workgroupSize: 40, workgroups: 2, output: 40 },
    );
    expect(output).toEqual(lanes(40, (id) => (id & 4 ? 300 + 2 * id + 256 * id : 2 * (100 + id + 256 * id))));
    expect(info.workgroupBufferBytes > 0).toBe(scratchBytes > 64);
  });
});
