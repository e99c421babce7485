import { expect, test } from "vitest";
import { RandomProgram, STATE_WORDS } from "../compiler/randomProgram.js";
import { at, draw, EXPORT_VERTEX, fetchVertex } from "./support.js";

/** Set these to search further, as for the random compute programs. Seed 5 shows `losesLoopValues` in a vertex shader. */
const FIRST = Number(process.env.RANDOM_FIRST ?? 4);
const SEEDS = Array.from({ length: Number(process.env.RANDOM_COUNT ?? 4) }, (_, index) => FIRST + index);

const UNWRITTEN = 0x5eed_5eed;

/** It takes the lane's number in v0, and stores its state. No result depends on who shares the wave. */
function program(seed: number) {
  const wave = seed % 2 ? 64 : 32;
  const text = `s_mov_b64 s[2:3], 0x30000\n${new RandomProgram(seed, wave, []).structured()}`;
  return { text, options: { wave, memory: [{ name: "state", size: 16 * 4 * STATE_WORDS, fill: UNWRITTEN }] } };
}

const lanesThatStored = ({ read }) =>
  read("state", Uint32Array).filter((word, n) => n % STATE_WORDS === 0 && word !== UNWRITTEN).length;

test.each(SEEDS)("a random vertex shader leaves the interpreter's memory (%i)", (seed) => {
  const { text, options } = program(seed);
  const vertices = Array.from({ length: 11 }, () => at(0.5, 0.5));
  const vs = `${fetchVertex()}${EXPORT_VERTEX}\n${text}`;
  expect(lanesThatStored(draw({ ...options, vs, vertices, topology: "point-list" }))).toBe(11);
});

test.each(SEEDS)("a random pixel shader leaves the interpreter's memory (%i)", (seed) => {
  const { text, options } = program(seed);
  const ps = `v_fma_f32 v0, v1, 4.0, v0\nv_cvt_u32_f32 v0, v0\n${text}`;
  const pixel = { SPI_PS_INPUT_ENA: 0x300, SPI_BARYC_CNTL: 1 << 20 };
  expect(lanesThatStored(draw({ ...options, ps, pixel, vertices: [at(0, 0), at(0, 5), at(5, 0)] }))).toBe(10);
});
