import { Bdd, FALSE, type Formula, TRUE } from "../../ir/bdd.js";
import { ALWAYS, type Fn } from "../../ir/fn.js";
import { type Block, ENTRY } from "../../ir/graph.js";
import { InputKind } from "../../ir/inputs.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { byteTable, intTable } from "../../ir/sideTables.js";
import { isPhiOf, loopMaskOf, targetIfAny, voteOf } from "./votes.js";

/** A larger formula becomes a variable of its own, which keeps every step's work bounded. */
export const MAX_FORMULA_SIZE = 96;
const MAX_ATTEMPTS = 12;

/** What a loop's boolean phi is taken to be until its back edges disagree. Each is a special case of the next. */
const enum Guess {
  /** It keeps its first value. */
  Invariant,
  /** It holds in the lanes that entered the loop and have left it, as LLVM's break mask does. */
  Departed,
  /** It keeps its first value in the lanes that didn't enter the loop. */
  KeptOutside,
  Anything,
}

/**
 * Gives each boolean a formula over the program's conditions, so that "the mask restored after this `else` is the one
 * saved before the `if`" and "this store's EXEC implies that branch's" are lookups.
 *
 * A variable is a compare's result, any uniform boolean, which way a join was entered, or what a loop leaves open.
 * Variables are made in program order.
 */
export class Predicates {
  readonly bdd: Bdd = new Bdd();
  /** The lanes that hold a thread. */
  threads: Formula = TRUE;
  /** The live booleans other than constants, in order. */
  readonly booleans: Value[] = [];
  /** Whether the lanes are pixels. */
  private readonly hasQuads: boolean;
  private readonly formulas: Int32Array;
  private readonly levels: Int32Array;
  private readonly guesses: Uint8Array;
  private readonly refuted: Set<Value> = new Set();
  /** The value behind each variable, or `NO_VALUE` for a join's choice. */
  private readonly atoms: Value[] = [];
  private readonly firstLevels: Int32Array;
  private readonly occupied: Int32Array;

  constructor(
    private readonly fn: Fn,
    private readonly live: Uint8Array,
  ) {
    this.hasQuads = fn.contains(Op.Export) && hasInput(fn, InputKind.Covered);
    this.formulas = intTable(fn.size);
    this.levels = intTable(fn.size);
    this.guesses = byteTable(fn.size);
    this.firstLevels = intTable(fn.graph.size);
    this.occupied = intTable(fn.graph.size);
    this.formulas[ALWAYS] = TRUE;
    for (let value = (ALWAYS + 1) as Value; value < fn.size; value++) {
      if (fn.type(value) === Type.Bool && live[value]) this.booleans.push(value);
    }
    for (let attempt = 1; !this.assignFormulas(); attempt++) {
      if (attempt === MAX_ATTEMPTS) this.guesses.fill(Guess.Anything);
    }
    this.findOccupied();
  }

  of(value: Value): Formula {
    return this.formulas[value] as Formula;
  }

  /** The variables below this level are known once the value is. */
  levelAfter(value: Value): number {
    return this.levels[value];
  }

  levelBefore(block: Block): number {
    return this.firstLevels[block];
  }

  atom(level: number): Value {
    return this.atoms[level];
  }

  /** A condition that some lane is known to meet whenever the block runs. */
  metIn(block: Block): Formula {
    return this.occupied[block] as Formula;
  }

  metOnEdge(block: Block, target: Block): Formula {
    const vote = voteOf(this.fn, block);
    return vote !== NO_VALUE && targetIfAny(this.fn, block) === target ? this.of(vote) : this.metIn(block);
  }

  /** A condition that no lane meets when the edge is taken. */
  unmetOnEdge(block: Block, target: Block): Formula {
    const vote = voteOf(this.fn, block);
    return vote !== NO_VALUE && targetIfAny(this.fn, block) !== target ? this.of(vote) : FALSE;
  }

  /** Restates a formula from just after a block's phis for the end of its predecessor `index`. */
  beforePhis(f: Formula, block: Block, index: number): Formula {
    const { bdd, fn } = this;
    const level = bdd.level(f);
    if (level < this.firstLevels[block]) return f;
    let was: Formula;
    if (this.atoms[level] !== NO_VALUE) was = this.of(fn.operand(this.atoms[level], index));
    else if (fn.graph.predecessor(block, index) >= block) was = bdd.variable(level);
    else was = level - this.firstLevels[block] === index ? TRUE : FALSE;
    const restated = bdd.choose(
      was,
      this.beforePhis(bdd.high(f), block, index),
      this.beforePhis(bdd.low(f), block, index),
    );
    return this.weakened(restated);
  }

  /** A formula of bounded size that `f` implies. */
  weakened(f: Formula): Formula {
    const { bdd } = this;
    let result = f;
    while (bdd.size(result) > MAX_FORMULA_SIZE) result = bdd.forget(result, bdd.level(result));
    return result;
  }

  /** Lanes that include these, and the rest of their quads. A quad of pixels has four threads or none. */
  wholeQuads(lanes: Formula): Formula {
    return this.hasQuads && this.bdd.implies(lanes, this.threads) ? this.threads : TRUE;
  }

  private newAtom(value: Value): Formula {
    this.atoms[this.bdd.variables] = value;
    return this.bdd.newVariable();
  }

  private bounded(f: Formula, value: Value): Formula {
    return this.bdd.size(f) > MAX_FORMULA_SIZE ? this.newAtom(value) : f;
  }

  /** Returns whether all guesses held, and weakens those that didn't. */
  private assignFormulas(): boolean {
    const { bdd, booleans, fn, levels } = this;
    bdd.restart();
    this.refuted.clear();
    let next = 0;
    for (let block = ENTRY; block < fn.graph.size; block++) {
      this.assignPhis(block);
      const end = fn.terminator(block);
      let value = fn.body(block);
      for (; next < booleans.length && booleans[next] < end; next++) {
        const boolean = booleans[next];
        if (boolean < value) continue;
        for (; value < boolean; value++) levels[value] = bdd.variables;
        this.formulas[boolean] = this.bounded(this.formulaOf(boolean), boolean);
      }
      for (; value <= end; value++) levels[value] = bdd.variables;
      for (let slot = 0; slot < fn.graph.successorCount(block); slot++) {
        const target = fn.graph.successor(block, slot);
        if (target <= block) this.checkGuesses(target, fn.graph.phiIndex(block, slot));
      }
    }
    for (const phi of this.refuted) this.guesses[phi]++;
    return this.refuted.size === 0;
  }

  private formulaOf(value: Value): Formula {
    const { bdd, fn } = this;
    const op = fn.op(value);
    if (op === Op.Invert) return bdd.not(this.of(fn.operand(value, 0)));
    if (op === Op.Input && fn.immediate(value) === InputKind.HasThread) {
      this.threads = this.newAtom(value);
      return this.threads;
    }
    if (op === Op.QuadAny) {
      const own = this.of(fn.operand(value, 0));
      return bdd.and(this.wholeQuads(own), bdd.or(own, this.newAtom(value)));
    }
    if (op < Op.Both || op > Op.Select || fn.isUniform(value)) return this.newAtom(value);
    const x = this.of(fn.operand(value, 0));
    const y = this.of(fn.operand(value, 1));
    if (op === Op.Select) return bdd.choose(x, y, this.of(fn.operand(value, 2)));
    if (op === Op.Both) return bdd.and(x, y);
    return op === Op.Either ? bdd.or(x, y) : bdd.xor(x, y);
  }

  private isBooleanPhi(phi: Value): boolean {
    return this.live[phi] === 1 && this.fn.type(phi) === Type.Bool;
  }

  private assignPhis(block: Block): void {
    const { bdd, fn } = this;
    const body = fn.body(block);
    const isLoop = fn.graph.closesCycle(block);
    const mask = isLoop ? loopMaskOf(fn, block) : NO_VALUE;
    const choices = fn.graph.forwardCount(block) - 1;
    this.firstLevels[block] = bdd.variables;
    for (let choice = 0; choice < choices && body > fn.first(block); choice++) this.newAtom(NO_VALUE);
    if (isPhiOf(fn, mask, block)) this.formulas[mask] = this.guessed(mask, block, mask);
    for (let phi = fn.first(block); phi < body; phi++) {
      if (!this.isBooleanPhi(phi) || phi === mask) continue;
      if (isLoop) this.formulas[phi] = this.guessed(phi, block, mask);
      else this.formulas[phi] = fn.isUniform(phi) ? this.newAtom(phi) : this.bounded(this.onEntry(phi, block), phi);
    }
    for (let phi = fn.first(block); phi < body; phi++) this.levels[phi] = bdd.variables;
  }

  /** A boolean as the block is entered by a forward edge. Stops early with a formula that is too large to use. */
  private onEntry(value: Value, block: Block): Formula {
    const { bdd, fn } = this;
    if (!isPhiOf(fn, value, block)) return value === NO_VALUE || fn.block(value) >= block ? TRUE : this.of(value);
    let choice = fn.graph.forwardCount(block) - 1;
    let merged = this.of(fn.operand(value, choice));
    while (choice-- > 0 && bdd.size(merged) <= MAX_FORMULA_SIZE) {
      // Lanes that meet a vote never come by the edge that skips. If the others agree, the choice drops out.
      const taken = bdd.andNot(
        bdd.variable(this.firstLevels[block] + choice),
        this.unmetOnEdge(fn.graph.predecessor(block, choice), block),
      );
      merged = bdd.choose(taken, this.of(fn.operand(value, choice)), merged);
    }
    return merged;
  }

  private guessed(phi: Value, header: Block, mask: Value): Formula {
    const { bdd, fn, guesses } = this;
    const first = this.onEntry(phi, header);
    const entered = this.onEntry(mask, header);
    const tooLarge = Math.max(bdd.size(first), bdd.size(entered)) > MAX_FORMULA_SIZE;
    if (tooLarge || fn.isUniform(phi) || !this.isNaturalLoop(header)) guesses[phi] = Guess.Anything;
    if (guesses[phi] === Guess.Departed && (first !== FALSE || phi === mask || !isPhiOf(fn, mask, header)))
      guesses[phi]++;
    switch (guesses[phi] as Guess) {
      case Guess.Invariant:
        return first;
      case Guess.Departed:
        return bdd.andNot(entered, this.of(mask));
      case Guess.KeptOutside:
        return bdd.choose(entered, this.newAtom(phi), first);
      case Guess.Anything:
        return this.newAtom(phi);
    }
  }

  private isNaturalLoop(header: Block): boolean {
    const { graph } = this.fn;
    for (let index = graph.forwardCount(header); index < graph.predecessorCount(header); index++) {
      if (!graph.dominates(header, graph.predecessor(header, index))) return false;
    }
    return true;
  }

  private checkGuesses(header: Block, index: number): void {
    const { bdd, fn, guesses } = this;
    const mask = loopMaskOf(fn, header);
    for (let phi = fn.first(header); fn.op(phi) === Op.Phi; phi++) {
      if (!this.isBooleanPhi(phi) || guesses[phi] === Guess.Anything) continue;
      const next = this.of(fn.operand(phi, index));
      const first = this.onEntry(phi, header);
      const entered = this.onEntry(mask, header);
      let holds = next === first;
      if (guesses[phi] === Guess.KeptOutside) holds = bdd.implies(bdd.xor(next, first), entered);
      if (guesses[phi] === Guess.Departed) holds = next === bdd.andNot(entered, this.of(fn.operand(mask, index)));
      if (!holds) this.refuted.add(phi);
    }
  }

  /** Takes each loop's mask to be occupied, and withdraws that where an edge into the loop doesn't bear it out. */
  private findOccupied(): void {
    const { bdd, fn, occupied } = this;
    const { graph } = fn;
    const withdrawn = byteTable(graph.size);
    occupied[ENTRY] = this.threads;
    for (let settled = false; !settled; ) {
      const assumed: Block[] = [];
      for (let block = 1 as Block; block < graph.size; block++) {
        const mask = graph.closesCycle(block) && !withdrawn[block] ? loopMaskOf(fn, block) : NO_VALUE;
        if (isPhiOf(fn, mask, block)) {
          occupied[block] = this.of(mask);
          assumed.push(block);
        } else if (graph.forwardCount(block) === 1 && this.isNaturalLoop(block)) {
          occupied[block] = this.metOnEdge(graph.dominator(block), block);
        } else occupied[block] = occupied[graph.dominator(block)];
      }
      settled = true;
      for (const header of assumed) {
        const mask = loopMaskOf(fn, header);
        for (let index = 0; index < graph.predecessorCount(header); index++) {
          const met = this.metOnEdge(graph.predecessor(header, index), header);
          if (bdd.implies(met, this.of(fn.operand(mask, index)))) continue;
          withdrawn[header] = 1;
          settled = false;
        }
      }
    }
  }
}

function hasInput(fn: Fn, kind: InputKind): boolean {
  for (let value = fn.first(ENTRY); value < fn.terminator(ENTRY); value++) {
    if (fn.op(value) === Op.Input && fn.immediate(value) === kind) return true;
  }
  return false;
}
