/**
 * Writes a structured function as a module. A loop comes out as
 *
 *     header:   phis; OpLoopMerge merge continue; OpBranch body
 *     body:     ...
 *     continue: OpBranch header
 *
 * so whatever an instruction expands into stays out of the header and the continue construct.
 */

import type { Size3 } from "../guest/shader.js";
import { Space } from "../ir/access.js";
import { isBundle } from "../ir/bundles.js";
import { type Fn, isArithmetic, UNREACHABLE } from "../ir/fn.js";
import { type Block, ENTRY, NO_BLOCK } from "../ir/graph.js";
import { inputIndexOf, inputKindOf, isStageInput } from "../ir/inputs.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { PhiOperands } from "../ir/phiOperands.js";
import { type Routine, routineWithId } from "../ir/routine.js";
import { bodyOf } from "../ir/routineBodies.js";
import { intTable } from "../ir/sideTables.js";
import type { FloatLevel, HostMemory, Target } from "../ir/target.js";
import { Arithmetic } from "./arithmetic.js";
import { SpvOp, StorageClass } from "./constants.js";
import { DebugLines, type SourceFile } from "./debugLines.js";
import { DONT_UNROLL, NO_CONTROL, type OpenLoop } from "./functions.js";
import { absorbedOperand } from "./fusions.js";
import { Images } from "./images.js";
import { chooseTyping, parameterKind, plainKind, resultKind } from "./kinds.js";
import { findEscapingValues, hasLoop, throughMemory } from "./loopValues.js";
import { addressKind, atomicKind, dataKind } from "./memory.js";
import { Kind, Module } from "./module.js";
import { Rendezvous } from "./rendezvous.js";
import { Shared } from "./shared.js";
import { type LinkedShader, StageInterface } from "./stageInterface.js";
import { Values } from "./values.js";
import type { Id } from "./words.js";
import { findWrappingLoops } from "./wrappingLoops.js";

export interface Emitted {
  readonly words: Uint32Array;
  readonly features: string[];
}

export function emit(
  fn: Fn,
  localSize: Size3,
  memory: HostMemory,
  { target, level }: { readonly target: Target; readonly level: FloatLevel },
  linked?: LinkedShader,
  source?: SourceFile,
): Emitted {
  const shared = new Shared(new Module(6 * fn.size + 2048, linked?.shader.stage), memory, target, level, writeRoutine);
  const { m, functions } = shared;
  shared.stage = linked && new StageInterface(m, functions, linked.shader, linked.varyings, target);
  shared.lines = source && new DebugLines(m, source);
  const entryPoint = functions.queue(Kind.Void, [], () => new FunctionEmitter(shared, fn).run());
  functions.writeAll();
  fn.release();
  return { words: m.finish(entryPoint, localSize, target), features: m.features() };
}

function writeRoutine(shared: Shared, routine: Routine, parameters: readonly Id[]): void {
  new FunctionEmitter(shared, bodyOf(routine), routine, parameters).run();
}

class FunctionEmitter {
  private readonly m: Module;
  private readonly values: Values;
  private readonly arithmetic: Arithmetic;
  private readonly live: Uint8Array;
  /** Absent unless the host would lose such values. */
  private readonly escaping: Uint8Array | undefined;
  private readonly labels: Int32Array;
  /** The SPIR-V block in which each block ended. */
  private readonly endLabels: Int32Array;
  /** Where each phi's operands go in the code, and each operand's id as its predecessor ended. */
  private readonly phiPositions: Int32Array;
  private readonly phiOperands: PhiOperands | undefined;
  private readonly ids: Id[] = [];
  private readonly variables: Id[] = [];
  private rendezvous: Rendezvous | undefined = undefined;
  private images: Images | undefined = undefined;
  private wrappingLoops: ReadonlySet<Block> | undefined = undefined;
  private slotLoop: OpenLoop | undefined = undefined;

  /** Without a routine, this is the entry point. */
  constructor(
    private readonly shared: Shared,
    private readonly fn: Fn,
    private readonly routine?: Routine,
    private readonly parameters: readonly Id[] = [],
  ) {
    const { m } = shared;
    this.m = m;
    const { uses, kinds } = chooseTyping(fn, routine, routine === undefined && shared.level === "fast");
    this.live = uses;
    this.values = new Values(m, fn, kinds, shared.target.shiftsToPack);
    this.arithmetic = new Arithmetic(m, fn, this.values);
    const mayLoseValues = shared.target.losesLoopValues && m.stage !== "compute" && !fn.contains(Op.SubgroupAny);
    if (routine === undefined) shared.reports.keepsInMemory = mayLoseValues && hasLoop(fn);
    this.escaping = mayLoseValues ? findEscapingValues(fn, this.live) : undefined;
    this.labels = intTable(fn.graph.size);
    for (let block = ENTRY; block < fn.graph.size; block++) this.labels[block] = m.newId();
    this.endLabels = intTable(fn.graph.size);
    this.phiPositions = intTable(fn.graph.size);
    this.phiOperands = fn.contains(Op.Phi) ? new PhiOperands(fn) : undefined;
  }

  run(): void {
    const { arithmetic, fn, live, values } = this;
    const lines = this.routine ? undefined : this.shared.lines;
    for (let block = ENTRY; block < fn.graph.size; block++) {
      values.block = block;
      this.openBlock(block);
      lines?.startBlock();
      const end = fn.terminator(block);
      for (let phi = fn.first(block); this.escaping && fn.op(phi) === Op.Phi; phi++) this.keep(phi);
      for (let value = fn.body(block); value < end; value++) {
        const op = fn.op(value);
        if (live[value] === 0 || op <= Op.Truth || (op === Op.Pack && values.isLiteral(value))) continue;
        lines?.mark(fn.pc(value));
        values.define(
          value,
          isArithmetic(op) || op === Op.Element ? arithmetic.emit(value, op) : this.emitValue(value, op),
        );
        if (this.escaping) this.keep(value);
      }
      lines?.mark(fn.pc(end));
      this.closeBlock(block, end);
    }
    if (this.phiOperands) this.fillPhis(this.phiOperands);
  }

  private keep(value: Value): void {
    if (!this.escaping?.[value]) return;
    const { m, values } = this;
    const kind = values.kind(value);
    values.define(value, throughMemory(m, this.shared.globals, values.as(value, kind), kind));
  }

  private startFunction(): void {
    const { fn, m, shared } = this;
    for (const type of fn.variables) {
      const pointer = m.pointerTo(StorageClass.Function, m.type(plainKind(type)));
      this.variables.push(m.op(SpvOp.Variable, pointer, StorageClass.Function));
    }
    if (fn.contains(Op.Rendezvous)) this.rendezvous = new Rendezvous(m, shared.globals, shared.memory);
    if (fn.contains(Op.QuadBroadcast) && fn.contains(Op.Branch)) shared.stage?.leaveEmptyQuad();
  }

  private openBlock(block: Block): void {
    const { fn, m, shared, values } = this;
    shared.functions.open(this.labels[block]);
    if (block === ENTRY) this.startFunction();
    this.phiPositions[block] = m.code.length;
    for (let phi = fn.first(block); fn.op(phi) === Op.Phi; phi++) {
      if (!this.live[phi]) continue;
      const at = m.code.blank(SpvOp.Phi, 2 + 2 * fn.operandCount(phi));
      m.code.data[at] = m.type(values.kind(phi));
      m.code.data[at + 1] = m.newId();
      values.define(phi, m.code.data[at + 1]);
    }
    if (fn.structure === undefined || fn.structure.loopMerge[block] === NO_BLOCK) return;
    const merge = this.mergeLabel(fn.structure.loopMerge[block]);
    const body = m.newId();
    this.wrappingLoops ??= findWrappingLoops(fn);
    const control = this.wrappingLoops.has(block) ? DONT_UNROLL : NO_CONTROL;
    m.code.add(SpvOp.LoopMerge, merge, this.labels[fn.structure.loopContinue[block]], control);
    m.code.add(SpvOp.Branch, body);
    this.addIfUnreachable(fn.structure.loopMerge[block], merge);
    shared.functions.open(body);
  }

  private mergeLabel(merge: number): Id {
    return merge === UNREACHABLE ? this.m.newId() : this.labels[merge];
  }

  private addIfUnreachable(merge: number, label: Id): void {
    if (merge !== UNREACHABLE) return;
    this.shared.functions.open(label);
    this.m.code.add(SpvOp.Unreachable);
  }

  private closeBlock(block: Block, end: Value): void {
    const { fn, labels, m, values } = this;
    const { graph } = fn;
    for (let slot = 0; slot < graph.successorCount(block); slot++) {
      const index = graph.phiIndex(block, slot);
      for (let phi = fn.first(graph.successor(block, slot)); fn.op(phi) === Op.Phi; phi++) {
        if (this.live[phi]) this.phiOperands?.set(phi, index, values.operand(phi, index, values.kind(phi)));
      }
    }
    this.endLabels[block] = this.shared.functions.label;
    if (fn.op(end) === Op.Jump) m.code.add(SpvOp.Branch, labels[graph.successor(block, 0)]);
    else if (fn.op(end) === Op.Return) this.emitReturn(end);
    else {
      const merge = fn.structure?.selectionMerge[block] ?? NO_BLOCK;
      const label = merge === NO_BLOCK ? 0 : this.mergeLabel(merge);
      if (merge !== NO_BLOCK) m.code.add(SpvOp.SelectionMerge, label, NO_CONTROL);
      const inversion = absorbedOperand(fn, end, Op.Branch);
      const taken = inversion === NO_VALUE ? 0 : 1;
      m.code.add(
        SpvOp.BranchConditional,
        values.operand(inversion === NO_VALUE ? end : inversion, 0, Kind.Bool),
        labels[graph.successor(block, taken)],
        labels[graph.successor(block, 1 - taken)],
      );
      this.addIfUnreachable(merge, label);
    }
  }

  private emitReturn(end: Value): void {
    const { m, routine, shared } = this;
    if (routine === undefined) {
      if (shared.target.cutsLoops) shared.reports.checkForCutLoops();
      shared.reports.handIn();
      shared.stage?.finish();
    }
    if (routine === undefined || routine.result === Type.Void) m.code.add(SpvOp.Return);
    else m.code.add(SpvOp.ReturnValue, this.values.operand(end, 0, resultKind(routine)));
  }

  private fillPhis(phiOperands: PhiOperands): void {
    const { fn } = this;
    const { data } = this.m.code;
    for (let block = ENTRY; block < fn.graph.size; block++) {
      let at = this.phiPositions[block];
      for (let phi = fn.first(block); fn.op(phi) === Op.Phi; phi++) {
        if (!this.live[phi]) continue;
        at += 3;
        for (let index = 0; index < fn.operandCount(phi); index++) {
          data[at++] = phiOperands.get(phi, index);
          data[at++] = this.endLabels[fn.graph.predecessor(block, index)];
        }
      }
    }
  }

  private emitValue(value: Value, op: Op): Id {
    const { fn, m, shared, values } = this;
    const immediate = fn.immediate(value);
    const what = fn.access(value);
    if (fn.accesses(value, Space.Image)) {
      this.images ??= new Images(m, shared.functions, shared.memory, fn, values);
      return this.images.emit(value);
    }
    switch (op) {
      case Op.Tuple:
        return isBundle(fn, value) ? 0 : this.arithmetic.emit(value, op);
      case Op.Input: {
        const source = isStageInput(inputKindOf(immediate)) ? (shared.stage as StageInterface) : shared.globals;
        return source.input(inputKindOf(immediate), inputIndexOf(immediate));
      }
      case Op.Export:
        shared.stage?.output(immediate, fn.operand(value, 0), fn.operand(value, 1), values);
        return 0;
      case Op.Parameter:
        return this.parameters[immediate];
      case Op.Call:
        return this.call(value, 0);
      case Op.Invoke:
      case Op.Load:
      case Op.Store:
        return fn.isConstant(fn.operand(value, 0)) ? this.effect(value) : this.guardedEffect(value);
      case Op.Atomic: {
        const address = values.operand(value, 1, addressKind(what));
        return shared.memory.atomic(
          what,
          address,
          values.operand(value, 2, atomicKind(what)),
          values.operand(value, 3, atomicKind(what)),
        );
      }
      case Op.Barrier:
        shared.memory.barrier(immediate);
        return 0;
      case Op.Fence:
        shared.memory.fence(immediate);
        return 0;
      case Op.Rendezvous:
        return (this.rendezvous as Rendezvous).meet(values.operand(value, 0, Kind.Bool));
      case Op.Repeat:
        this.slotLoop = shared.functions.openLoop(m.type(Kind.U32), m.constant(0));
        return this.slotLoop.value;
      case Op.EndRepeat: {
        const next = m.op(SpvOp.IAdd, m.type(Kind.U32), values.operand(value, 0, Kind.U32), m.constant(1));
        this.slotLoop?.close(next, m.op(SpvOp.ULessThan, m.type(Kind.Bool), next, m.constant(immediate)));
        return 0;
      }
      case Op.Trap:
        shared.reports.trap(
          immediate,
          values.operand(value, 0, Kind.Bool),
          values.operand(value, 1, Kind.U32),
          values.operand(value, 2, Kind.U32x2),
        );
        return 0;
      case Op.LoadVariable:
        return m.op(SpvOp.Load, m.type(values.kind(value)), this.variables[immediate]);
      case Op.StoreVariable:
        m.code.add(
          SpvOp.Store,
          this.variables[immediate],
          values.operand(value, 0, plainKind(fn.variables[immediate])),
        );
        return 0;
      default:
        return this.arithmetic.emit(value, op);
    }
  }

  /** Leaves in `ids` a call's arguments, from operand `first` on, and gives their number. */
  private gatherArguments(call: Value, first: number, routine: Routine, gathered: number = 0): number {
    const { fn, ids, values } = this;
    let count = gathered;
    for (let index = first; index < fn.operandCount(call); index++) {
      const operand = fn.operand(call, index);
      if (isBundle(fn, operand)) count = this.gatherArguments(operand, 0, routine, count);
      else {
        ids[count] = values.as(operand, parameterKind(routine, count));
        count++;
      }
    }
    return count;
  }

  private call(value: Value, first: number): Id {
    const { fn, ids, m } = this;
    const count = this.gatherArguments(value, first, routineWithId(fn.immediate(value)));
    const callee = this.shared.routine(fn.immediate(value));
    const type = m.type(this.values.kind(value));
    const id = m.newId();
    const at = m.code.blank(SpvOp.FunctionCall, 3 + count);
    const { data } = m.code;
    data[at] = type;
    data[at + 1] = id;
    data[at + 2] = callee;
    for (let index = 0; index < count; index++) data[at + 3 + index] = ids[index];
    return id;
  }

  private castOperands(effect: Value): void {
    const { fn, values } = this;
    if (fn.op(effect) === Op.Invoke) this.gatherArguments(effect, 1, routineWithId(fn.immediate(effect)));
    else values.operand(effect, 1, addressKind(fn.access(effect)));
    if (fn.op(effect) === Op.Store) values.operand(effect, 2, dataKind(fn.access(effect)));
  }

  private effect(value: Value): Id {
    const { fn, values } = this;
    if (fn.op(value) === Op.Invoke) return this.call(value, 1);
    const what = fn.access(value);
    if (fn.op(value) === Op.Load) return this.shared.memory.load(what, values.operand(value, 1, addressKind(what)));
    this.shared.memory.store(
      what,
      values.operand(value, 1, addressKind(what)),
      values.operand(value, 2, dataKind(what)),
    );
    return 0;
  }

  /** Its casts are made outside the branch, since later code may reuse them. */
  private guardedEffect(value: Value): Id {
    const { fn, m, shared, values } = this;
    this.castOperands(value);
    const condition = values.operand(value, 0, Kind.Bool);
    const kind = values.kind(value);
    if (kind === Kind.Void) {
      shared.functions.when(condition, () => this.effect(value));
      return 0;
    }
    const otherwise = fn.op(value) === Op.Load ? values.operand(value, 2, kind) : m.zero(kind);
    return shared.functions.choose(condition, m.type(kind), () => this.effect(value), otherwise);
  }
}
