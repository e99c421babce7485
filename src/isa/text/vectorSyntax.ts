/** Which forms a vector ALU opcode has, and what each form's operands may be. LLVM's rules decide. */
import { hasWideOperand, writesMaskRegister } from "../binary/vector.js";
import { brokenVectorRule } from "../constantBus.js";
import { Flag, Form, type Instruction, SdwaUnused } from "../instruction.js";
import { Encoding, hasTrait, isFloat, type Opcode, type OperandType, registerCount, Trait } from "../opcode.js";
import type { Placement } from "../opcodes.js";
import { Operand } from "../operand.js";
import { type Architecture, isGcn } from "../processor.js";
import { constant, registers, source, Takes, Wraps } from "./operands.js";
import { flag, type Modifier, type Reader, type Slot, type Syntax, those } from "./syntax.js";
import {
  CLAMP,
  DPP8_MODIFIERS,
  DPP16_MODIFIERS,
  DST_SELECT,
  DST_UNUSED,
  halfSelect,
  NO_DPP_CONTROL,
  OMOD,
  SRC0_SELECT,
  SRC1_SELECT,
  sourceBits,
} from "./vectorModifiers.js";

/** In the order in which a mnemonic without a suffix tries them. */
export function vectorForms({ opcode, encoding }: Placement, gcn: boolean): Form[] {
  if (encoding === Encoding.Vop3 || encoding === Encoding.Vop3p) return [Form.Native];
  if (encoding === Encoding.Vintrp) return gcn ? [Form.Native] : [Form.Native, Form.E64];
  const long = !hasTrait(opcode, Trait.ShortOnly | Trait.LaneSelect);
  const extensible = !gcn && !hasTrait(opcode, Trait.NoDpp) && !hasWideOperand(opcode);
  const dpp = extensible && encoding !== Encoding.Vopc;
  const sdwa = extensible && !hasTrait(opcode, Trait.Accumulates);
  return those<Form>(Form.Native, long && Form.E64, sdwa && Form.Sdwa, dpp && Form.Dpp16, dpp && Form.Dpp8);
}

/** An opcode in one of its forms. */
interface Shape {
  readonly opcode: Opcode;
  readonly form: Form;
  readonly arch: Architecture;
  /** VOP3 or VOP3P, where every operand has a field. */
  readonly long: boolean;
}

function sourceTakes({ opcode, form, arch, long }: Shape, index: number): number {
  const laneSelect = hasTrait(opcode, Trait.LaneSelect);
  if (hasTrait(opcode, Trait.Interpolates) || form === Form.Dpp16 || form === Form.Dpp8) return Takes.Vgpr;
  const ldsDirect = index === 0 && form !== Form.Sdwa && !/(sub|sh[lr])rev_/.test(opcode.name);
  const direct = ldsDirect && registerCount(opcode.src0, arch.wave) === 1 ? Takes.LdsDirect : 0;
  if (index === 0 && hasTrait(opcode, Trait.VectorSrc0))
    return Takes.Vgpr | (hasTrait(opcode, Trait.ScalarDst) ? direct : 0);
  const literal = form === Form.Sdwa || (isGcn(arch) && long) || (index > 0 && !long) ? 0 : Takes.Literal;
  if (opcode.src2 === "b128" && index === 2) return Takes.Vgpr;
  if (isGcn(arch) && long && opcode.src0 === "f16") return Takes.Vgpr | Takes.ScalarRegister | Takes.ReadOnly | direct;
  if (laneSelect) return Takes.ScalarSource | direct | (index > 0 && opcode.src2 === "none" ? 0 : literal);
  if (index > 0 && !long && form !== Form.Sdwa) return Takes.Vgpr;
  return Takes.Vgpr | Takes.ScalarSource | literal | direct;
}

function sourceWraps({ opcode, form, long }: Shape, type: OperandType): number {
  const float = isFloat(type) || hasTrait(opcode, Trait.SignBits);
  if (form === Form.Sdwa) return float ? Wraps.Neg | Wraps.Abs : Wraps.Sext;
  if (!float || !(long || form === Form.Dpp16)) return Wraps.Nothing;
  if (opcode.encoding === Encoding.Vop3p && !hasTrait(opcode, Trait.Mix)) return Wraps.Nothing;
  // The bits for `abs` hold the second destination.
  return opcode.dst !== "none" && opcode.sdst !== "none" ? Wraps.Neg : Wraps.Neg | Wraps.Abs;
}

/** The VCC that a short form implies. */
function impliedVcc(arch: Architecture): Slot {
  const name = arch.wave === 32 ? "vcc_lo" : "vcc";
  return {
    print: () => name,
    parse(reader: Reader): void {
      if (!reader.takeWord(name)) reader.expected(`${name}, as waves have ${arch.wave} lanes`);
    },
  };
}

function maskSlot({ opcode, form, arch, long }: Shape, field: "sdst" | "src2", brief: boolean): Slot | false {
  const hasField = long || (form === Form.Sdwa && opcode.encoding === Encoding.Vopc);
  if (!hasField) return !brief && impliedVcc(arch);
  const takes = field === "sdst" ? Takes.ScalarRegister : Takes.ScalarRegister | Takes.ReadOnly;
  return registers(field, takes, registerCount("mask", arch.wave), arch, `, as waves have ${arch.wave} lanes`);
}

function sourceSlot(shape: Shape, index: number, type: OperandType, brief: boolean): Slot | false {
  const { opcode } = shape;
  if (type === "none" || (index === 2 && hasTrait(opcode, Trait.Accumulates))) return false;
  if (type === "mask") return maskSlot(shape, "src2", brief);
  if (hasTrait(opcode, Trait.Constant0 << index)) return constant(index, type);
  // The constants of a mixed instruction are written as halves.
  const written = hasTrait(opcode, Trait.Mix) ? "f16" : type;
  return source(index, written, sourceTakes(shape, index), sourceWraps(shape, type), shape.arch);
}

const PARAMETERS = ["p10", "p20", "p0"];

const PARAMETER: Slot = {
  print: ({ immediate }) => PARAMETERS[immediate] ?? `invalid_param_${immediate}`,
  parse(reader: Reader): void {
    reader.instruction.immediate = reader.choose(PARAMETERS);
  },
};

const ATTRIBUTE: Slot = {
  print: ({ target }) => `attr${target >> 2}.${"xyzw"[target & 3]}`,
  parse(reader: Reader): void {
    const [, number, channel] = /^attr(\d+)\.([xyzw])$/.exec(reader.peekWord()) ?? [];
    if (!number || Number(number) > 32) reader.expected("an attribute from attr0.x to attr32.w");
    reader.word();
    reader.instruction.target = Number(number) * 4 + "xyzw".indexOf(channel);
  },
};

function operandSlots(shape: Shape, brief: boolean): Slot[] {
  const { opcode, arch } = shape;
  const dstTakes = hasTrait(opcode, Trait.ScalarDst) ? Takes.Sgpr | Takes.Exec : Takes.Vgpr;
  const [src0, src1, src2] = [opcode.src0, opcode.src1, opcode.src2].map((type, i) =>
    sourceSlot(shape, i, type, brief),
  );
  return those(
    opcode.dst !== "none" && registers("dst", dstTakes, registerCount(opcode.dst, arch.wave), arch),
    writesMaskRegister(opcode, isGcn(arch)) && maskSlot(shape, "sdst", brief),
    ...(hasTrait(opcode, Trait.Interpolates) ? [src0 || PARAMETER, ATTRIBUTE] : [src0, src1]),
    src2,
  );
}

function sourceCount(opcode: Opcode): number {
  return opcode.src2 === "none" ? 2 : 3;
}

function packedModifiers(opcode: Opcode): Modifier[] {
  const count = sourceCount(opcode);
  const mix = hasTrait(opcode, Trait.Mix);
  const halves = opcode.src0.startsWith("pk");
  return those(
    (mix || halves) && sourceBits("op_sel", "opSel", count, false),
    (mix || halves) && sourceBits("op_sel_hi", "opSelHi", count, !mix),
    !mix && sourceBits("neg_lo", "neg", count, false),
    !mix && sourceBits("neg_hi", "abs", count, false),
    CLAMP,
  );
}

function longModifiers({ opcode, arch }: Shape): Modifier[] {
  const interpolates = hasTrait(opcode, Trait.Interpolates);
  const halves = opcode.encoding === Encoding.Vop3 && !interpolates && opcode.src0.endsWith("16");
  const permutes = hasTrait(opcode, Trait.LaneSelect);
  const float = isFloat(opcode.dst) || (isFloat(opcode.src0) && !opcode.name.includes("class"));
  const clamps = isGcn(arch)
    ? isFloat(opcode.dst) && opcode.sdst === "none"
    : float || halves || hasTrait(opcode, Trait.IntegerClamp) || (hasTrait(opcode, Trait.OpSel) && !permutes);
  return those(
    !isGcn(arch) &&
      (halves || hasTrait(opcode, Trait.OpSel)) &&
      halfSelect(permutes ? 2 : sourceCount(opcode), !permutes),
    interpolates && opcode.encoding === Encoding.Vop3 && flag("high", Flag.High),
    clamps && CLAMP,
    float && opcode.dst !== "none" && !hasTrait(opcode, Trait.NoOmod) && OMOD,
  );
}

function modifiersOf(shape: Shape): readonly Modifier[] {
  const { opcode, form, long } = shape;
  if (form === Form.Dpp16) return DPP16_MODIFIERS;
  if (form === Form.Dpp8) return DPP8_MODIFIERS;
  if (form === Form.Sdwa) {
    return those(
      ...(opcode.dst === "none" ? [] : [CLAMP, isFloat(opcode.dst) && OMOD, DST_SELECT, DST_UNUSED]),
      opcode.src0 !== "none" && SRC0_SELECT,
      opcode.src1 !== "none" && SRC1_SELECT,
    );
  }
  if (!long) return [];
  return opcode.encoding === Encoding.Vop3p ? packedModifiers(opcode) : longModifiers(shape);
}

export function vectorSyntax({ opcode, encoding }: Placement, form: Form, arch: Architecture, brief: boolean): Syntax {
  const long = form === Form.E64 || encoding === Encoding.Vop3 || encoding === Encoding.Vop3p;
  const shape: Shape = { opcode, form, arch, long };
  const dpp = form === Form.Dpp16 || form === Form.Dpp8;
  return {
    operands: operandSlots(shape, brief),
    modifiers: modifiersOf(shape),
    start(instruction: Instruction): void {
      if (writesMaskRegister(opcode, isGcn(arch))) instruction.sdst = Operand.VccLo;
      if (opcode.src2 === "mask") instruction.src2 = Operand.VccLo;
      if (encoding === Encoding.Vop3p && !hasTrait(opcode, Trait.Mix)) instruction.opSelHi = 0b111;
      if (form === Form.Sdwa && opcode.dst !== "none") instruction.dstUnused = SdwaUnused.Preserve;
      if (dpp) instruction.dppControl = NO_DPP_CONTROL;
    },
    check: (instruction) =>
      instruction.dppControl === NO_DPP_CONTROL
        ? "DPP needs a pattern, such as row_shr:1, quad_perm:[1,0,3,2] or dpp8:[…]"
        : brokenVectorRule(instruction, arch),
  };
}
