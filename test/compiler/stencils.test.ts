import { expect, test, vi } from "vitest";
import { compile } from "../../src/compile.js";
import { DEFAULT_TARGET } from "../../src/ir/target.js";
import { buildProgram } from "../support/program.js";
import { validateSpirv } from "../support/vulkan.js";

const ROUTINES = `
  v_lshlrev_b32 v1, 2, v0
  global_load_dword v2, v1, s[0:1] glc
  v_log_f32 v2, v2
  ds_write_b32 v1, v2
  ds_read_b32 v2, v1 offset:4
  global_store_dword v1, v2, s[2:3]`;

const CASES = [
  { lds: 256, target: DEFAULT_TARGET },
  { lds: 1024, target: DEFAULT_TARGET },
  { lds: 256, target: { ...DEFAULT_TARGET, shiftsToPack: true } },
  { lds: 256, target: { ...DEFAULT_TARGET, fencesWait: true } },
].map(({ lds, target }) => ({ shader: buildProgram(ROUTINES, { ldsBytes: lds }).shader, target }));

test("a module is the same whichever modules its routines were written for before", async () => {
  const inTurn = CASES.map(({ shader, target }) => compile(shader, { target }).spirv);
  expect(new Set(inTurn.map(String)).size).toBe(CASES.length);
  for (const [index, { shader, target }] of CASES.entries()) {
    validateSpirv(inTurn[index]);
    vi.resetModules();
    const fresh = await import("../../src/compile.js");
    expect(fresh.compile(shader, { target }).spirv).toEqual(inTurn[index]);
  }
}, 60_000);
