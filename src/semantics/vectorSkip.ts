/** GCN's VSKIP, under which a wave passes over every instruction that isn't scalar. */
import type { Value } from "../ir/operations.js";
import { Flag, type Instruction } from "../isa/instruction.js";
import { Encoding } from "../isa/opcode.js";
import { Operand } from "../isa/operand.js";
import { isNonzero } from "./bits.js";
import { type Handler, type Machine, State } from "./machine.js";
import { readSgpr, writeSgpr } from "./registers.js";

export function maySkip(m: Machine, { opcode }: Instruction): boolean {
  return opcode.encoding > Encoding.Smem && m.isGcn && m.b.constantOf(m.readScalar(State.SkipsVectors)) !== 0;
}

export function skipsVectors(m: Machine): Value {
  return isNonzero(m.b, m.readScalar(State.SkipsVectors));
}

/** Runs the instruction with an empty EXEC if it is skipped, and then takes back what it wrote regardless of EXEC. */
export function unlessSkipped(m: Machine, i: Instruction, handler: Handler): void {
  const { b } = m;
  const skips = skipsVectors(m);
  if (b.constantOf(skips) === 1) return;
  if (i.opcode.encoding === Encoding.Exp && i.has(Flag.ValidMask)) {
    m.unsupported("an export with vm can't be compiled where VSKIP may be set");
  }
  const scalars = [Operand.ExecLo, Operand.ExecHi];
  if (i.sdst !== Operand.None) scalars.push(i.sdst, i.sdst + 1);
  if (i.dst !== Operand.None && i.dst < Operand.FirstVgpr) scalars.push(i.dst);
  const before = scalars.map((register) => readSgpr(m, register));
  for (const half of [0, 1]) m.writeScalar(Operand.ExecLo + half, b.select(skips, b.constant(0), before[half]));
  handler(m, i);
  for (const [index, register] of scalars.entries()) {
    writeSgpr(m, register, 0, b.select(skips, before[index], readSgpr(m, register)));
  }
}
