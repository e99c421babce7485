import { HOST32, HOST64, type HostOperations } from "../ir/floats/host.js";
import type { Op } from "../ir/operations.js";
import { Glsl, SpvOp } from "./constants.js";

export const enum HostType {
  Bool,
  U32,
  U64,
  F32,
  F64,
}

export interface HostFloatInstruction {
  /** A core opcode, or a GLSL.std.450 number if `extended`. */
  readonly opcode: number;
  readonly extended: boolean;
  readonly operands: readonly HostType[];
  readonly result: HostType;
  /** Needs `NoContraction`, without which drivers fuse, reassociate and drop the sign of zero. */
  readonly exact: boolean;
}

const instructions: (HostFloatInstruction | undefined)[] = [];

function addInstructions(host: HostOperations, float: HostType, otherWidth: HostType): void {
  const [one, two, three] = [[float], [float, float], [float, float, float]];
  const core = (op: Op, opcode: SpvOp, operands: HostType[], result: HostType, exact = false): void => {
    instructions[op] = { opcode, extended: false, operands, result, exact };
  };
  const glsl = (op: Op, opcode: Glsl, operands: HostType[], exact = false): void => {
    instructions[op] = { opcode, extended: true, operands, result: float, exact };
  };

  core(host.add, SpvOp.FAdd, two, float, true);
  core(host.sub, SpvOp.FSub, two, float, true);
  core(host.mul, SpvOp.FMul, two, float, true);
  core(host.div, SpvOp.FDiv, two, float, true);
  core(host.less, SpvOp.FOrdLessThan, two, HostType.Bool);
  core(host.lessEqual, SpvOp.FOrdLessThanEqual, two, HostType.Bool);
  core(host.equal, SpvOp.FOrdEqual, two, HostType.Bool);
  core(host.lessGreater, SpvOp.FOrdNotEqual, two, HostType.Bool);
  core(host.fromSigned, SpvOp.ConvertSToF, [HostType.U32], float);
  core(host.fromUnsigned, SpvOp.ConvertUToF, [HostType.U32], float);
  core(host.toSigned, SpvOp.ConvertFToS, one, HostType.U32);
  core(host.toUnsigned, SpvOp.ConvertFToU, one, HostType.U32);
  core(host.fromOtherWidth, SpvOp.FConvert, [otherWidth], float);

  glsl(host.fma, Glsl.Fma, three, true);
  glsl(host.min, Glsl.NMin, two);
  glsl(host.max, Glsl.NMax, two);
  glsl(host.clamp, Glsl.NClamp, three);
  glsl(host.floor, Glsl.Floor, one);
  glsl(host.ceil, Glsl.Ceil, one);
  glsl(host.trunc, Glsl.Trunc, one);
  glsl(host.roundEven, Glsl.RoundEven, one);
  glsl(host.sqrt, Glsl.Sqrt, one);
  glsl(host.rsq, Glsl.InverseSqrt, one);
  // GLSL has these four in single precision only.
  if (float === HostType.F64) return;
  glsl(host.exp2, Glsl.Exp2, one);
  glsl(host.log2, Glsl.Log2, one);
  glsl(host.sin, Glsl.Sin, one);
  glsl(host.cos, Glsl.Cos, one);
}

addInstructions(HOST32, HostType.F32, HostType.F64);
addInstructions(HOST64, HostType.F64, HostType.F32);

export function hostFloatInstruction(op: Op): HostFloatInstruction | undefined {
  return instructions[op];
}
