/**
 * Registers indexed by M0. An index that isn't known becomes a choice among the registers that it can reach. The index
 * is unsigned; out of range, a read gives register 0 and a write is lost.
 */
import type { Builder } from "../ir/builder.js";
import type { Value } from "../ir/operations.js";
import { Form, type Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operand.js";
import type { Handler, Machine } from "./machine.js";
import type { Table } from "./meaning.js";
import { readSgpr, readVgpr, readWord, VGPR_LIMIT, writeSgpr, writeVgpr } from "./registers.js";
import { enabledLanes } from "./vector/dpp.js";
import { readSource, writeResult } from "./vector/operands.js";

/** Reads the operand with the given number. */
type Reader = (m: Machine, instruction: Instruction, operand: number) => Value;
/** Writes it if the scalar `chosen` holds. */
type Writer = (m: Machine, instruction: Instruction, operand: number, value: Value, chosen: Value) => void;

interface RegisterFile {
  readonly first: number;
  readonly end: (m: Machine) => number;
  readonly read: Reader;
  readonly write: Writer;
}

const SCALARS: RegisterFile = {
  first: 0,
  end: () => Operand.LastSgpr + 1,
  read: (m, _instruction, operand) => readSgpr(m, operand),
  write: (m, _instruction, operand, value, chosen) =>
    writeSgpr(m, operand, 0, m.b.select(chosen, value, readSgpr(m, operand))),
};

const VECTORS: RegisterFile = {
  first: Operand.FirstVgpr,
  end: (m) => Operand.FirstVgpr + Math.min(m.shader.vgprs, VGPR_LIMIT),
  read: (m, instruction, operand) => readSource(m, instruction, 0, operand, "b32"),
  write: (m, instruction, operand, value, chosen) => {
    const enabled = enabledLanes(m, instruction);
    if (instruction.form === Form.Sdwa) writeResult(m, instruction, operand, value, m.b.both(enabled, chosen));
    else writeVgpr(m, operand, m.b.select(chosen, value, readVgpr(m, operand)), enabled);
  },
};

/** How many registers from `base` up the index can name. */
function reach(m: Machine, file: RegisterFile, base: number, index: Value): number {
  return Math.min(file.end(m) - base, m.b.upperBound(index) + 1);
}

function readIndexed(m: Machine, instruction: Instruction, file: RegisterFile, base: number, index: Value): Value {
  const { b } = m;
  const count = reach(m, file, base, index);
  const known = b.constantOf(index);
  if (known !== undefined) return file.read(m, instruction, known >>> 0 < count ? base + known : file.first);

  const alwaysInRange = b.upperBound(index) < count;
  let value = file.read(m, instruction, alwaysInRange ? base : file.first);
  for (let offset = alwaysInRange ? 1 : 0; offset < count; offset++) {
    value = b.select(b.eq(index, b.constant(offset)), file.read(m, instruction, base + offset), value);
  }
  return value;
}

function writeIndexed(
  m: Machine,
  instruction: Instruction,
  file: RegisterFile,
  base: number,
  index: Value,
  value: Value,
): void {
  const { b } = m;
  const count = reach(m, file, base, index);
  const known = b.constantOf(index);
  if (known === undefined) {
    for (let offset = 0; offset < count; offset++) {
      file.write(m, instruction, base + offset, value, b.eq(index, b.constant(offset)));
    }
  } else if (known >>> 0 < count) {
    file.write(m, instruction, base + known, value, b.truth(true));
  }
}

function m0(m: Machine): Value {
  return m.readScalar(Operand.M0);
}

function sourceIndex(b: Builder, indices: Value): Value {
  return b.field(indices, 0, 10);
}

function destinationIndex(b: Builder, indices: Value): Value {
  return b.field(indices, 16, 10);
}

function moveWithTwoIndices(file: RegisterFile): Handler {
  return (m, i) => {
    const value = readIndexed(m, i, file, i.src0, sourceIndex(m.b, m0(m)));
    writeIndexed(m, i, file, i.dst, destinationIndex(m.b, m0(m)), value);
  };
}

export const RELATIVE_MOVES: Table<Handler> = {
  s_movrels_b32: (m, i) => writeSgpr(m, i.dst, 0, readIndexed(m, i, SCALARS, i.src0, m0(m))),
  s_movrels_b64: (m, i) => {
    const low = readIndexed(m, i, SCALARS, i.src0, m0(m));
    const high = readIndexed(m, i, SCALARS, i.src0 + 1, m0(m));
    writeSgpr(m, i.dst, 0, low);
    writeSgpr(m, i.dst, 1, high);
  },
  s_movreld_b32: (m, i) => writeIndexed(m, i, SCALARS, i.dst, m0(m), readWord(m, i, i.src0)),
  s_movreld_b64: (m, i) => {
    const low = readWord(m, i, i.src0, "b64", 0);
    const high = readWord(m, i, i.src0, "b64", 1);
    writeIndexed(m, i, SCALARS, i.dst, m0(m), low);
    writeIndexed(m, i, SCALARS, i.dst + 1, m0(m), high);
  },
  s_movrelsd_2_b32: moveWithTwoIndices(SCALARS),

  v_movrels_b32: (m, i) => writeResult(m, i, i.dst, readIndexed(m, i, VECTORS, i.src0, m0(m)), enabledLanes(m, i)),
  v_movreld_b32: (m, i) => writeIndexed(m, i, VECTORS, i.dst, m0(m), VECTORS.read(m, i, i.src0)),
  v_movrelsd_b32: (m, i) => writeIndexed(m, i, VECTORS, i.dst, m0(m), readIndexed(m, i, VECTORS, i.src0, m0(m))),
  v_movrelsd_2_b32: moveWithTwoIndices(VECTORS),
  v_swaprel_b32: (m, i) => {
    const from = sourceIndex(m.b, m0(m));
    const to = destinationIndex(m.b, m0(m));
    const source = readIndexed(m, i, VECTORS, i.src0, from);
    const destination = readIndexed(m, i, VECTORS, i.dst, to);
    writeIndexed(m, i, VECTORS, i.dst, to, source);
    writeIndexed(m, i, VECTORS, i.src0, from, destination);
  },
};
