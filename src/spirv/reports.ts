/**
 * How a module tells its host that something went wrong.
 *
 * An invocation keeps its first trap in a private variable, which takes no branch, and hands it in as it ends.
 */

import { TrapKind } from "../ir/access.js";
import { LaunchWord, ReportWord } from "./bindings.js";
import { Scope, SpvOp, StorageClass } from "./constants.js";
import type { Functions } from "./functions.js";
import type { Globals } from "./globals.js";
import { opaqueCell, placeInCell } from "./loopValues.js";
import type { Memory } from "./memory.js";
import { Kind, type Module } from "./module.js";
import type { Id } from "./words.js";

export class Reports {
  /** For a host that may lose what a loop leaves in a variable. */
  keepsInMemory = false;
  private declared: Id = 0;

  constructor(
    private readonly m: Module,
    private readonly globals: Globals,
    private readonly functions: Functions,
    private readonly memory: Memory,
  ) {}

  trap(kind: TrapKind, condition: Id, pc: Id, detail: Id): void {
    const { m } = this;
    const type = m.type(Kind.U32x4);
    const earlier = m.op(SpvOp.Load, type, this.pending());
    const isFirst = m.op(SpvOp.IEqual, m.type(Kind.Bool), this.word(earlier, ReportWord.Kind), m.constant(0));
    const replaces = m.op(SpvOp.LogicalAnd, m.type(Kind.Bool), condition, isFirst);
    const report = m.op(SpvOp.CompositeConstruct, type, m.constant(kind), pc, detail);
    m.code.add(SpvOp.Store, this.pending(true), m.op(SpvOp.Select, type, replaces, report, earlier));
  }

  /**
   * A driver that ends loops after so many trips in all gives every later loop a single trip. So one more loop, of a length
   * that the driver can't know, shows whether any was cut.
   */
  checkForCutLoops(): void {
    const { m } = this;
    const [word, bool] = [m.type(Kind.U32), m.type(Kind.Bool)];
    // More than one trip is needed, because a cut loop has already stepped its phis when it ends.
    const limit = m.op(SpvOp.IAdd, word, this.globals.launchWord(LaunchWord.TableVersion), m.constant(2));
    const { value: count, close } = this.functions.openLoop(word, m.constant(0));
    const again = m.op(SpvOp.IEqual, bool, m.op(SpvOp.UDiv, word, count, limit), m.constant(0));
    close(m.op(SpvOp.IAdd, word, count, m.constant(1)), again);
    const wasCut = m.op(SpvOp.INotEqual, bool, count, limit);
    // Whatever else went wrong may have come of that.
    const earlier = m.op(SpvOp.Load, m.type(Kind.U32x4), this.pending());
    m.code.add(
      SpvOp.Store,
      this.pending(true),
      m.op(SpvOp.Select, m.type(Kind.U32x4), wasCut, m.zero(Kind.U32x4), earlier),
    );
    this.trap(TrapKind.CutLoop, wasCut, m.constant(0), m.zero(Kind.U32x2));
  }

  handIn(): void {
    const { m, functions, globals } = this;
    const bool = m.type(Kind.Bool);
    const report = m.op(SpvOp.Load, m.type(Kind.U32x4), this.pending());
    const kind = this.word(report, ReportWord.Kind);
    functions.when(m.op(SpvOp.INotEqual, bool, kind, m.constant(0)), () => {
      const earlier = this.memory.compareSwap(
        Scope.Device,
        Kind.U32,
        globals.reportWord(ReportWord.Kind),
        kind,
        m.constant(0),
      );
      functions.when(m.op(SpvOp.IEqual, bool, earlier, m.constant(0)), () => {
        for (let word = ReportWord.Pc; word < ReportWord.Count; word++) {
          m.code.add(SpvOp.Store, globals.reportWord(word), this.word(report, word));
        }
      });
    });
  }

  /** Where the invocation keeps its report. */
  variable(): Id {
    const { m } = this;
    this.declared ||= this.keepsInMemory
      ? opaqueCell(m, Kind.U32x4)
      : m.variable(StorageClass.Private, m.type(Kind.U32x4), m.zero(Kind.U32x4));
    return this.declared;
  }

  private pending(writes: boolean = false): Id {
    const variable = this.variable();
    return this.keepsInMemory ? placeInCell(this.m, this.globals, variable, Kind.U32x4, writes) : variable;
  }

  private word(report: Id, word: ReportWord): Id {
    return this.m.op(SpvOp.CompositeExtract, this.m.type(Kind.U32), report, word);
  }
}
