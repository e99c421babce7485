/** The pure operations, each of which is one SPIR-V instruction or a few. */

import type { Fn } from "../ir/fn.js";
import { NO_VALUE, Op, operation, type Value } from "../ir/operations.js";
import { Capability, Glsl, Scope, SpvOp } from "./constants.js";
import { hostFloatInstruction } from "./floatInstructions.js";
import { absorbedOperand, mayAbsorb } from "./fusions.js";
import { plainKind } from "./kinds.js";
import { isFloat, Kind, type Module, withComponents } from "./module.js";
import type { Values } from "./values.js";
import type { Id } from "./words.js";

/** As an array, which is quicker to index. Zero where an operation isn't listed. */
function byOp(rows: Partial<Record<Op, number>>): Int32Array {
  return Int32Array.from({ length: Op.FirstDefined }, (_, op) => rows[op as Op] ?? 0);
}

const UNARY: Int32Array = byOp({
  [Op.Not]: SpvOp.Not,
  [Op.BitCount]: SpvOp.BitCount,
  [Op.BitReverse]: SpvOp.BitReverse,
  [Op.Invert]: SpvOp.LogicalNot,
});

const OPPOSITES: Int32Array = byOp({
  [Op.Eq]: SpvOp.INotEqual,
  [Op.LtU]: SpvOp.UGreaterThanEqual,
  [Op.LtS]: SpvOp.SGreaterThanEqual,
});

const BINARY: Int32Array = byOp({
  [Op.Add]: SpvOp.IAdd,
  [Op.Sub]: SpvOp.ISub,
  [Op.Mul]: SpvOp.IMul,
  [Op.DivU]: SpvOp.UDiv,
  [Op.And]: SpvOp.BitwiseAnd,
  [Op.Or]: SpvOp.BitwiseOr,
  [Op.Xor]: SpvOp.BitwiseXor,
  [Op.Eq]: SpvOp.IEqual,
  [Op.LtU]: SpvOp.ULessThan,
  [Op.LtS]: SpvOp.SLessThan,
  [Op.Add64]: SpvOp.IAdd,
  [Op.Sub64]: SpvOp.ISub,
  [Op.Mul64]: SpvOp.IMul,
  [Op.Eq64]: SpvOp.IEqual,
  [Op.LtU64]: SpvOp.ULessThan,
  [Op.LtS64]: SpvOp.SLessThan,
  [Op.Both]: SpvOp.LogicalAnd,
  [Op.Either]: SpvOp.LogicalOr,
  [Op.Differ]: SpvOp.LogicalNotEqual,
});

const EXTENDED: Int32Array = byOp({
  [Op.MinU]: Glsl.UMin,
  [Op.MinS]: Glsl.SMin,
  [Op.MaxU]: Glsl.UMax,
  [Op.MaxS]: Glsl.SMax,
  [Op.LowestBit]: Glsl.FindILsb,
  [Op.HighestBit]: Glsl.FindUMsb,
});

const PACKED_4X8 = 0;

function notLowered(op: Op): Error {
  return new Error(`${operation(op).name} should have been lowered`);
}

export class Arithmetic {
  constructor(
    private readonly m: Module,
    private readonly fn: Fn,
    private readonly values: Values,
  ) {}

  emit(value: Value, op: Op): Id {
    if (op >= Op.FirstDefined) return this.float(value, op);
    const { fn, m, values } = this;
    const kind = values.kind(value);
    const type = m.type(kind);
    if (mayAbsorb(op) && absorbedOperand(fn, value, op) !== NO_VALUE) return this.fused(value, op, type);
    if (op === Op.Element) return this.element(value, kind, type);
    if (BINARY[op] === 0) return this.other(value, op, kind, type);
    if (kind === Kind.F32) return this.withSign(value, op, type);
    const operands = plainKind(fn.type(fn.operand(value, 0)));
    return m.binary(BINARY[op], type, values.operand(value, 0, operands), values.operand(value, 1, operands));
  }

  private element(value: Value, kind: Kind, type: Id): Id {
    const { fn, m, values } = this;
    const tuple = fn.operand(value, 0);
    const vector = values.as(tuple, withComponents(values.kind(tuple), kind === Kind.F32));
    return m.binary(SpvOp.CompositeExtract, type, vector, fn.immediate(value));
  }

  private other(value: Value, op: Op, kind: Kind, type: Id): Id {
    const { fn, m, values } = this;
    if (UNARY[op] !== 0) return m.unary(UNARY[op], type, values.operand(value, 0, kind));
    if (EXTENDED[op] !== 0) return m.extended(EXTENDED[op], type, values.operand(value, 0, kind), this.plain(value, 1));
    switch (op) {
      case Op.Shl:
      case Op.Shl64:
        return this.shift(SpvOp.ShiftLeftLogical, value);
      case Op.Shr:
      case Op.Shr64:
        return this.shift(SpvOp.ShiftRightLogical, value);
      case Op.Sar:
      case Op.Sar64:
        return this.shift(SpvOp.ShiftRightArithmetic, value);
      case Op.MulHighU:
      case Op.MulHighS: {
        const product = m.op(
          op === Op.MulHighU ? SpvOp.UMulExtended : SpvOp.SMulExtended,
          m.sharedType(SpvOp.TypeStruct, type, type),
          this.plain(value, 0),
          this.plain(value, 1),
        );
        return m.op(SpvOp.CompositeExtract, type, product, 1);
      }
      case Op.DotBytesU:
      case Op.DotBytesS: {
        m.require(Capability.DotProduct);
        m.require(Capability.DotProductInput4x8BitPacked);
        const opcode = op === Op.DotBytesU ? SpvOp.UDot : SpvOp.SDot;
        return m.op(opcode, type, this.plain(value, 0), this.plain(value, 1), PACKED_4X8);
      }
      case Op.Low:
      case Op.High:
        return m.binary(SpvOp.CompositeExtract, type, values.operand(value, 0, Kind.U32x2), op - Op.Low);
      case Op.Pack:
        return kind === Kind.U64
          ? m.unary(SpvOp.UConvert, type, values.operand(value, 0, Kind.U32))
          : this.vector(value, kind);
      case Op.Descriptor:
        return fn.operandCount(value) === 1 ? values.operand(value, 0, kind) : this.vector(value, kind);
      case Op.Tuple:
        return this.vector(value, kind);
      case Op.Select:
        return m.op(
          SpvOp.Select,
          type,
          this.plain(value, 0),
          values.operand(value, 1, kind),
          values.operand(value, 2, kind),
        );
      case Op.SubgroupBallot: {
        m.require(Capability.GroupNonUniformBallot);
        const words = m.op(
          SpvOp.GroupNonUniformBallot,
          m.type(Kind.U32x4),
          m.constant(Scope.Subgroup),
          this.plain(value, 0),
        );
        return m.op(SpvOp.CompositeExtract, type, words, fn.immediate(value));
      }
      case Op.SubgroupAny:
        m.require(Capability.GroupNonUniformVote);
        return m.op(SpvOp.GroupNonUniformAny, type, m.constant(Scope.Subgroup), this.plain(value, 0));
      case Op.QuadBroadcast: {
        m.require(Capability.GroupNonUniformQuad);
        const position = m.constant(fn.immediate(value));
        return m.op(
          SpvOp.GroupNonUniformQuadBroadcast,
          type,
          m.constant(Scope.Subgroup),
          values.operand(value, 0, kind),
          position,
        );
      }
      case Op.SubgroupShuffle:
        m.require(Capability.GroupNonUniformShuffle);
        return m.op(
          SpvOp.GroupNonUniformShuffle,
          type,
          m.constant(Scope.Subgroup),
          values.operand(value, 0, kind),
          this.plain(value, 1),
        );
      default:
        throw notLowered(op);
    }
  }

  private vector(value: Value, kind: Kind): Id {
    const { fn, m, values } = this;
    const part = isFloat(kind) ? Kind.F32 : Kind.U32;
    const x = values.operand(value, 0, part);
    const y = values.operand(value, 1, part);
    const z = fn.operandCount(value) > 2 ? values.operand(value, 2, part) : undefined;
    const w = fn.operandCount(value) > 3 ? values.operand(value, 3, part) : undefined;
    return m.op(SpvOp.CompositeConstruct, m.type(kind), x, y, z, w);
  }

  private withSign(value: Value, op: Op, type: Id): Id {
    const { m } = this;
    const x = this.values.operand(value, 0, Kind.F32);
    return op === Op.Xor ? m.unary(SpvOp.FNegate, type, x) : m.extended(Glsl.FAbs, type, x);
  }

  private fused(value: Value, op: Op, type: Id): Id {
    const { fn, m, values } = this;
    const inner = fn.operand(value, 0);
    const x = values.operand(inner, 0, Kind.U32);
    if (op === Op.Invert) return m.binary(OPPOSITES[fn.op(inner)], type, x, values.operand(inner, 1, Kind.U32));
    const bits = fn.immediate(fn.operand(value, 1));
    const shift = fn.immediate(fn.operand(inner, 1));
    if (op === Op.Sar) return m.op(SpvOp.BitFieldSExtract, type, x, m.constant(bits - shift), m.constant(32 - bits));
    return m.op(SpvOp.BitFieldUExtract, type, x, m.constant(shift), m.constant(32 - Math.clz32(bits)));
  }

  /** An operand as an integer or a boolean, or undefined past the last. */
  private plain(value: Value, index: number): Id | undefined {
    const { fn } = this;
    return index < fn.operandCount(value)
      ? this.values.operand(value, index, plainKind(fn.type(fn.operand(value, index))))
      : undefined;
  }

  /** SPIR-V leaves a shift by the width or more undefined. */
  private shift(opcode: SpvOp, value: Value): Id {
    const { fn, m, values } = this;
    const kind = values.kind(value);
    const mask = kind === Kind.U64 ? 63 : 31;
    let amount = values.operand(value, 1, Kind.U32);
    if (fn.possibleOnes(fn.operand(value, 1)) & ~mask)
      amount = m.op(SpvOp.BitwiseAnd, m.type(Kind.U32), amount, m.constant(mask));
    return m.binary(opcode, m.type(kind), values.operand(value, 0, kind), amount);
  }

  /** The driver that crashes on packing makes such a pack itself, out of a 64-bit mask. */
  private bitwiseByHalves(opcode: SpvOp, value: Value): Id {
    const { m, values } = this;
    const [x, y] = [0, 1].map((index) => values.operand(value, index, Kind.U32x2));
    const pair = m.op(opcode, m.type(Kind.U32x2), x, y);
    return values.shiftTogether([0, 1].map((half) => m.op(SpvOp.CompositeExtract, m.type(Kind.U32), pair, half)));
  }

  private float(value: Value, op: Op): Id {
    const { fn, m, values } = this;
    const instruction = hostFloatInstruction(op);
    if (instruction === undefined) throw notLowered(op);
    const { opcode, operand } = instruction;
    if (operand === Kind.U64 && values.shiftsToPack) return this.bitwiseByHalves(opcode, value);
    const type = m.type(instruction.result);
    const count = fn.operandCount(value);
    const x = values.operand(value, 0, operand);
    const y = count > 1 ? values.operand(value, 1, operand) : 0;
    let id: Id;
    if (instruction.extended) id = m.extended(opcode, type, x, y, count > 2 ? values.operand(value, 2, operand) : 0);
    else id = count === 1 ? m.unary(opcode, type, x) : m.binary(opcode, type, x, y);
    if (instruction.exact) m.forbidContraction(id);
    return id;
  }
}
