import { Op, type Value } from "../ir/operations.js";
import { type Routine, routineWithId } from "../ir/routine.js";
import { bodyOf } from "../ir/routineBodies.js";
import type { FloatLevel, HostMemory, Target } from "../ir/target.js";
import { Scope } from "./constants.js";
import type { DebugLines } from "./debugLines.js";
import { Functions } from "./functions.js";
import { Globals } from "./globals.js";
import { parameterKind, resultKind } from "./kinds.js";
import { Memory } from "./memory.js";
import { Declared, Module } from "./module.js";
import { Reports } from "./reports.js";
import type { StageInterface } from "./stageInterface.js";
import { FIRST_DRAFT_ID, type Source, Stencil } from "./stencil.js";
import type { Id } from "./words.js";

/** Writes a routine's blocks. */
type BodyWriter = (shared: Shared, routine: Routine, parameters: readonly Id[]) => void;

/** What a routine may name, besides types, constants and other routines. */
const NAMED: readonly Source<Shared>[] = [
  ({ m }) => m.glsl,
  ({ globals }) => globals.launch,
  ({ globals }) => globals.table,
  ({ globals }) => globals.workgroupArray(),
  ({ globals }) => globals.privateArray(),
  ({ reports }) => reports.variable(),
];

const stencils: Map<number, Stencil<Shared> | null> = new Map();

/** What all of a module's functions use. */
export class Shared {
  readonly functions: Functions;
  readonly globals: Globals;
  readonly memory: Memory;
  readonly reports: Reports;
  stage: StageInterface | undefined = undefined;
  lines: DebugLines | undefined = undefined;

  constructor(
    readonly m: Module,
    private readonly hostMemory: HostMemory,
    readonly target: Target,
    readonly level: FloatLevel,
    private readonly writeBody: BodyWriter,
  ) {
    this.functions = new Functions(m);
    this.globals = new Globals(m, this.functions, hostMemory);
    const coherence = target.fencesWait && m.stage === "compute" ? Scope.Subgroup : Scope.Device;
    this.memory = new Memory(m, this.globals, this.functions, (id) => this.routine(id), coherence);
    this.reports = new Reports(m, this.globals, this.functions, this.memory);
  }

  routine(id: number): Id {
    return this.m.known(Declared.Routine, id) || this.m.remember(Declared.Routine, id, this.declare(routineWithId(id)));
  }

  private declare(routine: Routine): Id {
    return this.functions.later(() => {
      const key = this.keyOf(routine);
      if (!stencils.has(key)) stencils.set(key, this.cutStencil(routine));
      const stencil = stencils.get(key);
      if (stencil) stencil.copyInto(this);
      else this.write(routine);
    });
  }

  /** Packs all that a routine's instructions depend on. */
  private keyOf({ id }: Routine): number {
    const { memory, reports, target } = this;
    const isCoherent = memory.coherence === Scope.Device;
    return (id << 3) | (target.shiftsToPack ? 4 : 0) | (reports.keepsInMemory ? 2 : 0) | (isCoherent ? 1 : 0);
  }

  private cutStencil(routine: Routine): Stencil<Shared> | null {
    const body = bodyOf(routine);
    const m = new Module(6 * body.size + 512, this.m.stage, FIRST_DRAFT_ID);
    const draft = new Shared(m, this.hostMemory, this.target, this.level, this.writeBody);
    draft.reports.keepsInMemory = this.reports.keepsInMemory;
    draft.write(routine);
    const routines = [routine.id];
    for (let value = 0 as Value; value < body.size; value++) {
      if (body.op(value) === Op.Call || body.op(value) === Op.Invoke) routines.push(body.immediate(value));
    }
    const given = [...NAMED, ...routines.map((id) => (shared: Shared) => shared.routine(id))];
    return Stencil.cut(draft, given, draft.functions.ids);
  }

  private write(routine: Routine): void {
    const kinds = routine.parameters.map((_, index) => parameterKind(routine, index));
    this.functions.write(this.routine(routine.id), resultKind(routine), kinds, (parameters) => {
      this.writeBody(this, routine, parameters);
    });
  }
}
