import { expect, test } from "vitest";
import { codeObject, rawJob, STORE_IDS, scaleJob } from "../formats/fixtures.js";
import { folderWith } from "./harness.js";

const FILES = () => ({
  "k.hsaco": codeObject(),
  "cut.hsaco": codeObject().subarray(0, 3000),
  "foreign.hsaco": "GIF89a",
  "empty.bin": "",
  "code.s": STORE_IDS,
  "typo.s": "s_nop 0\nv_frobnicate v0",
  "unknown.bin": new Uint8Array(Uint32Array.of(0xbf80_0000, 0xffff_ffff, 0xbf81_0000).buffer),
  "endless.s": "again: s_branch again",
});

const LOADING = {
  "cut-job": ['{"version": 1, "ar', /line 1, column 16: not valid JSON/],
  "binary-job": [Uint8Array.of(1, 0, 2), /a binary file/],
  cut: [scaleJob({ file: "cut.hsaco" }), /kernel.file: cut.hsaco: cut short or damaged: the file has 3000 bytes/],
  foreign: [scaleJob({ file: "foreign.hsaco" }), /kernel.file: foreign.hsaco: not a code object/],
  missing: [scaleJob({ file: "gone.hsaco" }), /kernel.file: can't read gone.hsaco: no such file/],
  processor: [scaleJob({}, { arch: "gfx9000" }), /arch: unknown processor "gfx9000".*gfx1030/],
  "other-processor": [scaleJob({}, { arch: "gfx1013" }), /k.hsaco: the code is for gfx1030, not for gfx1013/],
  name: [scaleJob({ name: "scael" }), /k.hsaco: there is no kernel "scael"; it has scale, geometry, places/],
  arguments: [scaleJob({ args: [] }), /kernel.args: scale takes 3 arguments/],
  key: [scaleJob({ workgroupsize: [] }), /kernel.workgroupsize: unknown key; did you mean "workgroupSize"/],
  mnemonic: [rawJob({ file: "typo.s" }), /typo.s:2:.*v_frobnicate/],
  opcode: [rawJob({ file: "unknown.bin" }), /unknown.bin: 0x0004: .*0xffffffff/],
};

const STRAY = {
  stray: [rawJob({ userData: [8, 1] }), /code.s: 0x0008: global_store_dword v1, v0, s\[0:1\]: .*0x10000001[04]/],
};

const ENDLESS = { endless: [rawJob({ file: "endless.s" }), /endless.s: 0x0000: s_branch.*budget of 50000.*--budget/] };

test.each([
  ["run --backend interpreter --budget 50000", { ...LOADING, ...STRAY, ...ENDLESS }],
  ["run --backend vulkan --validate", { ...LOADING, ...STRAY }],
  ["compile", LOADING],
])("%s names the file, the place and the cause", (command, cases) => {
  const jobs = Object.entries(cases).map(([name, [job, message]]) => ({ input: `${name}.job.json`, job, message }));
  const { wavelift } = folderWith({ ...FILES(), ...Object.fromEntries(jobs.map(({ input, job }) => [input, job])) });
  const { status, lines } = wavelift(`${command} --json ${jobs.map(({ input }) => input).join(" ")}`);
  expect(lines()).toEqual(
    jobs.map(({ input, message }) => ({
      input,
      ok: false,
      error: expect.stringMatching(new RegExp(`^${input}: .*${message.source}`)),
    })),
  );
  expect(status).toBe(1);
});

test.each([
  ["asm typo.s -o a.bin", /^typo.s:2:.*v_frobnicate/],
  ["asm gone.s -o a.bin", /^gone.s: can't read it: no such file/],
  ["asm k.hsaco -o a.bin", /^k.hsaco: this is a binary file/],
  ["asm code.s -o code.s/a.bin", /can't write code.s\/a.bin/],
  ["asm code.s -o a.bin --arch gfx700 --wave 32", /gfx700 has only waves of 64/],
  ["disasm unknown.bin --arch gfx9000", /unknown processor "gfx9000"/],
  ["run unknown.bin --backend interpreter", /unknown.bin: it is no job; `wavelift init`/],
  ["disasm empty.bin", /^empty.bin: the code is empty/],
  ["asm code.s -o code.s", /^code.s: the output would replace it/],
  ["disasm cut.hsaco", /^cut.hsaco: cut short or damaged/],
  ["compile foreign.hsaco", /foreign.hsaco: not a code object/],
  ["compile k.hsaco --kernel scael", /k.hsaco: there is no kernel "scael"; it has scale/],
])("%s", (commandLine, message) => {
  const { status, stderr } = folderWith(FILES()).wavelift(commandLine);
  expect(stderr).toMatch(message);
  expect(status).toBe(1);
});
