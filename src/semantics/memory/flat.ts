/** The `global_*`, `scratch_*` and `flat_*` instructions. */
import { highWord } from "../../guest/addresses.js";
import { PRIVATE_APERTURE, SHARED_APERTURE } from "../../guest/apertures.js";
import { Space } from "../../ir/access.js";
import { NO_VALUE, type Value } from "../../ir/operations.js";
import type { Instruction } from "../../isa/instruction.js";
import { Encoding, type Opcode } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { never, plus, shiftedLeft } from "../bits.js";
import type { Handler, Machine } from "../machine.js";
import { readVgpr, readWide, readWord } from "../registers.js";
import { chooseResult, deliver, perform, type Request, requestOf, transferNamed } from "./transfer.js";

type Accessor = (m: Machine, i: Instruction, request: Request) => Value;

export function displaced(m: Machine, address: Value, offset: number): Value {
  return offset === 0 ? address : m.b.add64(address, m.b.constant64(offset | 0, highWord(offset) | 0));
}

function fromScalarBase(m: Machine, i: Instruction, offset: Value): Value {
  return m.b.add64(readWide(m, i, i.base), m.b.zeroExtend(offset));
}

const accessGlobal: Accessor = (m, i, request) => {
  const address = i.base === Operand.None ? readWide(m, i, i.address) : fromScalarBase(m, i, readVgpr(m, i.address));
  return perform(m, request, Space.Global, m.exec(), displaced(m, address, i.offset));
};

const accessByLane: Accessor = (m, i, request) => {
  const address = fromScalarBase(m, i, shiftedLeft(m.b, m.laneId(), 2));
  return perform(m, request, Space.Global, m.exec(), displaced(m, address, i.offset));
};

const accessScratch: Accessor = (m, i, request) => {
  const address = readWord(m, i, i.base === Operand.None ? i.address : i.base);
  return perform(m, request, Space.Scratch, m.exec(), plus(m.b, address, i.offset));
};

/** The pointer's high word picks the space before the offset is added. A space of no bytes has no aperture. */
const accessFlat: Accessor = (m, i, request) => {
  const { b, shader } = m;
  const low = readVgpr(m, i.address);
  const high = readVgpr(m, i.address + 1);
  const inLds = shader.ldsBytes > 0 ? b.eq(high, b.constant(SHARED_APERTURE)) : b.truth(false);
  const inScratch = shader.scratchBytes > 0 ? b.eq(high, b.constant(PRIVATE_APERTURE)) : b.truth(false);
  const inGlobal = b.invert(b.either(inLds, inScratch));

  let result = NO_VALUE;
  if (!never(b, inGlobal)) {
    result = perform(m, request, Space.Global, b.both(m.exec(), inGlobal), displaced(m, b.pack(low, high), i.offset));
  }
  if (!never(b, inLds)) {
    const value = perform(m, request, Space.Lds, b.both(m.exec(), inLds), plus(b, low, i.offset));
    result = chooseResult(m, request, inLds, value, result);
  }
  if (!never(b, inScratch)) {
    const value = perform(m, request, Space.Scratch, b.both(m.exec(), inScratch), plus(b, low, i.offset));
    result = chooseResult(m, request, inScratch, value, result);
  }
  return result;
};

function accessorOf({ name, encoding }: Opcode): Accessor {
  if (encoding === Encoding.Flat) return accessFlat;
  if (encoding === Encoding.Scratch) return accessScratch;
  return name.endsWith("_addtid") ? accessByLane : accessGlobal;
}

export function flatMemory(opcode: Opcode): Handler | undefined {
  const transfer = transferNamed(opcode.name);
  const accessor = accessorOf(opcode);
  return transfer && ((m, i) => deliver(m, i, transfer, accessor(m, i, requestOf(m, i, transfer)), m.exec()));
}
