/** An image instruction's address registers, in their order: offsets, bias, reference, derivatives, coordinates, level. */

import { convert } from "../../ir/floats/conversions.js";
import { HALF, SINGLE } from "../../ir/floats/format.js";
import type { Value } from "../../ir/operations.js";
import { type AddressParts, DIMENSIONS } from "../../isa/image.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import { halfOf } from "../bits.js";
import type { Machine } from "../machine.js";
import { NEAREST, widenHalf } from "../memory/channels.js";
import { readAcrossLanes, readVgpr, VGPR_LIMIT } from "../registers.js";
import { type Position, readGcnPosition } from "./gcn.js";

export interface Address extends Position {
  readonly offsets: readonly Value[] | undefined;
  readonly bias: Value | undefined;
  readonly reference: Value | undefined;
}

/** What the coordinates and the level are. */
export const enum Numbers {
  Integers,
  Floats,
  /** Floats that the other lanes of a quad read, so those outside EXEC matter too. */
  QuadFloats,
}

class AddressReader {
  private taken = 0;

  constructor(
    private readonly m: Machine,
    private readonly i: Instruction,
  ) {}

  word(numbers: Numbers): Value {
    const value = this.ahead(0, numbers);
    this.taken++;
    return value;
  }

  /** A register that is yet to be taken. */
  ahead(distance: number, numbers: Numbers): Value {
    const { m, i } = this;
    const index = this.taken + distance;
    // A list that is too short for the opcode goes on with v0, which its padding names.
    const operand = i.registers.length > 0 ? (i.registers[index] ?? Operand.FirstVgpr) : i.address + index;
    const crossesLanes = numbers === Numbers.QuadFloats && operand < Operand.FirstVgpr + VGPR_LIMIT;
    return crossesLanes ? readAcrossLanes(m, i, operand) : readVgpr(m, operand);
  }

  /** A group starts in a register of its own. */
  group(count: number, halves: boolean, numbers: Numbers): Value[] {
    const values: Value[] = [];
    while (values.length < count) {
      const word = this.word(numbers);
      values.push(halves ? this.widen(halfOf(this.m.b, word, false), numbers) : word);
      if (halves && values.length < count) values.push(this.widen(halfOf(this.m.b, word, true), numbers));
    }
    return values;
  }

  private widen(half: Value, numbers: Numbers): Value {
    const { b } = this.m;
    if (numbers === Numbers.Integers) return half;
    // A float operation promises nothing outside EXEC, but its definition in integers does.
    return numbers === Numbers.Floats ? widenHalf(b, half) : convert(b, HALF, SINGLE, half, b.constant(NEAREST));
  }
}

function offsetsIn({ b }: Machine, word: Value): Value[] {
  return [b.signedField(word, 0, 6), b.signedField(word, 8, 6), b.signedField(word, 16, 6)];
}

export function readAddress(m: Machine, i: Instruction, parts: AddressParts, numbers: Numbers): Address {
  const reader = new AddressReader(m, i);
  const a16 = i.has(Flag.A16);
  const dimension = DIMENSIONS[i.dim];
  const axes = parts.derivatives === "none" ? 0 : dimension.axes;
  const count = parts.coordinates ? dimension.coordinates : 0;

  const offsets = parts.offset ? offsetsIn(m, reader.word(Numbers.Integers)) : undefined;
  const bias = parts.bias ? reader.group(1, a16, Numbers.Floats)[0] : undefined;
  const reference = parts.compare ? reader.word(Numbers.Floats) : undefined;
  if (m.isGcn) {
    return { offsets, bias, reference, ...readGcnPosition(m, i, parts, (index) => reader.ahead(index, numbers)) };
  }
  const alongX = reader.group(axes, parts.derivatives === "f16", Numbers.Floats);
  const alongY = reader.group(axes, parts.derivatives === "f16", Numbers.Floats);
  const coordinates = reader.group(count + Number(parts.level), a16, numbers);
  const level = parts.level ? coordinates.pop() : undefined;
  return { offsets, bias, reference, alongX, alongY, coordinates, level };
}
