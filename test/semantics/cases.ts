/** Runs many small cases as one program, since each Vulkan pipeline takes time. */
import { expect, test } from "vitest";
import { BACKENDS, type ProgramOptions, runProgram } from "../support/program.js";

export const UNTOUCHED: number = 0xcdcd_cdcd;

/** Results wait in the VGPRs from here up. */
const FIRST_ROW = 40;

/** Assembly that leaves its result in v20 and up, and the words that a thread must find there. */
export type Case = readonly [assembly: string, expected: (thread: number) => number | readonly number[]];

export interface Suite extends ProgramOptions {
  readonly workgroups?: number;
  /** Runs once. v3 holds four times the thread's number in the dispatch, and must be kept. */
  readonly setUp?: string;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, n) => n);
}

function wordsOf([, expected]: Case, thread: number): number[] {
  const words = expected(thread);
  return typeof words === "number" ? [words >>> 0] : words.map((word) => word >>> 0);
}

function hex(words: readonly number[]): string {
  return words.map((word) => word.toString(16)).join(" ");
}

/** A loop with one store, since a driver takes much longer over a store for each row. */
function storeRows(rows: number, threads: number): string {
  return `s_movk_i32 s20, ${rows}
    next_row:
      global_store_dword v3, v${FIRST_ROW}, s[2:3]
      ${range(rows - 1)
        .map((n) => `v_mov_b32 v${FIRST_ROW + n}, v${FIRST_ROW + n + 1}`)
        .join("\n")}
      v_add_nc_u32 v3, ${4 * threads}, v3
      s_sub_u32 s20, s20, 1
      s_cmp_lg_u32 s20, 0
      s_cbranch_scc1 next_row`;
}

/** Each case starts with all lanes active and `UNTOUCHED` in its result registers. A workgroup is one wave. */
export function testCases(name: string, suite: Suite, cases: readonly Case[]): void {
  const threads = (suite.wave ?? 32) * (suite.workgroups ?? 1);
  const lines = [`v_mad_u32_u24 v3, s12, ${suite.wave ?? 32}, v0`, "v_lshlrev_b32 v3, 2, v3", suite.setUp ?? ""];
  const firstRows: number[] = [];
  let rows = 0;
  for (const one of cases) {
    const results = range(wordsOf(one, 0).length).map((n) => `v${20 + n}`);
    firstRows.push(rows);
    lines.push(...results.map((register) => `v_mov_b32 ${register}, ${UNTOUCHED}`), one[0], "s_mov_b64 exec, -1");
    for (const register of results) lines.push(`v_mov_b32 v${FIRST_ROW + rows++}, ${register}`);
  }
  lines.push(storeRows(rows, threads));

  test.each(BACKENDS)(`${name} (%s)`, { timeout: 120_000 }, (backend) => {
    const output = runProgram(lines.join("\n"), { ...suite, backend, output: rows * threads });
    const failures = cases.flatMap((one, index) => {
      const wrong = range(threads).flatMap((thread) => {
        const wanted = wordsOf(one, thread);
        const got = wanted.map((_, n) => output[(firstRows[index] + n) * threads + thread]);
        const isRight = got.every((word, n) => word === wanted[n]);
        return isRight ? [] : [`${one[0]}: thread ${thread} has ${hex(got)}, not ${hex(wanted)}`];
      });
      return wrong.slice(0, 1);
    });
    expect(failures).toEqual([]);
  });
}
