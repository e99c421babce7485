import { HOST32, HOST64, type HostOperations } from "../ir/floats/host.js";
import { AND_64, OR_64, XOR_64 } from "../ir/floats/wide.js";
import { OP_LIMIT, type Op } from "../ir/operations.js";
import { Glsl, SpvOp } from "./constants.js";
import { isFloat, Kind } from "./module.js";

export interface HostFloatInstruction {
  /** A core opcode, or a GLSL.std.450 number if `extended`. */
  readonly opcode: number;
  readonly extended: boolean;
  /** All the operands have this kind. */
  readonly operand: Kind;
  readonly result: Kind;
  /** Needs `NoContraction`, without which drivers fuse, reassociate and drop the sign of zero. */
  readonly exact: boolean;
}

const instructions: (HostFloatInstruction | undefined)[] = new Array(OP_LIMIT).fill(undefined);
/** What typing asks of nearly every value, where it is quickest to reach. */
const results: Uint8Array = new Uint8Array(OP_LIMIT).fill(Kind.Void);
const floatReaders: Uint8Array = new Uint8Array(OP_LIMIT);

function enter(op: Op, instruction: HostFloatInstruction): void {
  instructions[op] = instruction;
  results[op] = instruction.result;
  floatReaders[op] = Number(isFloat(instruction.operand));
}

function addInstructions(host: HostOperations, float: Kind, otherWidth: Kind): void {
  const core = (op: Op, opcode: SpvOp, operand: Kind, result: Kind, exact = false): void => {
    enter(op, { opcode, extended: false, operand, result, exact });
  };
  const glsl = (op: Op, opcode: Glsl, exact = false): void => {
    enter(op, { opcode, extended: true, operand: float, result: float, exact });
  };

  core(host.add, SpvOp.FAdd, float, float, true);
  core(host.sub, SpvOp.FSub, float, float, true);
  core(host.mul, SpvOp.FMul, float, float, true);
  core(host.div, SpvOp.FDiv, float, float, true);
  core(host.less, SpvOp.FOrdLessThan, float, Kind.Bool);
  core(host.lessEqual, SpvOp.FOrdLessThanEqual, float, Kind.Bool);
  core(host.equal, SpvOp.FOrdEqual, float, Kind.Bool);
  core(host.lessGreater, SpvOp.FOrdNotEqual, float, Kind.Bool);
  core(host.fromSigned, SpvOp.ConvertSToF, Kind.U32, float);
  core(host.fromUnsigned, SpvOp.ConvertUToF, Kind.U32, float);
  core(host.toSigned, SpvOp.ConvertFToS, float, Kind.U32);
  core(host.toUnsigned, SpvOp.ConvertFToU, float, Kind.U32);
  core(host.fromOtherWidth, SpvOp.FConvert, otherWidth, float);

  glsl(host.fma, Glsl.Fma, true);
  glsl(host.min, Glsl.NMin);
  glsl(host.max, Glsl.NMax);
  glsl(host.clamp, Glsl.NClamp);
  glsl(host.floor, Glsl.Floor);
  glsl(host.ceil, Glsl.Ceil);
  glsl(host.trunc, Glsl.Trunc);
  glsl(host.roundEven, Glsl.RoundEven);
  glsl(host.sqrt, Glsl.Sqrt);
  glsl(host.rsq, Glsl.InverseSqrt);
  // GLSL has these two in single precision only.
  if (float === Kind.F64) return;
  glsl(host.sin, Glsl.Sin);
  glsl(host.cos, Glsl.Cos);
}

addInstructions(HOST32, Kind.F32, Kind.F64);
addInstructions(HOST64, Kind.F64, Kind.F32);

function addBitwise(op: Op, opcode: SpvOp): void {
  enter(op, { opcode, extended: false, operand: Kind.U64, result: Kind.U64, exact: false });
}

addBitwise(AND_64, SpvOp.BitwiseAnd);
addBitwise(OR_64, SpvOp.BitwiseOr);
addBitwise(XOR_64, SpvOp.BitwiseXor);

export function hostResultOf(op: Op): Kind {
  return results[op];
}

export function readsFloats(op: Op): boolean {
  return floatReaders[op] === 1;
}

export function hostFloatInstruction(op: Op): HostFloatInstruction | undefined {
  return instructions[op];
}
