/** The pure operations, each of which is one SPIR-V instruction or a few. */

import type { Fn } from "../ir/fn.js";
import { Op, operation, type Value } from "../ir/operations.js";
import { Capability, Decoration, Glsl, Scope, SpvOp } from "./constants.js";
import { hostFloatInstruction } from "./floatInstructions.js";
import { plainKind } from "./kinds.js";
import { Kind, type Module } from "./module.js";
import type { Values } from "./values.js";
import type { Id } from "./words.js";

const CORE: Readonly<Partial<Record<Op, SpvOp>>> = {
  [Op.Add]: SpvOp.IAdd,
  [Op.Sub]: SpvOp.ISub,
  [Op.Mul]: SpvOp.IMul,
  [Op.DivU]: SpvOp.UDiv,
  [Op.And]: SpvOp.BitwiseAnd,
  [Op.Or]: SpvOp.BitwiseOr,
  [Op.Xor]: SpvOp.BitwiseXor,
  [Op.Not]: SpvOp.Not,
  [Op.BitCount]: SpvOp.BitCount,
  [Op.BitReverse]: SpvOp.BitReverse,
  [Op.Eq]: SpvOp.IEqual,
  [Op.LtU]: SpvOp.ULessThan,
  [Op.LtS]: SpvOp.SLessThan,
  [Op.Pack]: SpvOp.CompositeConstruct,
  [Op.Add64]: SpvOp.IAdd,
  [Op.Sub64]: SpvOp.ISub,
  [Op.Mul64]: SpvOp.IMul,
  [Op.Eq64]: SpvOp.IEqual,
  [Op.LtU64]: SpvOp.ULessThan,
  [Op.LtS64]: SpvOp.SLessThan,
  [Op.Both]: SpvOp.LogicalAnd,
  [Op.Either]: SpvOp.LogicalOr,
  [Op.Differ]: SpvOp.LogicalNotEqual,
  [Op.Invert]: SpvOp.LogicalNot,
  [Op.Tuple]: SpvOp.CompositeConstruct,
};

const EXTENDED: Readonly<Partial<Record<Op, Glsl>>> = {
  [Op.MinU]: Glsl.UMin,
  [Op.MinS]: Glsl.SMin,
  [Op.MaxU]: Glsl.UMax,
  [Op.MaxS]: Glsl.SMax,
  [Op.LowestBit]: Glsl.FindILsb,
  [Op.HighestBit]: Glsl.FindUMsb,
};

export class Arithmetic {
  constructor(
    private readonly m: Module,
    private readonly fn: Fn,
    private readonly values: Values,
  ) {}

  emit(value: Value): Id {
    const { fn, m, values } = this;
    const op = fn.op(value);
    if (op >= Op.FirstDefined) return this.float(value);
    const kind = values.kind(value);
    const type = m.type(kind);
    const core = CORE[op];
    if (core !== undefined)
      return m.op(core, type, this.plain(value, 0), this.plain(value, 1), this.plain(value, 2), this.plain(value, 3));
    const extended = EXTENDED[op];
    if (extended !== undefined)
      return m.op(SpvOp.ExtInst, type, m.glsl, extended, this.plain(value, 0), this.plain(value, 1));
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
      case Op.Low:
      case Op.High:
        return m.op(SpvOp.CompositeExtract, type, values.operand(value, 0, Kind.U32x2), op - Op.Low);
      case Op.Element:
        return m.op(
          SpvOp.CompositeExtract,
          type,
          values.operand(value, 0, values.kind(fn.operand(value, 0))),
          fn.immediate(value),
        );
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
          this.plain(value, 0),
          position,
        );
      }
      case Op.SubgroupShuffle:
        m.require(Capability.GroupNonUniformShuffle);
        return m.op(
          SpvOp.GroupNonUniformShuffle,
          type,
          m.constant(Scope.Subgroup),
          this.plain(value, 0),
          this.plain(value, 1),
        );
      default:
        throw new Error(`${operation(op).name} should have been lowered`);
    }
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
    return m.op(opcode, m.type(kind), values.operand(value, 0, kind), amount);
  }

  /** The driver that crashes on packing makes such a pack itself, out of a 64-bit mask. */
  private bitwiseByHalves(opcode: SpvOp, value: Value): Id {
    const { m, values } = this;
    const [x, y] = [0, 1].map((index) => values.operand(value, index, Kind.U32x2));
    const pair = m.op(opcode, m.type(Kind.U32x2), x, y);
    return values.shiftTogether([0, 1].map((half) => m.op(SpvOp.CompositeExtract, m.type(Kind.U32), pair, half)));
  }

  private float(value: Value): Id {
    const { m, values } = this;
    const instruction = hostFloatInstruction(this.fn.op(value));
    if (instruction === undefined) throw new Error(`${operation(this.fn.op(value)).name} should have been lowered`);
    const { opcode, operands } = instruction;
    if (instruction.result === Kind.U64 && values.shiftsToPack) return this.bitwiseByHalves(opcode, value);
    const type = m.type(values.kind(value));
    const x = values.operand(value, 0, operands[0]);
    const y = operands.length > 1 ? values.operand(value, 1, operands[1]) : undefined;
    const z = operands.length > 2 ? values.operand(value, 2, operands[2]) : undefined;
    const id = instruction.extended ? m.op(SpvOp.ExtInst, type, m.glsl, opcode, x, y, z) : m.op(opcode, type, x, y, z);
    if (instruction.exact) m.decorate(id, Decoration.NoContraction);
    return id;
  }
}
