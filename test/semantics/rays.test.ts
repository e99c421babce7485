/** The answers come from slabs and from Möller and Trumbore's formulas, in f64. */
import { describe, expect, test } from "vitest";
import { Random } from "../isa/samples.js";
import { BACKENDS, runProgram } from "../support/program.js";
import { range } from "./cases.js";

const NONE = 0xffff_ffff;
const LANES = 64;
const NODES_ADDRESS = 0x4_0000_0100;
const bitsOf = (x: number) => new Uint32Array(Float32Array.of(x).buffer)[0];
const floatOf = (bits: number) => new Float32Array(Uint32Array.of(bits).buffer)[0];
/** Only for numbers that a normal f16 holds exactly, zeros and infinities. */
const halfOf = (x: number) =>
  ((bitsOf(x) >>> 16) & 0x8000) |
  (x === 0 ? 0 : Number.isFinite(x) ? ((bitsOf(x) >>> 13) & 0x3ffff) - (112 << 10) : 0x7c00);
const pairs = (numbers: number[]) =>
  range(numbers.length / 2).map((n) => halfOf(numbers[2 * n]) | (halfOf(numbers[2 * n + 1]) << 16));

const minus = (p, q) => p.map((x, axis) => x - q[axis]);
const dot = (p, q) => p[0] * q[0] + p[1] * q[1] + p[2] * q[2];
const cross = (p, q) => [p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]];

const CHILDREN = [0x15, 0x24, 0x30, 0x46];
const BOXES = [
  [-3, -3, 7.25, 3, 3, 8],
  [-1, -2, 2.125, 2, 1, 3],
  [-4, -1, 5.5, 0, 4, 6],
  [0, 0, -3, 4, 4, 1.0625],
];
const VERTICES = [
  [0, 0, 4],
  [5, -4, 5],
  [4, 4, 3],
  [-5, 5, 6],
  [-4, -5, 4],
];
const TRIANGLES = [
  [0, 1, 2],
  [1, 3, 2],
  [2, 3, 4],
  [2, 4, 0],
];
/** Each kind's I and J are those of vertices 1 and 2, 2 and 0, 0 and 1, and 2 and 1. */
const TRIANGLE_ID = 0x0604_0209;
const WEIGHTS = [
  [1, 2],
  [2, 0],
  [0, 1],
  [2, 1],
];

/** f32 boxes at 0, f16 boxes at 2, and triangles at 3. */
function nodes() {
  const words = [
    ...[...CHILDREN, ...BOXES.flat().map(bitsOf), 0, 0, 0, 0],
    ...[...CHILDREN, ...pairs(BOXES.flat())],
    ...[...VERTICES.flat().map(bitsOf), TRIANGLE_ID],
  ];
  return { name: "nodes", address: NODES_ADDRESS, bytes: new Uint8Array(Uint32Array.from(words).buffer) };
}

const POINTERS = [5, 20, 5, 20, 24, 25, 26, 27, 24, 25, 26, 27, 5, 20, 30, 32];

/** Few enough bits that no step rounds. */
function rays() {
  const random = new Random(7);
  const slope = () => random.pick([0, 0.125, -0.125, 0.25, -0.25, 0.5, -0.5]);
  return range(2 * LANES).map((lane) => ({
    pointer: POINTERS[lane % POINTERS.length],
    extent: random.pick([6.03125, 100, 100]),
    origin: [(random.below(16) - 7.5) / 4, (random.below(16) - 7.5) / 4, random.pick([-1, -1, 4.75, 10])],
    direction: [slope(), slope(), random.pick([1, 2, 1, -1])],
  }));
}

function boxesMet({ origin, direction, extent }, sorts: boolean) {
  const met = BOXES.map((box, n) => {
    const slabs = range(3).map((axis) => [box[axis], box[axis + 3]].map((x) => (x - origin[axis]) / direction[axis]));
    const entry = Math.max(0, ...slabs.map((ends) => Math.min(...ends)));
    const hit = entry <= Math.min(extent, ...slabs.map((ends) => Math.max(...ends)));
    return hit ? [entry, CHILDREN[n]] : [1e9, NONE];
  });
  return (sorts ? met.sort((x, y) => x[0] - y[0]) : met).map(([, child]) => child);
}

function triangleMet({ pointer, origin, direction }, barycentrics: boolean) {
  const [p, q, r] = TRIANGLES[pointer & 7].map((n) => VERTICES[n]);
  const [first, second, toOrigin] = [minus(q, p), minus(r, p), minus(origin, p)];
  const determinant = dot(cross(direction, second), first);
  const distance = dot(second, cross(toOrigin, first));
  const [u, v] = [dot(toOrigin, cross(direction, second)), dot(direction, cross(toOrigin, first))];
  const weights = [determinant - u - v, u, v];
  const hit = determinant !== 0 && [distance, ...weights].every((x) => x / determinant >= 0);
  const rest = barycentrics ? WEIGHTS[pointer & 7].map((n) => weights[n]) : [TRIANGLE_ID, Number(hit)];
  return [...(hit ? [distance, determinant] : [Infinity, 1]), ...rest].map((x) => x + 0);
}

describe.each(BACKENDS)("rays on %s", (backend) => {
  function intersect(instruction: string, descriptor: number[], addresses: number[][], options = {}) {
    const text = `v_mad_u32_u24 v0, s12, ${LANES}, v0
      v_lshlrev_b32 v1, 6, v0
      ${range(3)
        .map((n) => `global_load_dwordx4 v[${4 + 4 * n}:${7 + 4 * n}], v1, s[0:1] offset:${16 * n}`)
        .join("\n")}
      ${instruction}
      v_lshlrev_b32 v1, 4, v0
      global_store_dwordx4 v1, v[4:7], s[2:3]`;
    const input = addresses.flatMap((words) => range(16).map((n) => words[n] ?? 0));
    const launch = { wave: 64 as const, workgroups: Math.ceil(addresses.length / LANES), userData: [0, ...descriptor] };
    const workgroupSize = Math.min(LANES, addresses.length);
    const output = runProgram(text, {
      ...launch,
      backend,
      workgroupSize,
      input,
      output: 4 * addresses.length,
      regions: [nodes()],
      ...options,
    });
    return addresses.map((_, lane) => output.slice(4 * lane, 4 * lane + 4));
  }

  test.each([
    ["image_bvh_intersect_ray v[4:7], v[4:14], s[16:19]", true, "fast"],
    ["image_bvh64_intersect_ray v[4:7], [v4, v5, v6, v7, v8, v9, v10, v11, v12], s[16:19] a16", false, "exact"],
  ])("%s", (instruction, flags, float) => {
    const wide = instruction.includes("bvh64");
    // The 64-bit form has the base in its pointers.
    const first = wide ? NODES_ADDRESS / 8 : 0;
    const descriptor = [
      wide ? 0 : NODES_ADDRESS / 256,
      flags ? 1 << 31 : 0,
      first / 8 + 3,
      0x8000_0000 | (flags ? 1 << 24 : 0),
    ];
    const addresses = rays().map(({ pointer, extent, origin, direction }) => {
      const directions = [...direction, ...direction.map((x) => 1 / x)];
      const ray = [...[extent, ...origin].map(bitsOf), ...(wide ? pairs(directions) : directions.map(bitsOf))];
      return [first + pointer, ...(wide ? [0] : []), ...ray];
    });
    const results = intersect(instruction, descriptor, addresses, { float, processor: wide ? "gfx1013" : "gfx1030" });
    const expected = rays().map((ray) => {
      if (ray.pointer >= 30) return [NONE, NONE, NONE, NONE];
      return ray.pointer >= 24 ? triangleMet(ray, flags) : boxesMet(ray, flags);
    });
    const isFloat = (lane: number, n: number) => POINTERS[lane % 16] >> 2 === 6 && (flags || n < 2);
    expect(results.map((words, lane) => words.map((word, n) => (isFloat(lane, n) ? floatOf(word) + 0 : word)))).toEqual(
      expected,
    );
    expect(expected.filter((result, lane) => isFloat(lane, 0) && result[0] !== Infinity).length).toBeGreaterThan(8);
  });

  test("boxes grow, and a box of NaNs is missed", () => {
    const box = [0, 0, 1 + 2 ** -22, 1, 1, 2];
    const words = [1, 2, 3, 4, ...[...box, ...range(18).map(() => Number.NaN)].map(bitsOf)];
    const regions = [{ name: "node", address: NODES_ADDRESS, bytes: new Uint8Array(Uint32Array.from(words).buffer) }];
    const ray = [5, ...[1, 0.5, 0.5, 0, 0, 0, 1, Infinity, Infinity, 1].map(bitsOf)];
    const grown = (growth: number) =>
      intersect(
        "image_bvh_intersect_ray v[4:7], v[4:14], s[16:19]",
        [NODES_ADDRESS / 256, growth << 23, 1, 1 << 31],
        [ray],
        { regions },
      );
    expect([grown(2), grown(4)]).toEqual([[[NONE, NONE, NONE, NONE]], [[1, NONE, NONE, NONE]]]);
  });
});
