import { type ProgramOptions, runProgram } from "../support/program.js";

const WAVE = 32;

/**
 * Runs all snippets in one program, with a lane for each row of `inputs`. A row's 64-bit values are loaded into
 * `v[10:11]`, `v[12:13]` and so on. A snippet finds `v[4:5]` zeroed and leaves its result there.
 * Gives each snippet's results by lane.
 */
export function runSnippets(snippets: readonly string[], inputs: readonly bigint[][], options: ProgramOptions) {
  const columns = inputs[0].length;
  const groups = Math.ceil(inputs.length / WAVE);
  const lanes = groups * WAVE;
  // Each row of workgroups runs one snippet. They share a store, which is what drivers take longest to compile.
  const text = [
    `v_mad_u32_u24 v0, s12, ${WAVE}, v0`,
    `v_mul_u32_u24 v1, ${8 * columns}, v0`,
    ...inputs[0].map(
      (_, n) => `buffer_load_dwordx2 v[${10 + 2 * n}:${11 + 2 * n}], v1, s[4:7], 0 offen offset:${8 * n}`,
    ),
    "v_mov_b32 v4, 0",
    "v_mov_b32 v5, 0",
    ...snippets.flatMap((snippet, n) => [`s_cmp_eq_u32 s13, ${n}`, `s_cbranch_scc0 after${n}`, snippet, `after${n}:`]),
    `s_mul_i32 s13, s13, ${lanes}`,
    "v_mad_u32_u24 v1, s13, 1, v0",
    "v_lshlrev_b32 v1, 3, v1",
    "buffer_store_dwordx2 v[4:5], v1, s[8:11], 0 offen",
  ].join("\n");
  const input = new Uint32Array(BigUint64Array.from(inputs.flat()).buffer);
  const workgroups = [groups, snippets.length, 1] as const;
  const words = runProgram(text, { ...options, workgroups, input, output: 2 * snippets.length * lanes });
  const results = new BigUint64Array(Uint32Array.from(words).buffer);
  return snippets.map((_, n) => inputs.map((_row, lane) => results[n * lanes + lane]));
}

/** The interpreter, and both levels on the device. */
export const RUNS: readonly [string, ProgramOptions][] = [
  ["the interpreter", {}],
  ["Vulkan, exact", { backend: "vulkan", float: "exact" }],
  ["Vulkan, fast", { backend: "vulkan", float: "fast" }],
];
