import type { GdsUse } from "../guest/gds.js";
import type { Shader } from "../guest/shader.js";
import { TrapKind } from "../ir/access.js";
import { type Fn, NEVER } from "../ir/fn.js";
import { type Block, ENTRY, type Graph, NO_BLOCK, orderGraph } from "../ir/graph.js";
import { InputKind } from "../ir/inputs.js";
import { IrBuilder } from "../ir/irBuilder.js";
import { Loops } from "../ir/loops.js";
import { NO_VALUE, Op, Type } from "../ir/operations.js";
import { intTable } from "../ir/sideTables.js";
import { findControlFlow } from "../isa/controlFlow.js";
import { decode } from "../isa/decode.js";
import { CodeError, type Problem } from "../isa/errors.js";
import { Instruction } from "../isa/instruction.js";
import { describeAt } from "../isa/print.js";
import type { Architecture } from "../isa/processor.js";
import { execute } from "../semantics/execute.js";
import { Joins } from "./joins.js";
import { LiftingMachine } from "./liftingMachine.js";
import { findPieces, type Piece, PieceKind } from "./pieces.js";
import { Register, RegisterSet } from "./registers.js";

export interface Lifted {
  readonly fn: Fn;
  /** The reachable guest instructions, each once. */
  readonly instructions: number;
  readonly approximations: Set<string>;
  readonly gds: GdsUse | null;
}

/** Adds code of its own to what is lifted, for debugging. */
export interface Instrument {
  /** The registers have their first values. Lifting may start over. */
  start(machine: LiftingMachine): void;
  /** Called in place of `execute`, which it must call itself. */
  execute(machine: LiftingMachine, instruction: Instruction): void;
}

/**
 * Builds SSA on the guest's own graph, exact for a whole wave.
 *
 * Blocks are lifted in order, so a join knows its predecessors' registers and gets phis only where they differ. A loop's
 * head gets phis for the registers that the loop's instructions name. If a back edge then brings a change to any other
 * register, such as through M0, the program is lifted again with phis for that one too.
 */
export function lift(shader: Shader, nggVertices: number = shader.wave, instrument?: Instrument): Lifted {
  const flow = findControlFlow(shader.code, { processor: shader.processor, wave: shader.wave });
  if (flow.problems.length > 0) throw refusal(shader, flow.problems, refusalsIn(shader, flow.blocks));
  const { pieces, successors } = findPieces(shader, flow);
  const { graph, nodeOf } = orderGraph(successors);
  const blocks: Piece[] = [];
  for (let block = 0; block < nodeOf.length; block++) blocks.push(pieces[nodeOf[block]]);
  const carried = writtenInLoops(graph, blocks, shader);

  for (let attempt = 0; ; attempt++) {
    const lifter = new Lifter(shader, graph, carried, nggVertices, instrument);
    for (let block = ENTRY; block < graph.size; block++) lifter.liftBlock(block, blocks[block]);
    const { b, refusals, approximations, gds } = lifter.machine;
    if (refusals.size > 0) throw refusal(shader, [], refusals);
    if (lifter.joins.missed.isEmpty()) return { fn: b.fn, instructions: flow.instructions, approximations, gds };
    b.fn.release();
    for (const set of carried) set?.addAll(attempt === 0 ? lifter.joins.missed : RegisterSet.all());
  }
}

function refusal(shader: Shader, problems: readonly Problem[], refusals: Map<number, string>): CodeError {
  const refused = [...refusals]
    .filter(([pc]) => !problems.some((problem) => problem.pc === pc))
    .map(([pc, cause]) => ({ pc, text: describeAt(shader.code.words, pc, shader), cause }));
  return new CodeError([...problems, ...refused].sort((x, y) => x.pc - y.pc));
}

/** Where there is no whole graph, the instructions are still tried one after another, so that one error lists it all. */
function refusalsIn(shader: Shader, blocks: readonly { start: number; end: number }[]): Map<number, string> {
  const lifter = new Lifter(shader, orderGraph([NO_BLOCK, NO_BLOCK]).graph, []);
  lifter.machine.launch();
  for (const { start, end } of blocks) lifter.liftCode(start, end);
  return lifter.machine.refusals;
}

/** For each block that closes a cycle, the registers that the cycle may change. */
function writtenInLoops(graph: Graph, blocks: readonly Piece[], shader: Shader): RegisterSet[] {
  if (!graph.hasCycle()) return [];
  const instruction = new Instruction();
  const loops = new Loops(graph);
  const written: RegisterSet[] = [];
  const anywhere = new RegisterSet();
  for (let block = ENTRY; block < graph.size; block++) {
    if (graph.closesCycle(block)) written[block] = loops.reducible ? new RegisterSet() : anywhere;
  }
  for (let block = (graph.size - 1) as Block; block >= 0; block--) {
    const loop = loops.of(block);
    if (loop === NO_BLOCK && loops.reducible) continue;
    const set = loops.reducible ? written[loop] : anywhere;
    const { start, end } = blocks[block];
    for (let pc = start; pc < end && decode(shader.code.words, pc, shader, instruction); pc += instruction.size) {
      set.addDestinations(instruction, shader.wave);
    }
    if (loops.isHeader(block) && loops.around(loop) !== NO_BLOCK) written[loops.around(loop)].addAll(set);
  }
  return written;
}

class Lifter {
  readonly machine: LiftingMachine;
  readonly joins: Joins;
  private readonly b: IrBuilder;
  /** Apart from the shader, whose many shapes would slow the decoder down. */
  private readonly architecture: Architecture;
  private readonly instruction: Instruction = new Instruction();
  /** The registers at the end of each block that still has successors to come. */
  private readonly atEnd: (Int32Array | undefined)[] = [];
  private readonly spare: Int32Array[] = [];

  constructor(
    shader: Shader,
    private readonly graph: Graph,
    private readonly carried: readonly RegisterSet[],
    nggVertices: number = shader.wave,
    private readonly instrument?: Instrument,
  ) {
    this.b = new IrBuilder(graph, shader.wave);
    this.machine = new LiftingMachine(this.b, shader, nggVertices);
    this.architecture = { processor: shader.processor, wave: shader.wave };
    this.joins = new Joins(this.machine);
  }

  liftBlock(block: Block, piece: Piece): void {
    const { b, graph, machine } = this;
    b.startBlock(block);
    machine.startBlock();
    if (piece.kind === PieceKind.Code) b.pc = piece.start;
    const needsRegisters = piece.kind === PieceKind.Exit ? machine.stage !== undefined : piece.kind !== PieceKind.Entry;
    if (needsRegisters) this.enter(block);
    this.liftPiece(piece);
    // The exit reads only outputs, which need no settling.
    if (graph.successorCount(block) === 1 && graph.successorCount(graph.successor(block, 0)) === 0) machine.abandon();
    else machine.settle();
    for (let slot = 0; slot < graph.successorCount(block); slot++) {
      const target = graph.successor(block, slot);
      if (target <= block) this.joins.closeLoop(target, graph.phiIndex(block, slot));
      else this.atEnd[block] ??= this.snapshot();
    }
    // A conditional branch that calls nothing is one that is never taken.
    b.endBlock(graph.successorCount(block) < 2 ? NO_VALUE : machine.condition || NEVER);
  }

  liftCode(start: number, end: number): void {
    const { instruction, instrument, machine } = this;
    const { words } = machine.shader.code;
    for (let pc = start; pc < end && decode(words, pc, this.architecture, instruction); pc += instruction.size) {
      machine.startInstruction(pc);
      if (instrument === undefined) execute(machine, instruction);
      else instrument.execute(machine, instruction);
    }
  }

  private liftPiece({ kind, start, end }: Piece): void {
    const { b, machine } = this;
    const target = machine.readScalar(Register.JumpTarget);
    if (kind === PieceKind.Entry) {
      b.pc = machine.shader.code.entry;
      machine.launch();
      // Every use must see the same value, for jumps to fold.
      b.input(InputKind.CodeAddress, 0);
      this.instrument?.start(machine);
      this.liftCode(start, end);
    } else if (kind === PieceKind.Code) this.liftCode(start, end);
    else if (kind === PieceKind.Exit) machine.stage?.finish();
    else if (kind === PieceKind.Compare) machine.branch(b.eq(target, b.constant(start)));
    else if (kind === PieceKind.UnknownTarget) {
      b.trap(TrapKind.UnknownTarget, b.truth(true), machine.readScalar(Register.JumpSource), b.zeroExtend(target));
    }
  }

  private snapshot(): Int32Array {
    const copy = this.spare.pop() ?? intTable(this.machine.registers.length);
    copy.set(this.machine.registers);
    return copy;
  }

  private enter(block: Block): void {
    const { b, graph, machine } = this;
    const { registers } = machine;
    const incoming: Int32Array[] = [];
    for (let index = 0; index < graph.forwardCount(block); index++) {
      incoming.push(this.atEnd[graph.predecessor(block, index)] as Int32Array);
    }
    registers.set(incoming[0]);
    const carried = this.carried[block];
    if (carried !== undefined || incoming.length > 1) this.joins.merge(incoming, carried);
    if (carried !== undefined) b.make(Op.LoopMask, Type.Void, 0, machine.exec());
    for (let index = 0; index < incoming.length; index++) {
      const source = graph.predecessor(block, index);
      if (Math.max(graph.successor(source, 0), graph.successor(source, 1)) !== block) continue;
      this.spare.push(incoming[index]);
      this.atEnd[source] = undefined;
    }
  }
}
