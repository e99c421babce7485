/** Random machine code for a given opcode and form. Much of it breaks some rule, which is the point. */
import { decode } from "../../src/isa/decode.js";
import { encode } from "../../src/isa/encode.js";
import { Flag, Form, Instruction } from "../../src/isa/instruction.js";
import { Encoding, hasTrait, Immediate, Trait } from "../../src/isa/opcode.js";
import type { Placement } from "../../src/isa/opcodes.js";
import { Operand } from "../../src/isa/operand.js";
import type { Architecture } from "../../src/isa/processor.js";

/** Xorshift. */
export class Random {
  constructor(private state: number) {}

  word(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return this.state;
  }

  below(limit: number): number {
    return (this.word() >>> 0) % limit;
  }

  chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }
}

const LITERALS = [0, 1, 64, 65, -1, -16, -17, 0x3800, 0x3c00, 0xffff, 0xfff0, 0x3f800000, 0x3ff00000, 0x3e22f983];

/** `wildness` is how likely each field is to be anything but plain. */
function randomInstruction({ opcode, encoding }: Placement, form: Form, random: Random, wildness: number): Instruction {
  const wild = () => random.chance(wildness);
  const bits = (count: number) => (wild() ? random.below(2 ** count) : 0);
  const vgpr = () => Operand.FirstVgpr + random.below(wild() ? 256 : 200);
  const sgpr = () => (wild() ? random.pick([random.below(128), 104, 106, 108, 124, 125, 126]) : 4 * random.below(20));
  const constant = () => random.pick([128 + random.below(81), 235 + random.below(20), 240 + random.below(9), 255]);
  const scalar = () => (wild() ? constant() : sgpr());
  const isScalar = encoding <= Encoding.Smem;
  const source = (index: number) => {
    if (hasTrait(opcode, Trait.Constant0 << index)) return Operand.Literal;
    if (isScalar || (hasTrait(opcode, Trait.LaneSelect) && (index > 0 || !hasTrait(opcode, Trait.VectorSrc0)))) {
      return encoding === Encoding.Smem ? sgpr() : scalar();
    }
    return encoding <= Encoding.Vintrp && (wild() || wild()) ? scalar() : vgpr();
  };

  const instruction = new Instruction();
  instruction.reset(opcode, 0);
  instruction.form = form;
  if (opcode.dst !== "none") instruction.dst = isScalar || hasTrait(opcode, Trait.ScalarDst) ? sgpr() : vgpr();
  if (opcode.sdst !== "none") instruction.sdst = sgpr();
  if (opcode.src0 !== "none") instruction.src0 = source(0);
  if (opcode.src1 !== "none") instruction.src1 = source(1);
  if (opcode.src2 !== "none") instruction.src2 = opcode.src2 === "mask" ? sgpr() : source(2);
  instruction.literal = wild() ? random.pick(LITERALS) : random.word() >>> random.pick([0, 16]);
  if (opcode.immediate !== Immediate.None || opcode.name === "v_interp_mov_f32") {
    const size = encoding === Encoding.Sopk || encoding === Encoding.Sopp ? random.pick([2, 4, 7, 10, 16, 16]) : 2;
    instruction.immediate = random.below(2 ** size);
  }
  for (let flag = Flag.Clamp; flag <= Flag.High; flag <<= 1) if (random.chance(wildness / 2)) instruction.flags |= flag;
  if (hasTrait(opcode, Trait.GdsOnly)) instruction.flags |= Flag.Gds;
  Object.assign(instruction, { neg: bits(3), abs: bits(3), opSel: bits(4), omod: bits(2), sext: bits(2) });
  Object.assign(instruction, { opSelHi: 7 ^ bits(3), rowMask: 15 ^ bits(4), bankMask: 15 ^ bits(4) });
  Object.assign(instruction, { src0Select: random.below(7), src1Select: random.below(7), dstSelect: random.below(7) });
  instruction.dstUnused = random.below(3);
  instruction.dppControl = random.below(form === Form.Dpp8 ? 2 ** 24 : 0x170);
  instruction.target = bits(encoding === Encoding.Exp ? 6 : 8);
  if (encoding === Encoding.Smem || encoding >= Encoding.Ds) addMemoryFields(instruction, random, wild, vgpr, sgpr);
  if (encoding === Encoding.Mubuf || encoding === Encoding.Mtbuf) instruction.soffset = scalar();
  return instruction;
}

function addMemoryFields(
  instruction: Instruction,
  random: Random,
  wild: () => boolean,
  vgpr: () => number,
  sgpr: () => number,
) {
  const { opcode } = instruction;
  const offsetBits = opcode.encoding === Encoding.Smem ? 21 : opcode.encoding === Encoding.Ds ? 16 : 12;
  const offset = wild() || wild() ? random.below(2 ** random.pick([6, offsetBits, offsetBits])) : 0;
  instruction.offset = opcode.encoding === Encoding.Smem ? offset & ~3 : offset;
  instruction.address = vgpr();
  instruction.base = wild() ? Operand.None : sgpr() & ~(opcode.encoding >= Encoding.Mubuf ? 3 : 1);
  instruction.soffset = wild() ? sgpr() : Operand.Null;
  instruction.sampler = sgpr() & ~3;
  instruction.format = random.below(128);
  instruction.channels = wild() ? random.below(16) : random.pick([1, 3]);
  instruction.dim = random.below(8);
  const listed =
    opcode.encoding === Encoding.Exp ? 4 : opcode.encoding === Encoding.Mimg && wild() ? 2 + random.below(12) : 0;
  instruction.registers = Array.from({ length: listed }, vgpr);
  if (hasTrait(opcode, Trait.Ray)) {
    Object.assign(instruction, {
      channels: 15,
      dim: 0,
      flags: (instruction.flags & Flag.A16) | Flag.Unorm | Flag.R128,
    });
  }
}

export interface Sample {
  readonly instruction: Instruction;
  readonly bytes: Uint8Array;
}

/** Decodes what it encoded and encodes that again, which clears the fields that the instruction doesn't use. */
export function sample(
  placement: Placement,
  form: Form,
  arch: Architecture,
  random: Random,
  wildness: number,
): Sample | undefined {
  const instruction = randomInstruction(placement, form, random, wildness);
  const rough = Int32Array.from([...encode(instruction, arch), instruction.literal]);
  if (!decode(rough, 0, arch, instruction) || instruction.opcode !== placement.opcode) return undefined;
  const words = Int32Array.from(encode(instruction, arch));
  if (!decode(words, 0, arch, instruction) || instruction.form !== form) return undefined;
  return { instruction, bytes: new Uint8Array(words.buffer) };
}
