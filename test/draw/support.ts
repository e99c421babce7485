/** Small draws from assembly. Vertices come from a table: a position, then four floats that are exported as param0. */
import { expect as assert } from "vitest";
import { interpret, loadJob } from "../../src/index.js";
import { type Device, openDevice } from "../../src/vulkan/index.js";

export const UNTOUCHED = -7;
export const SIZE = 4;

/** Loads the vertex that `index` names into v[10:17]. The table's address is in `pointer`. */
export const fetchVertex = (index = "v0", pointer = "s[0:1]") => `
  v_lshlrev_b32 v9, 5, ${index}
  global_load_dwordx4 v[10:13], v9, ${pointer}
  global_load_dwordx4 v[14:17], v9, ${pointer} offset:16`;

export const EXPORT_VERTEX = `
  exp pos0 v10, v11, v12, v13 done
  exp param0 v14, v15, v16, v17`;

export const interpolate = (register, attribute, i = "v0", j = "v1") => `
  v_interp_p1_f32 ${register}, ${i}, ${attribute}
  v_interp_p2_f32 ${register}, ${j}, ${attribute}`;

const SHOW_PARAMETER = `${[..."xyzw"].map((channel, n) => interpolate(`v${4 + n}`, `attr0.${channel}`)).join("")}
  exp mrt0 v4, v5, v6, v7 done vm`;

/** A vertex at a window position of the 4 × 4 viewport. */
export const at = (x, y, { z = 0, w = 1, value = [1] } = {}) => [
  ...[x / 2 - 1, y / 2 - 1, z, 1].map((coordinate) => coordinate * w),
  ...[0, 1, 2, 3].map((n) => value[n] ?? 0),
];

export const wholeScreen = (options = {}) => [at(0, 0, options), at(0, 8, options), at(8, 0, options)];

export function drawJob({
  vertices = wholeScreen(),
  vs = fetchVertex() + EXPORT_VERTEX,
  ps = SHOW_PARAMETER,
  vertex = {},
  pixel = {},
  memory = [],
  format = "rgba32float",
  arch = "gfx1030",
  wave = 32,
  expect = [],
  ...draw
} = {}) {
  const job = {
    version: 1,
    arch,
    memory: [
      { name: "vertices", address: 0x10000, f32: vertices.flat() },
      { name: "color", address: 0x20000, f32: new Array(4 * SIZE * SIZE).fill(UNTOUCHED) },
      ...memory.map((region, n) => ({ address: 0x30000 + n * 0x10000, ...region })),
    ],
    draw: {
      vertex: { file: "vs.s", wave, userData: [0x10000, 0], registers: vertex },
      pixel: { file: "ps.s", wave, userData: [0x30000, 0], registers: pixel },
      vertexCount: vertices.length,
      targets: [{ memory: "color", format, width: SIZE, height: SIZE }],
      ...draw,
    },
    expect,
  };
  return { job, files: { "vs.s": `${vs}\ns_endpgm`, "ps.s": `${ps}\ns_endpgm` } };
}

export function load(options) {
  const { job, files } = drawJob(options);
  return loadJob(job, (path) => new TextEncoder().encode(files[path]));
}

let device: Device | undefined;

/** Words that aren't equal must be floats that nearly are, since a host interpolates in its own way. */
function differences(expected: Uint8Array, actual: Uint8Array): string[] {
  const [want, got] = [expected, actual].map(({ buffer }) => new Float32Array(buffer));
  const [wantBits, gotBits] = [expected, actual].map(({ buffer }) => new Uint32Array(buffer));
  const isFloat = (n) => Math.abs(want[n]) > 1e-20 && Math.abs(want[n]) < 1e6;
  const agrees = (n) => wantBits[n] === gotBits[n] || (isFloat(n) && Math.abs(got[n] / want[n] - 1) < 2e-6);
  return [...want.keys()].filter((n) => !agrees(n)).map((n) => `word ${n}: ${got[n]}, not ${want[n]}`);
}

/** Draws on the interpreter, and checks that Vulkan leaves the same in both lane modes, unless `onVulkan` is false. */
export function draw({ onVulkan = true, ...options } = {}) {
  const job = load(options);
  const { memory } = interpret(job);
  for (const lanes of onVulkan ? (["auto", "wave"] as const) : []) {
    device ??= openDevice({ validate: true });
    const result = device.run(job, { lanes });
    for (const [name, bytes] of memory)
      assert(differences(bytes, result.memory.get(name)), `${name}, ${lanes}`).toEqual([]);
  }
  const read = (name, Type = Float32Array) => [...new Type(memory.get(name).buffer)];
  const color = read("color");
  const pixel = (x, y) => color.slice(4 * (y * SIZE + x), 4 * (y * SIZE + x + 1));
  const row = (y) => [0, 1, 2, 3].map((x) => (pixel(x, y)[0] === UNTOUCHED ? "." : Math.round(pixel(x, y)[0])));
  /** `picture` has each pixel's red as a digit, and a dot where nothing was written. */
  return { read, pixel, picture: [0, 1, 2, 3].map((y) => row(y).join("")).join(" ") };
}
