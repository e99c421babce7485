import { expect, test } from "vitest";
import { interpret } from "../../src/index.js";
import { runProgram } from "../support/program.js";
import { draw, load } from "./support.js";

const target = (changes) => ({ memory: "color", format: "r8unorm", width: 4, height: 4, ...changes });
const memory = [{ name: "small", size: 16 }];

test.each([
  [{ topology: "triangle_list" }, 'draw.topology: "triangle_list" is unknown; did you mean "triangle-list"?'],
  [{ format: "rgba8norm" }, /draw.targets\[0\].format: "rgba8norm" is unknown; did you mean "rgba8unorm"/],
  [{ pixel: { SPI_PS_INPUT_EN: 2 } }, /draw.pixel.registers.SPI_PS_INPUT_EN: unknown key; did you mean/],
  [{ targets: [] }, "draw: it needs a target, or a depth with a width and a height"],
  [{ targets: new Array(9).fill(target()) }, "draw.targets: a draw has at most 8 targets, not 9"],
  [{ targets: [target({ memory: "colour" })] }, 'draw.targets[0]: there is no region "colour"'],
  [
    { targets: [target({ width: 65 })] },
    'draw.targets[0]: 65 × 4 texels of r8unorm need 260 bytes, but "color" has 256',
  ],
  [{ targets: [target(), target()] }, 'draw.targets[1]: "color" is already the memory of draw.targets[0]'],
  [{ memory, targets: [target(), target({ memory: "small", width: 2 })] }, "draw.targets[1]: it is smaller than"],
  [{ memory, depth: { memory: "small" } }, "draw.depth: 4 × 4 texels of depth32float need 64 bytes"],
  [{ memory, depth: { memory: "small", width: 2 } }, "draw.depth: it must have the first target's size, 4 × 4"],
  [
    { memory, indices: { memory: "small", format: "uint32", offset: 8 } },
    "draw.indices: a vertexCount of 3 reads to byte 20",
  ],
  [{ memory, indices: { memory: "small", format: "uint32", offset: 2 } }, "must be a multiple of 4"],
  [{ vertex: { VGT_SHADER_STAGES_EN: 0x2010 } }, "draw.vertex: vs.s: VGT_SHADER_STAGES_EN: NGG is supported only with"],
  [{ vertex: { VGT_SHADER_STAGES_EN: 0x20 } }, "geometry shaders aren't supported yet"],
  [
    { vertex: { VGT_SHADER_STAGES_EN: 0, SPI_SHADER_PGM_RSRC2_GS: 4 } },
    "SPI_SHADER_PGM_RSRC2_GS: a legacy vertex shader has",
  ],
  [{ pixel: { SPI_SHADER_COL_FORMAT: 0xa0 } }, "SPI_SHADER_COL_FORMAT: bits 7:4 are 10"],
  [{ pixel: { SPI_SHADER_COL_FORMAT: 4 } }, /ps.s: 0x0020: exp mrt0 .*16-bit channels, which need compr/],
  [{ vs: "exp mrt0 v0, off, off, off" }, /vs.s: 0x0000: .*a vertex shader exports to .*vertex 0 of instance 0/],
  [{ vs: "exp prim v0, off, off, off" }, "only an NGG shader exports primitives"],
  [{ vs: "s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)" }, "only an NGG shader can ask for room"],
  [{ ps: "exp pos0 v0, off, off, off" }, /ps.s: 0x0000: .*a pixel shader exports to .*pixel 0, 0/],
  [{ vertexCount: 6 }, /vs.s: .*stray address: lane 3 .*"vertices"/],
])("a bad draw is refused: %j", (options, message) => {
  expect(() => draw(options)).toThrow(message);
});

test("an endless pixel shader stops at the budget", () => {
  expect(() => interpret(load({ ps: "again: s_branch again" }), { budget: 1e5 })).toThrow(/ps.s: .*budget/);
});

test("a compute shader can't export", () => {
  expect(() => runProgram("exp mrt0 v0, off, off, off")).toThrow("only vertex and pixel shaders can export");
});
