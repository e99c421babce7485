import { range, testCases, UNTOUCHED } from "./cases.js";

const indexOf = (thread: number): number => thread >> 5;
const fill = range(4).map((n) => `v_add_nc_u32 v${28 + n}, ${100 * (n + 1)}, v0\ns_mov_b32 s${100 + n}, ${10 + n}`);
const element = (thread: number, n: number): number => (n < 4 ? 100 * (n + 1) : 0) + (thread & 31);
const copyVectors = range(4).map((n) => `v_mov_b32 v${20 + n}, v${28 + n}`);
const copyScalars = range(4).map((n) => `v_mov_b32 v${20 + n}, s${100 + n}`);
const lines = (...parts: (string | string[])[]): string => parts.flat().join("\n");

// M0 is the workgroup's id, and the last two workgroups index past the 32 VGPRs.
testCases("M0-relative access", { workgroups: 6, vgprs: 32 }, [
  [lines(fill, "s_mov_b32 m0, s12", "v_movrels_b32 v20, v28"), (thread) => element(thread, indexOf(thread))],
  [lines("s_and_b32 m0, s12, 1", "v_movrels_b32 v20, v29"), (thread) => element(thread, 1 + (indexOf(thread) & 1))],
  [lines("s_mov_b32 m0, 2", "v_movrels_b32 v20, v28"), (thread) => element(thread, 2)],
  [lines("s_mov_b32 m0, -1", "v_movrels_b32 v20, v29"), (thread) => thread & 31],
  [
    lines("s_mov_b32 m0, s12", "v_cmpx_lt_u32 3, v0", "v_movreld_b32 v28, 7", "s_mov_b32 exec_lo, -1", copyVectors),
    (thread) => range(4).map((n) => (n === indexOf(thread) && (thread & 31) > 3 ? 7 : element(thread, n))),
  ],
  [
    lines(fill, "s_and_b32 m0, s12, 1", "v_movrelsd_b32 v20, v30"),
    (thread) => range(2).map((n) => (n === (indexOf(thread) & 1) ? element(thread, 2 + n) : UNTOUCHED)),
  ],
  [
    lines("s_and_b32 s20, s12, 3", "s_or_b32 m0, s20, 0x10000", "v_movrelsd_2_b32 v20, v28"),
    (thread) => [UNTOUCHED, element(thread, indexOf(thread) & 3)],
  ],
  [
    lines("v_swaprel_b32 v30, v28", copyVectors),
    (thread) => {
      const order = range(4);
      order[3] = indexOf(thread) & 3;
      order[indexOf(thread) & 3] = 3;
      return order.map((n) => element(thread, n));
    },
  ],
  [
    lines("s_and_b32 m0, s12, 3", "s_movrels_b32 s20, s100", "v_mov_b32 v20, s20"),
    (thread) => 10 + (indexOf(thread) & 3),
  ],
  [
    lines("s_and_b32 m0, s12, 2", "s_movrels_b64 s[20:21], s[100:101]", "v_mov_b32 v20, s20", "v_mov_b32 v21, s21"),
    (thread) => [10 + (indexOf(thread) & 2), 11 + (indexOf(thread) & 2)],
  ],
  [
    lines("s_mov_b32 m0, s12", "s_movreld_b32 s100, 1", copyScalars),
    (thread) => range(4).map((n) => (n === indexOf(thread) ? 1 : 10 + n)),
  ],
  [
    lines(fill, "s_and_b32 m0, s12, 2", "s_movreld_b64 s[100:101], -2", copyScalars),
    (thread) => (indexOf(thread) & 2 ? [10, 11, -2, -1] : [-2, -1, 12, 13]),
  ],
  [lines(fill, "s_mov_b32 m0, 0x20001", "s_movrelsd_2_b32 s101, s100", copyScalars), () => [10, 11, 12, 11]],
]);
