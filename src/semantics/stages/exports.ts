/** `exp`: from the hardware's export targets and formats to the words of `Output`. */
import {
  ExportFormat,
  MAX_ATTRIBUTES,
  MAX_TARGETS,
  Output,
  type PixelShader,
  type VertexShader,
} from "../../guest/stages.js";
import type { Builder } from "../../ir/builder.js";
import { F32, F32_FROM_F16 } from "../../ir/floatOperations.js";
import { Mode } from "../../ir/floats/mode.js";
import type { Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import { isGcn } from "../../isa/processor.js";
import { halfOf } from "../bits.js";
import type { Machine } from "../machine.js";
import { readVgpr } from "../registers.js";

const enum Target {
  Depth = 8,
  Null = 9,
  FirstPosition = 12,
  LastPosition = 16,
  Primitive = 20,
  FirstParameter = 32,
}

const enum Channel {
  X,
  Y,
  Z,
  W,
}

/** The conversions happen outside the wave, so its MODE has no say. */
const CONVERSION_MODE: number = Mode.Denormals32 | Mode.Denormals64;

const FLOAT_WORD = new Float32Array(1);
const FLOAT_BITS = new Int32Array(FLOAT_WORD.buffer);

function floatConstant(b: Builder, value: number): Value {
  FLOAT_WORD[0] = value;
  return b.constant(FLOAT_BITS[0]);
}

function isEnabled(i: Instruction, channel: number): boolean {
  return ((i.channels >> channel) & 1) !== 0;
}

function exportWord(m: Machine, i: Instruction, channel: number, output: number): void {
  if (isEnabled(i, channel)) m.output(output, readVgpr(m, i.registers[channel]), m.exec());
}

function exportWords(m: Machine, i: Instruction, first: number, count: number = 4): void {
  for (let channel = 0; channel < count; channel++) exportWord(m, i, channel, first + channel);
}

/** A compressed export has two registers, and either enable bit of a register sends both its halves. */
function isPairEnabled(i: Instruction, pair: number): boolean {
  return ((i.channels >> (2 * pair)) & 3) !== 0;
}

function exportPosition(m: Machine, i: Instruction, shader: VertexShader): void {
  // A vector that `PA_CL_VS_OUT_CNTL` doesn't enable is never read.
  const vector = shader.positions.at(i.target - Target.FirstPosition);
  if (vector === "position") exportWords(m, i, Output.Position);
  else if (vector === "distances0") exportWords(m, i, Output.Distance);
  else if (vector === "distances1") exportWords(m, i, Output.Distance + 4);
  else if (vector === "misc" && shader.hasPointSize) exportWord(m, i, Channel.X, Output.PointSize);
}

function exportFromVertex(m: Machine, i: Instruction, shader: VertexShader): void {
  const { target } = i;
  const parameter = target - Target.FirstParameter;
  if (i.has(Flag.Compressed)) m.unsupported("only a pixel shader's exports can be compressed");
  else if (parameter >= 0 && parameter < MAX_ATTRIBUTES) exportWords(m, i, Output.Parameter + 4 * parameter);
  else if (target >= Target.FirstPosition && target <= Target.LastPosition) exportPosition(m, i, shader);
  else if (target !== Target.Primitive) m.unsupported("a vertex shader exports to pos, param or prim");
  else if (shader.ngg) exportWord(m, i, Channel.X, Output.Primitive);
  else m.unsupported("only an NGG shader exports primitives; VGT_SHADER_STAGES_EN selects that stage");
}

/** `integer / largest`, correctly rounded: the product with the reciprocal, corrected once by its remainder. */
function normalized(b: Builder, integer: Value, largest: number): Value {
  const mode = b.constant(CONVERSION_MODE);
  const value = b.apply(F32.fromSigned, integer, mode);
  const reciprocal = floatConstant(b, 1 / largest);
  const estimate = b.apply(F32.mul, value, reciprocal, mode);
  const remainder = b.apply(F32.fma, estimate, floatConstant(b, -largest), value, mode);
  return b.apply(F32.fma, remainder, reciprocal, estimate, mode);
}

function widen(b: Builder, format: ExportFormat, half: Value): Value {
  switch (format) {
    case ExportFormat.Unorm16:
      return normalized(b, half, 0xffff);
    case ExportFormat.Snorm16:
      return normalized(b, b.maxS(b.signedField(half, 0, 16), b.constant(-0x7fff)), 0x7fff);
    case ExportFormat.Uint16:
      return half;
    case ExportFormat.Sint16:
      return b.signedField(half, 0, 16);
    default:
      return b.apply(F32_FROM_F16, half, b.constant(CONVERSION_MODE));
  }
}

function exportHalves(m: Machine, i: Instruction, format: ExportFormat, first: number): void {
  for (let channel = 0; channel < 4; channel++) {
    if (!isPairEnabled(i, channel >> 1)) continue;
    const half = halfOf(m.b, readVgpr(m, i.registers[channel >> 1]), (channel & 1) === 1);
    m.output(first + channel, widen(m.b, format, half), m.exec());
  }
}

/** Whether an export sends anything that `register` lets through. One that contradicts it is refused. */
function isSent(m: Machine, i: Instruction, format: ExportFormat, register: string): boolean {
  if (format === ExportFormat.Zero || i.channels === 0) return false;
  const hasHalves = format >= ExportFormat.Float16 && format <= ExportFormat.Sint16;
  if (format === ExportFormat.Inferred || hasHalves === i.has(Flag.Compressed)) return true;
  m.unsupported(
    `${register} gives this export ${hasHalves ? "16-bit channels, which need" : "32-bit channels, which exclude"} compr`,
  );
  return false;
}

function exportColor(m: Machine, i: Instruction, shader: PixelShader): void {
  const format = shader.colorFormats[i.target];
  const first = Output.Color + 4 * i.target;
  if (!isSent(m, i, format, "SPI_SHADER_COL_FORMAT")) return;
  if (i.has(Flag.Compressed)) exportHalves(m, i, format, first);
  else if (format === ExportFormat.R32) exportWords(m, i, first, 1);
  else if (format === ExportFormat.Rg32) exportWords(m, i, first, 2);
  else if (format !== ExportFormat.Ra32) exportWords(m, i, first);
  else {
    exportWord(m, i, Channel.X, first);
    exportWord(m, i, isGcn(shader) ? Channel.W : Channel.Y, first + Channel.W);
  }
}

/** The channels are depth, stencil, sample mask and alpha. A draw has no use for stencil or alpha. */
function exportDepth(m: Machine, i: Instruction, shader: PixelShader): void {
  const { depthFormat: format, exportsDepth, exportsSampleMask } = shader;
  if (!isSent(m, i, format, "SPI_SHADER_Z_FORMAT")) return;
  if (i.has(Flag.Compressed)) {
    if (!exportsSampleMask || !isPairEnabled(i, 1)) return;
    m.output(Output.SampleMask, halfOf(m.b, readVgpr(m, i.registers[1]), false), m.exec());
    return;
  }
  if (exportsDepth) exportWord(m, i, Channel.X, Output.Depth);
  if (exportsSampleMask && format >= ExportFormat.Rgba32) exportWord(m, i, Channel.Z, Output.SampleMask);
}

function exportFromPixel(m: Machine, i: Instruction, shader: PixelShader): void {
  if (i.target < MAX_TARGETS) exportColor(m, i, shader);
  else if (i.target === Target.Depth) exportDepth(m, i, shader);
  else m.unsupported("a pixel shader exports to mrt0 to mrt7, mrtz or null");
}

/** `done` only lets the hardware go on early, so it changes nothing. Of several exports with `vm`, the last counts. */
export function exportValues(m: Machine, i: Instruction): void {
  const { b, shader } = m;
  if (shader.stage === "compute") {
    m.unsupported("only vertex and pixel shaders can export");
    return;
  }
  if (shader.stage === "pixel" && i.has(Flag.ValidMask)) {
    m.output(Output.Killed, b.toWord(b.invert(m.exec())), b.truth(true));
  }
  if (i.target === Target.Null) return;
  if (shader.stage === "vertex") exportFromVertex(m, i, shader);
  else exportFromPixel(m, i, shader);
}

/** `s_sendmsg GS_ALLOC_REQ`. M0 has the group's vertices in bits 10:0, and its primitives in 22:12. */
export function allocatePrimitives(m: Machine): void {
  const { b, shader } = m;
  if (shader.stage === "vertex" && shader.ngg) {
    m.output(Output.PrimitiveCount, b.field(m.readScalar(Operand.M0), 12, 11), b.truth(true));
  } else {
    m.unsupported("only an NGG shader can ask for room for primitives");
  }
}
