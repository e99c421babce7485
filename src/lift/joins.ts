/** The phis where the lifter's paths meet. */

import { deriveFacts } from "../ir/facts.js";
import { ALWAYS, NEVER, ZERO } from "../ir/fn.js";
import { isAllOrNothing } from "../ir/foldMasks.js";
import type { Block } from "../ir/graph.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { intTable } from "../ir/sideTables.js";
import { Operand } from "../isa/operand.js";
import type { LiftingMachine } from "./liftingMachine.js";
import { Register, RegisterSet } from "./registers.js";

/** The registers at the head of a loop, and the boolean phis of those that are masks. */
interface LoopHead {
  readonly registers: Int32Array;
  readonly masks: readonly MaskPhi[];
}

interface MaskPhi {
  readonly register: number;
  readonly phi: Value;
}

/**
 * Gives a phi to each register that differs by path, or that a loop carries. A lane mask gets one boolean phi instead,
 * which is exact for any scalar, and saves `convertMaskPhis` a copy of most shaders.
 */
export class Joins {
  /** Registers that changed around a loop and had no phi there. */
  readonly missed: RegisterSet = new RegisterSet();
  private readonly b: IrBuilder;
  private readonly differing: RegisterSet = new RegisterSet();
  private readonly heads: LoopHead[] = [];
  private readonly maskWords: number;

  constructor(private readonly machine: LiftingMachine) {
    this.b = machine.b;
    this.maskWords = machine.shader.wave >> 5;
  }

  /** The machine must hold the first of the incoming sets. */
  merge(incoming: readonly Int32Array[], carried: RegisterSet | undefined): void {
    const { b, differing, machine, maskWords } = this;
    const { registers } = machine;
    const masks: MaskPhi[] = [];
    differing.clear();
    if (carried !== undefined) differing.addAll(carried);
    for (let index = 1; index < incoming.length; index++) {
      differing.addDifferences(incoming[0], incoming[index], machine.registersUsed);
    }
    for (let register = differing.next(0); register < registers.length; register = differing.next(register + 1)) {
      if (isJumpState(register)) continue;
      if (this.isMask(incoming, register)) {
        masks.push({ register, phi: this.maskPhi(incoming, register, carried !== undefined) });
        register += maskWords - 1;
      } else registers[register] = this.phi(incoming, register, carried !== undefined);
      if (register >= machine.registersUsed) machine.registersUsed = register + 1;
    }
    for (const { register, phi } of masks) {
      for (let half = 0; half < maskWords; half++) registers[register + half] = b.ballot(phi, half);
    }
    if (carried !== undefined) this.heads[b.block] = { registers: copyOf(registers), masks };
  }

  closeLoop(header: Block, index: number): void {
    const { machine } = this;
    const { fn } = this.b;
    const { registers } = machine;
    const head = this.heads[header];
    let next = 0;
    for (let register = 0; register < machine.registersUsed; register++) {
      const before = head.registers[register] as Value;
      const value = registers[register] as Value;
      if (next < head.masks.length && register === head.masks[next].register) {
        fn.setOperand(head.masks[next++].phi, index, machine.laneBit(value, registers[register + 1] as Value));
        register += this.maskWords - 1;
      } else if (fn.op(before) === Op.Phi && fn.block(before) === header) fn.setOperand(before, index, value);
      else if (before !== value && !isJumpState(register)) this.missed.add(register);
    }
  }

  private phi(incoming: readonly Int32Array[], register: number, isLoop: boolean): Value {
    const { b } = this;
    if (!isLoop && incoming.length === 2)
      return b.phiOfTwo(incoming[0][register] as Value, incoming[1][register] as Value);
    const phi = b.phi(b.fn.type(incoming[0][register] as Value));
    for (let index = 0; index < incoming.length; index++)
      b.fn.setOperand(phi, index, incoming[index][register] as Value);
    if (isLoop) b.fn.setFacts(phi, register < Register.FirstVector, -1);
    else deriveFacts(b.fn, phi);
    return phi;
  }

  private maskPhi(incoming: readonly Int32Array[], register: number, isLoop: boolean): Value {
    const { b } = this;
    const phi = b.phi(Type.Bool);
    for (let index = 0; index < incoming.length; index++) {
      b.fn.setOperand(phi, index, this.conditionIn(incoming[index], register));
    }
    if (!isLoop) deriveFacts(b.fn, phi);
    return phi;
  }

  /** Zero may as well be a number, so only EXEC counts as a mask without a ballot. */
  private isMask(incoming: readonly Int32Array[], register: number): boolean {
    if (register > Operand.ExecLo) return false;
    let hasBallot = register === Operand.ExecLo;
    for (const registers of incoming) {
      const condition = this.conditionIn(registers, register);
      if (condition === NO_VALUE) return false;
      hasBallot ||= !this.b.fn.isConstant(condition);
    }
    return hasBallot;
  }

  /** The boolean whose ballot lies in the registers from `register` on, or `NO_VALUE`. */
  private conditionIn(registers: Int32Array, register: number): Value {
    const { fn } = this.b;
    const low = registers[register] as Value;
    const high = registers[register + this.maskWords - 1] as Value;
    if (low === high && isAllOrNothing(fn, low)) return low === ZERO ? NEVER : ALWAYS;
    if (fn.op(low) !== Op.Ballot || fn.op(high) !== Op.Ballot) return NO_VALUE;
    const isWhole = fn.immediate(low) === 0 && fn.immediate(high) === this.maskWords - 1;
    return isWhole && fn.operand(low, 0) === fn.operand(high, 0) ? fn.operand(low, 0) : NO_VALUE;
  }
}

function copyOf(registers: Int32Array): Int32Array {
  const copy = intTable(registers.length);
  copy.set(registers);
  return copy;
}

/** Only the compares that directly follow a jump read these, so they need no phis. */
function isJumpState(register: number): boolean {
  return register === Register.JumpTarget || register === Register.JumpSource;
}
