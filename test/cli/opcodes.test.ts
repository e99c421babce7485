import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { folderWith, MAIN } from "./harness.js";

test("opcodes lists a processor's own instructions, with totals that add up", () => {
  const { wavelift } = folderWith({});
  const [{ arch, totals, opcodes }] = wavelift("opcodes --arch gfx700 --json").lines();
  const row = (name) => opcodes.find((candidate) => candidate.name === name);
  expect(arch).toBe("gfx700");
  expect(row("v_addc_u32")).toEqual({ name: "v_addc_u32", status: "exact" });
  expect(row("v_rcp_legacy_f32")).toMatchObject({ status: "approximate", detail: expect.any(String) });
  expect(row("s_rfe_b64")).toMatchObject({ status: "refused", detail: expect.stringContaining("trap handler") });
  expect(row("v_pk_add_f16")).toBeUndefined();
  expect(totals.exact + totals.approximate + totals.refused).toBe(opcodes.length);
  expect(totals.refused / opcodes.length).toBeLessThan(0.03);
});

test("opcodes prints a table, and refuses an unknown processor", () => {
  const { wavelift } = folderWith({});
  const { stdout } = wavelift("opcodes");
  expect(stdout).toMatch(/^s_memtime +approximate: a clock tells no time, .*$/m);
  expect(stdout).toMatch(/\ngfx1030: \d+ instructions, \d+ exact, \d+ approximate, \d+ refused\n$/);
  expect(wavelift("opcodes --arch gfx9")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("unknown processor"),
  });
});

test("long output reaches a slow reader whole, and ends quietly if the reader leaves", () => {
  const piped = (reader) =>
    spawnSync("bash", ["-o", "pipefail", "-c", `"$0" "$1" opcodes --json | ${reader}`, process.execPath, MAIN], {
      encoding: "utf8",
    });
  expect(JSON.parse(piped("(sleep 1; cat)").stdout).opcodes.length).toBeGreaterThan(1000);
  expect(piped("true")).toMatchObject({ status: 0, stderr: "" });
});
