import { type ProgramOptions, runProgram } from "../support/program.js";

/** Word 3 of a GCN V#, with the selectors x, y, z, w. By default 32-bit floats. */
export function word3(dataFormat = 4, numberFormat = 7): number {
  return 0xfac | (numberFormat << 12) | (dataFormat << 15);
}

export function setSgprs(first: number, words: readonly number[]): string {
  return words.map((word, n) => `s_mov_b32 s${first + n}, ${word >>> 0}`).join("\n");
}

/** Puts a V# of the input in s[16:19]. `high` is added to word 1. */
export function inputBuffer(records: number, high = 0, last = word3()): string {
  return setSgprs(16, [0, 1 | high, records, last]);
}

/** Runs on gfx700, by default in one lane, and gives `count` registers from v20 up, lane after lane. */
export function runGcn(
  text: string,
  count: number,
  options: ProgramOptions & { workgroupSize?: number } = {},
): number[] {
  const { workgroupSize = 1 } = options;
  const stores = Array.from(
    { length: count },
    (_, n) => `buffer_store_dword v${20 + n}, v1, s[8:11], 0 offen offset:${4 * n}`,
  );
  const program = `
    ${text}
    s_mov_b32 s11, ${word3()}
    v_mul_u32_u24 v1, ${4 * count}, v0
    ${stores.join("\n")}`;
  return runProgram(program, {
    processor: "gfx700",
    wave: 64,
    workgroupSize,
    output: count * workgroupSize,
    ...options,
  });
}
