import { afterAll, expect, test } from "vitest";
import { assemble, compile, interpret, link, loadJob, loadShader } from "../../src/index.js";
import { openDevice } from "../../src/vulkan/index.js";
import { drawJob, EXPORT_VERTEX } from "../draw/support.js";
import { word3 } from "./support.js";

const ARCH = { arch: "gfx700", wave: 64 } as const;
const device = openDevice({ validate: true });
afterAll(() => device.close());

const wordsOf = (text: string) => [...new Uint32Array(assemble(text, ARCH).slice().buffer)];

/** What both back ends leave in a region. */
function run(file: object, files: Record<string, string>, region: string) {
  const job = loadJob(file, (path) => new TextEncoder().encode(files[path]));
  const bytes = interpret(job).memory.get(region);
  expect(device.run(job).memory.get(region)).toEqual(bytes);
  return bytes.buffer;
}

test("a vertex shader calls its fetch shader", () => {
  const fetch = `s_load_dwordx4 s[8:11], s[2:3], 0
    buffer_load_format_xyzw v[10:13], v0, s[8:11], 0 idxen
    buffer_load_format_xyzw v[14:17], v0, s[8:11], 0 idxen offset:16
    s_setpc_b64 s[0:1]`;
  const { job, files } = drawJob({
    wave: 64,
    vs: `s_swappc_b64 s[0:1], s[0:1]${EXPORT_VERTEX}`,
    ps: "v_interp_mov_f32 v4, p0, attr0.x\nexp mrt0 v4, v4, v4, v4 done vm",
    memory: [
      { name: "fetch", u32: wordsOf(fetch) },
      { name: "table", u32: [0x10000, 32 << 16, 3, word3(14)] },
    ],
  });
  job.draw.vertex.userData = [0x30000, 0, 0x40000, 0];
  const color = run({ ...job, arch: "gfx700", plan: { buffers: 1 } }, files, "color");
  expect([...new Float32Array(color)]).toEqual(new Array(64).fill(1));
});

const RETURN = "s_setpc_b64 s[30:31]";
const CALL = "s_swappc_b64 s[30:31], s[0:1]";

/** s[0:1] point to the callee, and s[2:3] to a table with that pointer at byte 8. Gives v1. */
function call(text: string, callee: string, pointer = 0x5000) {
  const shader = { file: "a.s", address: 0x9000, userData: [pointer, 0, 0x6000, 0, 0x7000, 0, 4, word3()] };
  const memory = [
    { name: "callee", address: 0x5000, u32: wordsOf(callee) },
    { name: "table", address: 0x6000, u64: [0, 0x5000] },
    { name: "out", address: 0x7000, size: 4 },
  ];
  const file = {
    version: 1,
    arch: "gfx700",
    memory,
    compute: { shader, workgroups: [1, 1, 1], workgroupSize: [1, 1, 1] },
  };
  return new Uint32Array(run(file, { "a.s": `${text}\nbuffer_store_dword v1, off, s[4:7], 0\ns_endpgm` }, "out"))[0];
}

test("a callee may be long, branch, lie behind a table, and be called again", () => {
  const callee = `s_branch far\nback: ${RETURN}\n${"s_nop 0\n".repeat(200)}far: v_add_i32 v1, vcc, 1000, v1\ns_branch back`;
  const again = "s_load_dwordx2 s[20:21], s[2:3], 2\ns_swappc_b64 s[30:31], s[20:21]";
  expect(call(`${CALL}\n${again}`, callee)).toBe(2000);
});

test("a pointer into the shader's own code needs no copy", () => {
  expect(call(`s_branch main\nv_mov_b32 v1, 3\n${RETURN}\nmain: ${CALL}`, RETURN, 0x9004)).toBe(3);
});

test("what can't be linked is an error at the call", () => {
  expect(() => call(CALL, RETURN, 0x4000)).toThrow(
    /0x0000: s_swappc_b64 .* at 0x4000, isn't at a multiple of 4 in the launch's memory/,
  );
  expect(() => call(CALL, `s_getpc_b64 s[20:21]\n${RETURN}`)).toThrow(/s_getpc_b64.*isn't self-contained/);
  expect(() => call("s_setpc_b64 s[0:1]", "s_setpc_b64 s[0:1]")).toThrow(/after 64 others/);
  expect(() => call(CALL, "s_nop 0")).toThrow(/ran off the end/);
});

test("the library links for a launch, and the module says for which", () => {
  const load = (text: string) =>
    loadShader(assemble(`${text}\ns_endpgm`, ARCH), { ...ARCH, workgroupSize: [1, 1, 1], userDataWords: 4 });
  const words = wordsOf(`v_mov_b32 v1, 1\n${RETURN}`);
  const launch = {
    userData: [0, 0, 0x100, 0],
    codeAddress: 0x9000,
    read: (address: number) => [...words, 7, 7][(address - 0x100) / 4],
  };
  const shader = load("s_swappc_b64 s[30:31], s[2:3]");
  expect(() => compile(shader)).toThrow(/depends on user data s\[2:3\]/);
  expect(compile(link(shader, launch)).info.callees).toEqual([{ userData: 2, offsets: [], pc: 12, words }]);

  // Neither of these always goes where s[2:3] first pointed.
  for (const text of [
    "s_add_u32 s2, s2, 4\ns_swappc_b64 s[30:31], s[2:3]",
    "again: s_swappc_b64 s[30:31], s[2:3]\ns_mov_b64 s[2:3], s[0:1]\ns_cbranch_scc0 again",
  ]) {
    expect(() => compile(link(load(text), launch))).toThrow(/isn't simply a pointer/);
  }
  const plain = load("s_nop 0");
  expect(link(plain, launch)).toBe(plain);
});
