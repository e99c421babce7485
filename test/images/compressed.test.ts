import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { range } from "../semantics/cases.js";
import { runProgram } from "../support/program.js";
import { bytesOf, Format, floats, type Image, runImage, selectors, TEXELS } from "./support.js";

const LOAD = "image_load_mip v[20:23], v[4:6], s[16:23] dmask:15 dim:2D";

/** Red and blue, in that order and the other, with the indices 0 to 3 along the first row. */
const RED_BLUE = [0x001f_f800, 0xe4];
const BLUE_RED = [0xf800_001f, 0xe4];
/** Two ends, with the indices 0, 2, 6 and 7 along the first row. */
const ramp = (first: number, second: number) => [(first & 255) | ((second & 255) << 8) | (0o7620 << 16), 0];

test.each([
  ["BC1", 169, RED_BLUE, "1 0 0 1, 0 0 1 1, .6667 0 .3333 1, .3333 0 .6667 1"],
  ["BC1 with a transparent texel", 169, BLUE_RED, "0 0 1 1, 1 0 0 1, .5 0 .5 1, 0 0 0 0"],
  ["BC1 in sRGB", 170, BLUE_RED, "0 0 1 1, 1 0 0 1, .214 0 .214 1, 0 0 0 0"],
  ["BC2", 171, [0xf630, 0, ...BLUE_RED], "0 0 1 0, 1 0 0 .2, .3333 0 .6667 .4, .6667 0 .3333 1"],
  ["BC3", 173, [...ramp(255, 0), ...RED_BLUE], "1 0 0 1, 0 0 1 .8571, .6667 0 .3333 .2857, .3333 0 .6667 .1429"],
  ["BC4", 175, ramp(51, 102), ".2 0 0 1, .24 0 0 1, 0 0 0 1, 1 0 0 1"],
  ["signed BC4", 176, ramp(-128, 0), "-1 0 0 1, -.8 0 0 1, -1 0 0 1, 1 0 0 1"],
  ["BC5", 177, [...ramp(0, 255), ...ramp(51, 102)], "0 .2 0 1, .2 .24 0 1, 0 0 0 1, 1 1 0 1"],
  ["signed BC5", 178, [...ramp(127, -127), 0, 0], "1 0 0 1, .7143 0 0 1, -.4286 0 0 1, -.7143 0 0 1"],
  ["a reserved mode of BC7", 181, [0, -1, -1, -1], "0 0 0 0, 0 0 0 0, 0 0 0 0, 0 0 0 0"],
])("%s", (_, format, block, expected) => {
  const lanes = range(4).map((x) => [x]);
  const row = runImage(LOAD, { image: { size: [4, 4], format, texels: Uint32Array.from(block) } }, lanes);
  expect(floats(row.flat())).toEqual(expected.split(/,? /).map((value) => expect.closeTo(Number(value), 3)));
});

test("a level takes whole blocks", () => {
  // Block n has a blue of n. The levels are 10 by 5, 5 by 2 and 2 by 1, so 6, 2 and 1 blocks.
  const texels = Uint32Array.from(range(9).flatMap((n) => [n, 0]));
  const image: Image = { size: [10, 5], lastLevel: 2, format: Format.Bc1, texels };
  const lanes = ["940", "411", "102"].map((digits) => [...digits].map(Number));
  expect(runImage(LOAD, { image }, lanes).map((texel) => Math.round(31 * floats(texel)[2]))).toEqual([5, 7, 8]);
});

const BLOCKS = 4096;

function md5(data: string | Uint8Array) {
  return createHash("md5").update(data).digest();
}

/** The digests are of what bcdec, through Python's imagecodecs, makes of the same blocks. */
test.each([
  ["BC7", 181, "0cb3a7d6f2a0809420ea3535b29e01f3"],
  ["unsigned BC6H", 179, "b1a082bebb389bcc5d7d7e00aee912b3"],
  ["signed BC6H", 180, "70dd5745a0dfe275e4d139dc57585243"],
])("random blocks of %s, in all modes", (name, format, digest) => {
  const blocks = range(BLOCKS).map((n) => md5(String(n)));
  if (name === "BC7") for (const [n, block] of blocks.entries()) block[0] = (2 * block[0] + 1) << (n % 8);
  const height = 4 * BLOCKS;
  const image = [TEXELS / 256, (format << 20) | (3 << 30), (height - 1) << 14, selectors("xyzw") | (9 << 28)];
  const program = `v_lshl_add_u32 v1, s12, 5, v0
    v_and_b32 v2, 3, v1
    v_lshrrev_b32 v3, 2, v1
    image_load v[4:7], v[2:3], s[16:23] dmask:15 dim:SQ_RSRC_IMG_2D r128
    v_lshlrev_b32 v1, 4, v1
    global_store_dwordx4 v1, v[4:7], s[2:3]`;
  const output = runProgram(program, {
    userData: [0, ...image],
    workgroups: BLOCKS / 2,
    output: 64 * BLOCKS,
    regions: [{ name: "texels", address: TEXELS, bytes: Buffer.concat(blocks) }],
  });
  const withOneZero = Float32Array.from(floats(output), (value) => value + 0);
  expect(md5(bytesOf(withOneZero)).toString("hex")).toBe(digest);
});
