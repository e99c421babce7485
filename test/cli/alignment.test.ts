import { expect, test } from "vitest";
import { folderWith } from "./harness.js";

test("--alignment overrides a job's own", () => {
  const job = {
    version: 1,
    arch: "gfx1013",
    alignment: "console",
    memory: [{ name: "m", address: 0x1000, u32: [0, 0] }],
    compute: { shader: { file: "a.s", userData: [0x1000, 0] }, workgroups: [1, 1, 1], workgroupSize: [1, 1, 1] },
    expect: [{ memory: "m", u32: [7, 0] }],
  };
  const code = "v_mov_b32 v1, 7\nglobal_store_dword v0, v1, s[0:1] offset:1\ns_endpgm";
  const { wavelift } = folderWith({ "a.job.json": JSON.stringify(job), "a.s": code });
  expect(wavelift("run a.job.json --backend interpreter").status).toBe(0);
  expect(wavelift("run a.job.json --backend interpreter --alignment pc").stderr).toContain("is 1792");
});
