/** Follows a descriptor's words back to user data and memory, and writes what it finds as steps of a plan. */

import { bytesOf, isCoherent, Space, spaceOf } from "../ir/access.js";
import { type BufferForm, bufferFormOf, descriptorOf, PlaceOperand } from "../ir/bufferForms.js";
import type { Fn } from "../ir/fn.js";
import { InputKind, inputIndexOf, inputKindOf } from "../ir/inputs.js";
import { NO_VALUE, Op, operation, type Value } from "../ir/operations.js";
import { byteTable, intTable } from "../ir/sideTables.js";
import { refreshesScalars } from "../passes/analyses/scalarCache.js";
import { strideOf, tripsOf } from "./loopTrips.js";
import { type MovedPointer, originOf } from "./movedPointers.js";
import type { PlannedDescriptor } from "./plan.js";
import { NO_STEP, Steps, StepWriter, valueOfStep } from "./steps.js";

/** Candidates only save the host a second run, so a search that grows past these is given up. */
const MAX_TUPLES = 4096;
const MAX_FORKS = 32;
const MAX_DEPTH = 32;
const MAX_TABLE = 256;
/** The longest chain of operations that a plan repeats. */
const MAX_HEIGHT = 200;
const NOT_FIXED = 255;
/** Says nothing about a value but that the one which was asked about is not fixed. */
const TOO_DEEP = 254;

/** One way through the joins that a descriptor's expression passes. */
interface Path {
  /** Which operand is taken, by a phi's block or by the complement of a select's condition. */
  readonly choices: ReadonlyMap<number, number>;
  readonly steps: Map<Value, number>;
  /** The first join that the path has no choice for. */
  fork?: { readonly key: number; readonly ways: number };
  /** What indexes a table. */
  index: Value;
  /** If the index counts the trips of a loop instead, how many there are. */
  trips?: number;
}

/** What is fixed passes no join and has no index. */
const FIXED_PATH: Path = { choices: new Map(), steps: new Map(), index: NO_VALUE };

/** Where a load through a pointer reads, and whether it does, as steps and a constant. */
interface LoadSource {
  readonly load: Value;
  readonly guard: number;
  readonly address: number;
  readonly offset: number;
}

export interface Traced {
  readonly candidates: readonly PlannedDescriptor[];
  /** Whether the descriptor is the one candidate on every path. */
  readonly isKnown: boolean;
}

export class Tracer {
  readonly steps: Steps = new Steps();
  /** For a value that is fixed before the launch: its step's number plus one, once it has one. */
  private readonly fixedSteps: Int32Array;
  /** For each value that was asked about: the height of its expression, or `NOT_FIXED`. */
  private readonly heights: Uint8Array;
  private readonly memoryMayChange: boolean;
  private lastLoad: LoadSource | undefined = undefined;

  constructor(private readonly fn: Fn) {
    this.memoryMayChange = refreshesScalars(fn);
    this.heights = byteTable(fn.size);
    this.fixedSteps = intTable(fn.size);
  }

  trace(words: readonly Value[]): Traced {
    return this.traceFixed(words) ?? this.traceVarying(words);
  }

  private traceFixed(words: readonly Value[]): Traced | undefined {
    for (const word of words) if (!this.isFixed(word)) return undefined;
    const steps: number[] = new Array(words.length);
    for (let index = 0; index < steps.length; index++) steps[index] = this.stepOf(words[index], FIXED_PATH, 0);
    return { candidates: [{ words: steps, count: 1 }], isKnown: true };
  }

  private traceVarying(words: readonly Value[]): Traced {
    const { sources, isComplete } = this.sourcesOf(words);
    const candidates = new Map(sources.flatMap((source) => this.expressionsOf(source)).map((d) => [keyOf(d), d]));
    const areFixed = sources.every((source) => source.every((word) => this.isFixed(word)));
    return { candidates: [...candidates.values()], isKnown: isComplete && areFixed && candidates.size === 1 };
  }

  /** The descriptor, if it is the same on every path. */
  traceKnown(words: readonly Value[]): Traced | undefined {
    for (const word of words) if (!this.isFixed(word) && !this.isJoin(word)) return undefined;
    const traced = this.trace(words);
    return traced.isKnown ? traced : undefined;
  }

  /** Whether the value is known before the launch. */
  private isFixed(value: Value): boolean {
    if (this.heightOf(value, 0) === TOO_DEEP) this.heights[value] = NOT_FIXED;
    return this.heights[value] !== NOT_FIXED;
  }

  private heightOf(value: Value, depth: number): number {
    if (this.heights[value] !== 0) return this.heights[value];
    if (depth === MAX_HEIGHT) return TOO_DEEP;
    const height = this.fn.isUniform(value) ? this.measure(value, depth) : NOT_FIXED;
    if (height !== TOO_DEEP) this.heights[value] = height;
    return height;
  }

  private measure(value: Value, depth: number): number {
    const { fn } = this;
    const op = fn.op(value);
    if (fn.isConstant(value)) return 1;
    if (op === Op.Input) {
      const kind = inputKindOf(fn.immediate(value));
      return kind === InputKind.UserData || kind === InputKind.CodeAddress ? 1 : NOT_FIXED;
    }
    if (!this.isRepeatable(value)) return NOT_FIXED;
    // What such a load finds before the launch is only a candidate.
    if (op === Op.Load && (this.memoryMayChange || isCoherent(fn.access(value)))) return NOT_FIXED;
    let height = 0;
    for (let index = 0; index < fn.operandCount(value); index++) {
      height = Math.max(height, this.heightOf(fn.operand(value, index), depth + 1));
      if (height >= MAX_HEIGHT) return height === TOO_DEEP ? TOO_DEEP : NOT_FIXED;
    }
    return height + 1;
  }

  /** Whether a plan can do what the value does. */
  private isRepeatable(value: Value): boolean {
    const op = this.fn.op(value);
    if (op >= Op.Tuple && op <= Op.Descriptor) return op !== Op.Call;
    if (op !== Op.Load) return operation(op).evaluate !== undefined;
    const what = this.fn.access(value);
    const converts = bufferFormOf(what)?.reads === "format";
    return spaceOf(what) === Space.Global && !converts && bytesOf(what) >= 4;
  }

  /**
   * The tuples that reach `words` through phis and selects. A join's words are followed together, so that no candidate
   * mixes two descriptors, and each tuple once, so that nests and cycles of copies add nothing.
   */
  private sourcesOf(words: readonly Value[]): { sources: (readonly Value[])[]; isComplete: boolean } {
    const tuples = new Map([[words.join(), words]]);
    const sources: (readonly Value[])[] = [];
    for (const tuple of tuples.values()) {
      if (tuples.size > MAX_TUPLES) return { sources, isComplete: false };
      const join = Math.max(...tuple.map((word) => (this.isJoin(word) ? word : NO_VALUE))) as Value;
      if (join === NO_VALUE) sources.push(tuple);
      for (let way = 0; join !== NO_VALUE && way < this.waysOf(join); way++) {
        const isAlike = (word: Value): boolean => this.isJoin(word) && this.joinKey(word) === this.joinKey(join);
        const next = tuple.map((word) => (isAlike(word) ? this.taken(word, way) : word));
        tuples.set(next.join(), next);
      }
    }
    return { sources, isComplete: true };
  }

  private isJoin(value: Value): boolean {
    const op = this.fn.op(value);
    return op === Op.Phi || (op === Op.Select && !this.isFixed(value));
  }

  private isLoopPhi(value: Value): boolean {
    const { fn } = this;
    return fn.op(value) === Op.Phi && fn.graph.closesCycle(fn.block(value));
  }

  private joinKey(join: Value): number {
    return this.fn.op(join) === Op.Phi ? this.fn.block(join) : ~this.fn.operand(join, 0);
  }

  private waysOf(join: Value): number {
    return this.fn.op(join) === Op.Phi ? this.fn.operandCount(join) : 2;
  }

  private taken(join: Value, way: number): Value {
    return this.fn.operand(join, this.fn.op(join) === Op.Phi ? way : way + 1);
  }

  /** One for each way through the joins inside the words' expressions, such as that of a table's address. */
  private expressionsOf(source: readonly Value[]): PlannedDescriptor[] {
    const found: PlannedDescriptor[] = [];
    const work: ReadonlyMap<number, number>[] = [new Map()];
    for (const choices of work) {
      const path: Path = { choices, steps: new Map(), index: NO_VALUE };
      const words = source.map((word) => this.stepOf(word, path, 0));
      if (!words.includes(NO_STEP)) found.push({ words, count: path.trips ?? this.rangeOf(path.index) });
      for (let way = 0; path.fork && way < path.fork.ways && work.length < MAX_FORKS; way++) {
        work.push(new Map(choices).set(path.fork.key, way));
      }
    }
    return found;
  }

  private rangeOf(index: Value): number {
    if (index === NO_VALUE) return 1;
    const { fn } = this;
    if (this.isLoopPhi(index) && strideOf(fn, index) === 1 && fn.isConstant(fn.operand(index, 0))) {
      return Math.min((fn.immediate(fn.operand(index, 0)) >>> 0) + tripsOf(fn, fn.block(index), MAX_TABLE), MAX_TABLE);
    }
    const lane = fn.op(index) === Op.ReadFirstLane ? fn.operand(index, 0) : index;
    const limit = fn.op(lane) === Op.MinU ? fn.possibleOnes(fn.operand(lane, 1)) >>> 0 : MAX_TABLE;
    return Math.min(fn.possibleOnes(index) >>> 0, limit, MAX_TABLE - 1) + 1;
  }

  private stepOf(value: Value, path: Path, depth: number): number {
    if (this.isFixed(value)) {
      this.fixedSteps[value] ||= this.translate(value, FIXED_PATH, 0) + 1;
      return this.fixedSteps[value] - 1;
    }
    if (depth > MAX_DEPTH) return NO_STEP;
    if (!path.steps.has(value)) path.steps.set(value, this.translate(value, path, depth + 1));
    return path.steps.get(value) as number;
  }

  private translate(value: Value, path: Path, depth: number): number {
    const { fn } = this;
    const immediate = fn.immediate(value);
    if (fn.isConstant(value)) return this.steps.add("constant", immediate);
    if (this.isJoin(value)) return this.throughJoin(value, path, depth);
    switch (fn.op(value)) {
      case Op.Input:
        if (!this.isFixed(value)) return NO_STEP;
        return this.steps.add(
          inputKindOf(immediate) === InputKind.UserData ? "userData" : "codeAddress",
          inputIndexOf(immediate),
        );
      case Op.ReadFirstLane:
      case Op.ReadLane:
        return this.stepOf(fn.operand(value, 0), path, depth);
      case Op.Load:
        return this.load(value, 0, path, depth);
      case Op.Element:
        return this.load(fn.operand(value, 0), 4 * immediate, path, depth);
      default:
        return this.arithmetic(value, path, depth);
    }
  }

  private throughJoin(join: Value, path: Path, depth: number): number {
    if (this.isLoopPhi(join)) return this.aroundLoop(join, path, depth);
    const way = path.choices.get(this.joinKey(join));
    if (way !== undefined) return this.stepOf(this.taken(join, way), path, depth);
    path.fork ??= { key: this.joinKey(join), ways: this.waysOf(join) };
    return NO_STEP;
  }

  /** A word that grows by a constant walks a table. Of any other, only the first trip's value is known. */
  private aroundLoop(phi: Value, path: Path, depth: number): number {
    const { fn } = this;
    const first = this.stepOf(fn.operand(phi, 0), path, depth);
    const stride = strideOf(fn, phi);
    if (first === NO_STEP || stride === undefined) return first;
    path.trips = tripsOf(fn, fn.block(phi), MAX_TABLE);
    return this.steps.add(
      "add",
      first,
      this.steps.add("mul", this.steps.add("index"), this.steps.add("constant", stride)),
    );
  }

  /** What is scaled by a constant, and isn't fixed, is taken for a table's index. */
  private arithmetic(value: Value, path: Path, depth: number): number {
    const { fn } = this;
    if (!this.isRepeatable(value)) return NO_STEP;
    const op = fn.op(value);
    const scales = (op === Op.Shl || op === Op.Mul) && !this.isFixed(value) && fn.isConstant(fn.operand(value, 1));
    if (scales && path.index === NO_VALUE) path.index = fn.operand(value, 0);
    const steps: number[] = [];
    for (let index = 0; index < fn.operandCount(value); index++) {
      const operand = fn.operand(value, index);
      steps.push(operand === path.index ? this.steps.add("index") : this.stepOf(operand, path, depth));
    }
    return steps.includes(NO_STEP) ? NO_STEP : this.steps.add(operation(op).name, ...steps);
  }

  /** Constant offsets are gathered, so that a dword is one step whichever load it is part of. */
  private load(load: Value, start: number, path: Path, depth: number): number {
    const { fn } = this;
    if (fn.op(load) !== Op.Load || !this.isRepeatable(load)) return NO_STEP;
    const form = bufferFormOf(fn.access(load));
    if (form) return this.bufferLoad(load, form, start, path, depth);
    // A descriptor's words come from one load, one after another.
    const { lastLoad } = this;
    const source = path === FIXED_PATH && lastLoad?.load === load ? lastLoad : this.sourceOf(load, path, depth);
    if (source === undefined) return NO_STEP;
    if (path === FIXED_PATH) this.lastLoad = source;
    return this.steps.add("load", source.guard, source.address, source.offset + start);
  }

  private sourceOf(load: Value, path: Path, depth: number): LoadSource | undefined {
    const { fn } = this;
    let base = fn.operand(load, 1);
    let offset = 0;
    while (fn.op(base) === Op.Add64) {
      const side = this.wideConstant(fn.operand(base, 0)) === undefined ? 1 : 0;
      const bytes = this.wideConstant(fn.operand(base, side));
      if (bytes === undefined) break;
      offset += bytes;
      base = fn.operand(base, 1 - side);
    }
    const origin = originOf(fn, base);
    const address = origin ? this.pointerAt(origin, path, depth) : this.stepOf(base, path, depth);
    if (address === NO_STEP) return undefined;
    return { load, guard: this.guardOf(load, path, depth), address, offset: offset + (origin?.bytes ?? 0) };
  }

  private bufferLoad(load: Value, form: BufferForm, start: number, path: Path, depth: number): number {
    const { fn } = this;
    const words = [0, 1, 2, 3].map((word) => fn.operand(descriptorOf(fn, load), word));
    const parts = [PlaceOperand.Offset, PlaceOperand.Index, PlaceOperand.Soffset];
    const sources = [...words, ...parts.map((part) => fn.operand(fn.operand(load, 1), part))];
    const steps = sources.map((source) => this.stepOf(source, path, depth));
    if (steps.includes(NO_STEP)) return NO_STEP;
    const writer = new StepWriter(this.steps);
    const [x, y, z, w, offset, index, soffset] = steps.map(valueOfStep);
    const place = { descriptor: [x, y, z, w] as const, offset, index, soffset };
    const word = form.run(writer, place, valueOfStep(this.guardOf(load, path, depth)), NO_VALUE, NO_VALUE);
    return word === NO_VALUE ? writer.words[start / 4] : word - 1;
  }

  /** A candidate's load may be guarded by EXEC, which a plan can't know. */
  private guardOf(load: Value, path: Path, depth: number): number {
    const enabled = this.fn.operand(load, 0);
    const guard = this.stepOf(enabled, this.isFixed(enabled) ? path : { ...path, steps: new Map() }, depth);
    return guard === NO_STEP ? this.steps.add("constant", 1) : guard;
  }

  private pointerAt({ low, high }: MovedPointer, path: Path, depth: number): number {
    const halves = [this.stepOf(low, path, depth), this.stepOf(high, path, depth)];
    if (halves.includes(NO_STEP)) return NO_STEP;
    return this.steps.add("pack", this.steps.add("and", halves[0], this.steps.add("constant", ~3)), halves[1]);
  }

  private wideConstant(value: Value): number | undefined {
    const { fn } = this;
    if (fn.op(value) !== Op.Pack) return undefined;
    const low = fn.operand(value, 0);
    const high = fn.operand(value, 1);
    const isSmall = fn.isConstant(low) && fn.isConstant(high) && fn.immediate(high) === fn.immediate(low) >> 31;
    return isSmall ? fn.immediate(low) : undefined;
  }
}

function keyOf({ words, count }: PlannedDescriptor): string {
  return `${words} ${count}`;
}
