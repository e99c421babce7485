import { ALWAYS, type Fn } from "../../ir/fn.js";
import { type Block, ENTRY, type Graph, NO_BLOCK, type OrderedGraph, orderGraph } from "../../ir/graph.js";
import { IrBuilder } from "../../ir/irBuilder.js";
import { liveValues } from "../../ir/liveness.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { PhiOperands } from "../../ir/phiOperands.js";
import { byteTable, intTable } from "../../ir/sideTables.js";
import { type Routes, Test } from "./routes.js";

const NONE = -1;

/**
 * Copies a function onto the graph that `routes` describes, and keeps it in SSA form.
 *
 * Routers merge paths that had no join before. A value whose block no longer dominates a use, and a phi whose edges now
 * arrive mixed, pass through a variable. That costs a store and a load each, however many routers lie between, and
 * drivers turn variables back into registers.
 */
export function reroute(fn: Fn, routes: Routes, ordered: OrderedGraph = orderGraph(routes.successors)): Fn {
  return new Rerouter(fn, routes, ordered).run();
}

class Rerouter {
  private readonly b: IrBuilder;
  private readonly graph: Graph;
  private readonly live: Uint8Array;
  private readonly mapped: Int32Array;
  /** The new block of each old one. */
  private readonly placeOf: Int32Array;
  /** For each new block, the one old block that control last ran, or `NO_BLOCK` if that varies. */
  private readonly origins: Int32Array;
  /** Old blocks whose phis stay phis. */
  private readonly keepsPhis: Uint8Array;
  /** New blocks from whose end a router's test can be reached without running an old block. */
  private readonly leadsToTest: Uint8Array;
  private readonly valueVariables: Int32Array;
  private readonly phiVariables: Int32Array;
  /** The latest load of each value's variable. */
  private readonly reloaded: Int32Array;
  /** Each phi operand's copy, as the old predecessor ended. */
  private readonly phiOperands: PhiOperands;
  private readonly destination: number;
  /** If so, no value needs a variable. */
  private keepsDominance = false;

  constructor(
    private readonly from: Fn,
    private readonly routes: Routes,
    private readonly ordered: OrderedGraph,
  ) {
    this.graph = ordered.graph;
    this.b = new IrBuilder(this.graph, from.wave);
    this.b.fn.variables = from.variables;
    this.live = liveValues(from);
    this.mapped = intTable(from.size);
    this.placeOf = intTable(from.graph.size);
    this.origins = intTable(this.graph.size);
    this.keepsPhis = byteTable(from.graph.size);
    this.leadsToTest = byteTable(this.graph.size);
    this.valueVariables = intTable(from.size).fill(NONE);
    this.phiVariables = intTable(from.size).fill(NONE);
    this.reloaded = intTable(from.size);
    this.phiOperands = new PhiOperands(from);
    this.destination = routes.tests.some((test) => test !== Test.None) ? this.newVariable(Type.Word) : NONE;
  }

  run(): Fn {
    const { b, graph } = this;
    this.traceOrigins();
    this.traceTests();
    this.chooseVariables();
    for (let block = ENTRY; block < graph.size; block++) {
      b.startBlock(block);
      if (block === ENTRY) this.copyConstants();
      if (this.oldBlock(block) === NO_BLOCK) this.route(this.ordered.nodeOf[block]);
      else this.copyBlock(this.oldBlock(block));
    }
    this.fillPhis();
    this.from.release();
    return b.fn;
  }

  private copyConstants(): void {
    const { b, from, live, mapped } = this;
    for (let value = NO_VALUE; value < from.size; value++) {
      if (value <= ALWAYS) mapped[value] = value;
      else if (from.op(value) === Op.Constant && live[value]) mapped[value] = b.constant(from.immediate(value));
    }
  }

  private oldBlock(block: Block): Block {
    return this.routes.blocks[this.ordered.nodeOf[block]];
  }

  private newVariable(type: Type): number {
    return this.b.fn.variables.push(type) - 1;
  }

  /** Which of an old block's phi operands arrives by its new predecessor `index`, or `NONE`. */
  private oldIndex(old: Block, index: number): number {
    const origin = this.origins[this.graph.predecessor(this.placeOf[old] as Block, index)] as Block;
    const slot = origin === NO_BLOCK ? NONE : this.from.graph.slotTo(origin, old);
    return slot === NONE ? NONE : this.from.graph.phiIndex(origin, slot);
  }

  private traceOrigins(): void {
    const { graph, origins } = this;
    for (let block = ENTRY; block < graph.size; block++) {
      origins[block] = this.oldBlock(block);
      if (origins[block] !== NO_BLOCK) this.placeOf[origins[block]] = block;
      else if (graph.predecessorCount(block) === 1) origins[block] = origins[graph.predecessor(block, 0)];
    }
    for (let old = ENTRY; old < this.from.graph.size; old++) {
      let index = graph.predecessorCount(this.placeOf[old] as Block) - 1;
      while (index >= 0 && this.oldIndex(old, index) !== NONE) index--;
      this.keepsPhis[old] = index < 0 ? 1 : 0;
    }
  }

  private traceTests(): void {
    const { graph, leadsToTest } = this;
    const work: Block[] = [];
    for (let block = ENTRY; block < graph.size; block++) {
      if (this.routes.tests[this.ordered.nodeOf[block]] !== Test.None) work.push(block);
    }
    for (const router of work) {
      for (let index = 0; index < graph.predecessorCount(router); index++) {
        const source = graph.predecessor(router, index);
        if (!leadsToTest[source] && this.oldBlock(source) === NO_BLOCK) work.push(source);
        leadsToTest[source] = 1;
      }
    }
  }

  private reaches(value: Value, place: Block): boolean {
    return this.graph.dominates(this.placeOf[this.from.block(value)] as Block, place);
  }

  private areDominatorsKept(): boolean {
    const { from, graph, placeOf } = this;
    for (let old = 1 as Block; old < from.graph.size; old++) {
      if (!graph.dominates(placeOf[from.graph.dominator(old)] as Block, placeOf[old] as Block)) return false;
    }
    return true;
  }

  private chooseVariables(): void {
    const { from } = this;
    this.keepsDominance = this.areDominatorsKept();
    for (let block = ENTRY; block < from.graph.size; block++) {
      const end = this.keepsDominance ? from.body(block) : from.terminator(block) + 1;
      for (let value = from.first(block); value < end; value++) if (this.live[value]) this.chooseFor(value, block);
    }
  }

  private chooseFor(value: Value, block: Block): void {
    const { from, placeOf, valueVariables } = this;
    const isPhi = from.op(value) === Op.Phi;
    if (isPhi && !this.keepsPhis[block]) this.phiVariables[value] = this.newVariable(from.type(value));
    for (let index = 0; index < from.operandCount(value) && !this.keepsDominance; index++) {
      const operand = from.operand(value, index);
      const place = placeOf[isPhi ? from.graph.predecessor(block, index) : block] as Block;
      if (valueVariables[operand] === NONE && !this.reaches(operand, place)) {
        valueVariables[operand] = this.newVariable(from.type(operand));
      }
    }
  }

  /** For a value that has a variable. */
  private reload(value: Value): Value {
    const { b, reloaded } = this;
    if (this.reaches(value, b.block)) return this.mapped[value] as Value;
    if (reloaded[value] === NO_VALUE || b.fn.block(reloaded[value] as Value) !== b.block) {
      reloaded[value] = this.load(this.valueVariables[value]);
    }
    return reloaded[value] as Value;
  }

  private operand(value: Value, index: number): Value {
    const operand = this.from.operand(value, index);
    return (this.valueVariables[operand] === NONE ? this.mapped[operand] : this.reload(operand)) as Value;
  }

  private load(variable: number): Value {
    return this.b.emit(Op.LoadVariable, this.b.fn.variables[variable], variable);
  }

  private store(variable: number, value: Value): void {
    if (variable !== NONE) this.b.emit(Op.StoreVariable, Type.Void, variable, value);
  }

  private copyBlock(old: Block): void {
    const { b, from, live, mapped } = this;
    const body = from.body(old);
    const end = from.terminator(old);
    b.pc = from.pc(from.first(old));
    for (let phi = from.first(old); phi < body; phi++) {
      if (live[phi]) mapped[phi] = this.keepsPhis[old] ? b.phi(from.type(phi)) : this.load(this.phiVariables[phi]);
    }
    for (let phi = from.first(old); phi < body; phi++) {
      if (live[phi]) this.store(this.valueVariables[phi], mapped[phi] as Value);
    }
    if (this.keepsDominance && !this.routes.replacesBarriers) this.copyAsItIs(body, end);
    else this.copyWithVariables(body, end);
    this.leave(old, this.operand(end, 0));
  }

  private copyAsItIs(start: Value, end: Value): void {
    const { from, live, mapped } = this;
    const { block, fn } = this.b;
    for (let value = start; value < end; value++) {
      if (live[value] === 0 || from.isConstant(value)) continue;
      const x = mapped[from.operand(value, 0)] as Value;
      const y = mapped[from.operand(value, 1)] as Value;
      const z = mapped[from.operand(value, 2)] as Value;
      mapped[value] = fn.appendLike(from, value, x, y, z, mapped[from.operand(value, 3)] as Value, block);
    }
  }

  private copyWithVariables(start: Value, end: Value): void {
    const { b, from, live, mapped } = this;
    for (let value = start; value < end; value++) {
      if (!live[value] || from.isConstant(value)) continue;
      if (from.op(value) === Op.Barrier && this.routes.replacesBarriers) continue;
      const x = this.operand(value, 0);
      const y = this.operand(value, 1);
      const z = this.operand(value, 2);
      mapped[value] = b.fn.appendLike(from, value, x, y, z, this.operand(value, 3), b.block);
      this.store(this.valueVariables[value], mapped[value] as Value);
    }
  }

  /** Both successors' variables are stored before the branch. The one not taken is stored again before it is read. */
  private leave(old: Block, condition: Value): void {
    const { b, from } = this;
    const { graph } = from;
    for (let slot = 0; slot < graph.successorCount(old); slot++) {
      const index = graph.phiIndex(old, slot);
      for (let phi = from.first(graph.successor(old, slot)); from.op(phi) === Op.Phi; phi++) {
        if (!this.live[phi]) continue;
        const operand = this.operand(phi, index);
        this.phiOperands.set(phi, index, operand);
        this.store(this.phiVariables[phi], operand);
      }
    }
    if (this.leadsToTest[b.block]) {
      const first = b.constant(graph.successor(old, 0));
      const branches = graph.successorCount(old) === 2;
      this.store(this.destination, branches ? b.select(condition, first, b.constant(graph.successor(old, 1))) : first);
    }
    b.endBlock(condition);
  }

  private route(node: number): void {
    const { b } = this;
    const test = this.routes.tests[node];
    if (test === Test.None) {
      b.endBlock();
      return;
    }
    const label = b.constant(this.routes.labels[node]);
    const holds = b.emit(test === Test.Below ? Op.LtU : Op.Eq, Type.Bool, 0, this.load(this.destination), label);
    b.endBlock(test === Test.Rendezvous ? b.emit(Op.Rendezvous, Type.Bool, 0, b.invert(holds)) : holds);
  }

  private fillPhis(): void {
    const { from } = this;
    for (let old = ENTRY; old < from.graph.size; old++) {
      const count = this.keepsPhis[old] ? this.graph.predecessorCount(this.placeOf[old] as Block) : 0;
      for (let index = 0; index < count; index++) {
        const oldIndex = this.oldIndex(old, index);
        for (let phi = from.first(old); from.op(phi) === Op.Phi; phi++) {
          if (this.live[phi])
            this.b.fn.setOperand(this.mapped[phi] as Value, index, this.phiOperands.get(phi, oldIndex) as Value);
        }
      }
    }
  }
}
