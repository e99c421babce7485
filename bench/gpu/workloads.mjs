// The ten benchmarks of the corpus's kernels/README.md. An argument is a buffer, LDS, or a value as a job spells it.

/** Xorshift, so that every run has the same data. */
function randomWords(count) {
  const words = new Uint32Array(count);
  let state = count | 1;
  for (let index = 0; index < count; index++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    words[index] = state;
  }
  return words;
}

/** From 0 up to 1. */
function randomFloats(count) {
  const words = randomWords(count);
  const floats = new Float32Array(words.buffer);
  for (let index = 0; index < count; index++) floats[index] = (words[index] >>> 8) / 2 ** 24;
  return floats;
}

const POISON = 0xcdcdcdcd;

const input = (data) => ({ data });
/** Floats may differ by `tolerance` times the largest of them, since the two compilers needn't fuse alike. */
const output = (data, tolerance = 0) => ({ data, tolerance, isOutput: true });
const wordsOut = (count) => output(new Uint32Array(count).fill(POISON));
const floatsOut = (count, tolerance) => output(new Float32Array(wordsOut(count).data.buffer), tolerance);
const u32 = (...values) => ({ u32: values });
const f32 = (...values) => ({ f32: values });

function matrixProduct(tiles, tileSize) {
  const n = tiles * tileSize;
  const [a, b] = [randomFloats(n * n), randomFloats(n * n).reverse()];
  return {
    workgroups: [tiles, tiles, 1],
    workgroupSize: [16, 16, 1],
    args: [floatsOut(n * n, 1e-5), input(a), input(b), u32(n), u32(n), u32(n)],
  };
}

function inRows(workgroups, ...args) {
  return { workgroups: [workgroups, 1, 1], workgroupSize: [256, 1, 1], args };
}

/** Each takes a function that scales a count of workgroups, given how many such counts multiply into the work. */
export const WORKLOADS = {
  saxpy(scaled) {
    const n = 256 * scaled(65535, 1);
    return inRows(n / 256, output(randomFloats(n).reverse(), 1e-6), input(randomFloats(n)), f32(2.5), u32(n));
  },
  sgemm_tiled: (scaled) => matrixProduct(scaled(128, 3), 16),
  sgemm_blocked: (scaled) => matrixProduct(scaled(64, 3), 64),
  nbody(scaled) {
    const n = 256 * scaled(256, 2);
    return inRows(n / 256, floatsOut(4 * n, 1e-4), input(randomFloats(4 * n)), { local: 4096 }, u32(n), f32(0.01));
  },
  reduce(scaled) {
    const groups = scaled(1024, 1);
    return inRows(
      groups,
      floatsOut(groups, 1e-6),
      input(randomFloats(groups << 15)),
      { local: 1024 },
      u32(groups << 15),
    );
  },
  scan(scaled) {
    const groups = scaled(32768, 1);
    return inRows(groups, wordsOut(512 * groups), wordsOut(groups), input(randomWords(512 * groups)));
  },
  histogram(scaled) {
    const groups = scaled(1024, 1);
    return inRows(groups, output(new Uint32Array(256)), input(randomWords(groups << 14)), u32(groups << 14));
  },
  mandelbrot(scaled) {
    const side = 16 * scaled(256, 2);
    return {
      workgroups: [side / 16, side / 16, 1],
      workgroupSize: [16, 16, 1],
      args: [wordsOut(side * side), f32(-2.1, -1.5), f32(3 / side), u32(1000)],
    };
  },
  sha256(scaled) {
    const groups = scaled(4096, 1);
    return inRows(groups, wordsOut(2048 * groups), input(randomWords(2048 * groups)), u32(64));
  },
  stencil(scaled) {
    const workgroups = [32, 64, 64].map((groups) => scaled(groups, 3));
    const cells = 256 * workgroups[0] * workgroups[1] * workgroups[2];
    return {
      workgroups,
      workgroupSize: [16, 4, 4],
      args: [floatsOut(cells, 1e-6), input(randomFloats(cells)), f32(0.125)],
    };
  },
};

/** `scale` is about the share of the full benchmark's work. */
export function workloadNamed(name, scale) {
  return WORKLOADS[name]((count, dimensions) => Math.max(1, Math.round(count * scale ** (1 / dimensions))));
}

/** Throws unless each output has the reference's values. Both are lists of bytes, by argument. */
export function checkOutputs({ args }, results, reference) {
  for (const [index, { data, tolerance, isOutput }] of args.entries()) {
    if (!isOutput) continue;
    const [got, wanted] = [results, reference].map(
      (list) => new data.constructor(list[index].buffer, list[index].byteOffset, data.length),
    );
    if (wanted.every((value, at) => value === data[at]))
      throw new Error(`the reference left argument ${index} as it was`);
    const allowed = tolerance && tolerance * wanted.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    const at = got.findIndex((value, place) => !(Math.abs(value - wanted[place]) <= allowed));
    if (at >= 0) throw new Error(`element ${at} of argument ${index} is ${got[at]}, not ${wanted[at]}`);
  }
}
