import { MemorySemantics, Scope, SpvOp, StorageClass } from "./constants.js";
import type { Globals } from "./globals.js";
import type { Memory } from "./memory.js";
import { Kind, type Module } from "./module.js";
import type { Id } from "./words.js";

/**
 * A barrier that also tells whether any invocation is still running.
 *
 * Before round n's barrier, those that are write n to one of two flags, and after it all read that flag. No invocation
 * can be two rounds ahead, so a fast one never overwrites what a slow one has yet to read.
 */
export class Rendezvous {
  private readonly flags: Id;
  private readonly round: Id;

  /** Emits the set-up, which must come first in the entry point. */
  constructor(
    private readonly m: Module,
    private readonly globals: Globals,
    private readonly memory: Memory,
  ) {
    this.flags = globals.wordArray(StorageClass.Workgroup, 2);
    this.round = m.variable(StorageClass.Private, m.type(Kind.U32), m.constant(0));
    for (const index of [0, 1]) this.atomic(SpvOp.AtomicExchange, m.constant(index), m.constant(0));
    memory.barrier();
  }

  meet(isRunning: Id): Id {
    const { m } = this;
    const word = m.type(Kind.U32);
    const round = m.op(SpvOp.IAdd, word, m.op(SpvOp.Load, word, this.round), m.constant(1));
    const index = m.op(SpvOp.BitwiseAnd, word, round, m.constant(1));
    m.code.add(SpvOp.Store, this.round, round);
    this.atomic(SpvOp.AtomicUMax, index, m.op(SpvOp.Select, word, isRunning, round, m.constant(0)));
    this.memory.barrier();
    return m.op(SpvOp.IEqual, m.type(Kind.Bool), this.atomic(SpvOp.AtomicLoad, index), round);
  }

  private atomic(opcode: SpvOp, index: Id, data?: Id): Id {
    const { m } = this;
    const pointer = this.globals.element(StorageClass.Workgroup, Kind.U32, this.flags, index);
    return m.op(
      opcode,
      m.type(Kind.U32),
      pointer,
      m.constant(Scope.Workgroup),
      m.constant(MemorySemantics.Relaxed),
      data,
    );
  }
}
