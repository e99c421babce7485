/**
 * GCN's fork and join. A fork runs the side with fewer lanes first, and leaves the other on a stack in the SGPRs from s0
 * up: four for each entry, with the lanes in the first two and the address in the others.
 */
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import type { Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import { isZero, masked, plus } from "../bits.js";
import { type Handler, type Machine, State } from "../machine.js";
import type { Table } from "../meaning.js";
import { readWide, readWord } from "../registers.js";

/** The depth has three bits. */
const ENTRIES = 8;
const ENTRY_WORDS = 4;

function laneCount(b: Builder, mask: readonly Value[]): Value {
  return b.add(b.bitCount(mask[0]), b.bitCount(mask[1]));
}

function moveDepth(m: Machine, moves: Value, step: number): void {
  const { b } = m;
  const depth = m.readScalar(State.BranchDepth);
  m.writeScalar(State.BranchDepth, b.select(moves, masked(b, plus(b, depth, step), ENTRIES - 1), depth));
}

function push(m: Machine, pushes: Value, words: readonly Value[]): void {
  const { b } = m;
  for (let entry = 0; entry < ENTRIES; entry++) {
    const isTop = b.both(pushes, b.eq(m.readScalar(State.BranchDepth), b.constant(entry)));
    for (const [index, word] of words.entries()) {
      const register = ENTRY_WORDS * entry + index;
      m.writeScalar(register, b.select(isTop, word, m.readScalar(register)));
    }
  }
  moveDepth(m, pushes, 1);
}

/** A word of the entry that the depth names. */
function wordOnStack(m: Machine, index: number): Value {
  const { b } = m;
  let word = m.readScalar(index);
  for (let entry = 1; entry < ENTRIES; entry++) {
    const isTop = b.eq(m.readScalar(State.BranchDepth), b.constant(entry));
    word = b.select(isTop, m.readScalar(ENTRY_WORDS * entry + index), word);
  }
  return word;
}

/** Sets EXEC and the stack, and gives whether the wave goes to the target. */
function fork(m: Machine, i: Instruction, target: Value): Value {
  const { b } = m;
  const exec = [m.readScalar(Operand.ExecLo), m.readScalar(Operand.ExecHi)];
  const passing = exec.map((half, index) => b.and(half, readWord(m, i, i.src0, "b64", index)));
  const failing = exec.map((half, index) => b.xor(half, passing[index]));
  const [passes, fails] = [laneCount(b, passing), laneCount(b, failing)];
  const splits = b.invert(b.either(isZero(b, passes), isZero(b, fails)));
  const jumps = b.select(splits, b.leU(passes, fails), isZero(b, fails));

  const later = b.select(jumps, m.addressOf(i.pc + i.size), target);
  const waiting = exec.map((_, index) => b.select(jumps, failing[index], passing[index]));
  push(m, splits, [...waiting, b.low(later), b.high(later)]);
  for (const index of [0, 1]) m.writeScalar(Operand.ExecLo + index, b.xor(exec[index], waiting[index]));
  return jumps;
}

function jumpIf(m: Machine, i: Instruction, condition: Value, target: Value): void {
  const { b } = m;
  const next = m.addressOf(i.pc + i.size);
  m.jump(b.select(condition, b.low(target), b.low(next)), b.select(condition, b.high(target), b.high(next)));
}

/** Goes on if the stack is as deep as the source says, and otherwise takes up the side that waits on top. */
const join: Handler = (m, i) => {
  const { b } = m;
  const pops = b.ne(m.readScalar(State.BranchDepth), readWord(m, i, i.src0));
  moveDepth(m, pops, -1);
  for (const index of [0, 1]) {
    const register = Operand.ExecLo + index;
    m.writeScalar(register, b.select(pops, wordOnStack(m, index), m.readScalar(register)));
  }
  jumpIf(m, i, pops, b.pack(wordOnStack(m, 2), wordOnStack(m, 3)));
};

export const BRANCH_STACK: Table<Handler> = {
  s_cbranch_i_fork: (m, i) => m.branch(fork(m, i, m.addressOf(i.branchTarget)), i.branchTarget),
  s_cbranch_g_fork: (m, i) => {
    const target = readWide(m, i, i.src1);
    jumpIf(m, i, fork(m, i, target), target);
  },
  s_cbranch_join: join,
};
