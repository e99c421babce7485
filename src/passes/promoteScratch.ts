import { access, bytesOf, Space } from "../ir/access.js";
import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { type Block, ENTRY } from "../ir/graph.js";
import { liveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { MEMORY_OPS, type OpSet } from "../ir/valueMap.js";
import { funnel, joinWords, wordsOf } from "./lowering/deviceMemory.js";

/** Each word gets a phi at each join, so the pass stays out where that would be more than this many for each value. */
const MAX_PHIS_PER_VALUE = 16;
const DWORD = access(Space.Scratch, 4);

/**
 * Turns scratch at constant addresses into SSA values, as if the guest's compiler had had enough registers.
 *
 * Scratch is the lane's own, so only the lane's stores change it. One at an unknown address makes every word unknown
 * until it is loaded again. That is right because stores stay, until no load is left that could see them. Spilled masks,
 * return addresses and stack pointers come back this way, which is what lets unoptimised code run as threads.
 */
export function promoteScratch(fn: Fn, scratchBytes: number): Fn | undefined {
  if (scratchBytes === 0 || !fn.contains(Op.Store)) return undefined;
  const live = liveValues(fn);
  const survey = new Survey(fn, live, scratchBytes);
  if (survey.stored.size * fn.graph.size > MAX_PHIS_PER_VALUE * fn.size) return undefined;
  return survey.findsWork() ? new Promoter(fn, live, survey).run() : undefined;
}

/** The words that an access covers, if it is in range at a constant address and no piece lies across two. */
function wordsAt(address: number | undefined, bytes: number, size: number): number[] | undefined {
  if (address === undefined || address < 0 || address + bytes > size || address % Math.min(bytes, 4) !== 0)
    return undefined;
  const words: number[] = [];
  for (let offset = 0; offset < bytes; offset += 4) words.push((address + offset) >> 2);
  return words;
}

class Survey {
  readonly stored: Set<number> = new Set();
  private readonly loaded: Set<number> = new Set();
  private loadsAnywhere = false;
  /** Per block, whether no unknown store lies between the last join and its end. */
  private readonly knownAtEnd: boolean[] = [];

  constructor(
    private readonly fn: Fn,
    private readonly live: Uint8Array,
    readonly size: number,
  ) {
    for (let value = 0 as Value; value < fn.size; value++) {
      if (!live[value] || !fn.accesses(value, Space.Scratch)) continue;
      const words = this.wordsOf(value);
      this.loadsAnywhere ||= words === undefined && fn.op(value) === Op.Load;
      for (const word of words ?? []) (fn.op(value) === Op.Load ? this.loaded : this.stored).add(word);
    }
  }

  isDead(store: Value): boolean {
    return (
      !this.loadsAnywhere && (this.wordsOf(store)?.every((word) => !this.loaded.has(word)) ?? this.loaded.size === 0)
    );
  }

  /** Whether there is a dead store, or a load of a word that is stored on the way to it or can't have changed. */
  findsWork(): boolean {
    const { fn, live } = this;
    const { graph } = fn;

    for (let block = ENTRY; block < graph.size; block++) {
      const fresh = new Set<number>();
      let inherits = this.inheritsKnowledge(block);
      for (let value = fn.first(block); value < fn.terminator(block); value++) {
        if (!live[value] || !fn.accesses(value, Space.Scratch)) continue;
        const words = this.wordsOf(value);
        if (fn.op(value) === Op.Load) {
          if (words?.every((word) => fresh.has(word) || (inherits && this.stored.has(word)))) return true;
        } else if (this.isDead(value)) return true;
        else if (words === undefined) {
          inherits = false;
          fresh.clear();
        } else if (bytesOf(fn.access(value)) >= 4 && fn.isConstant(fn.operand(value, 0)))
          for (const word of words) fresh.add(word);
      }
      this.knownAtEnd[block] = inherits;
    }
    return false;
  }

  /** A join always does, through its phis. */
  private inheritsKnowledge(block: Block): boolean {
    const { graph } = this.fn;
    return graph.predecessorCount(block) !== 1 || this.knownAtEnd[graph.predecessor(block, 0)];
  }

  private wordsOf(value: Value): number[] | undefined {
    const { fn } = this;
    const address = fn.operand(value, 1);
    return wordsAt(fn.isConstant(address) ? fn.immediate(address) : undefined, bytesOf(fn.access(value)), this.size);
  }
}

/** A word's phi has the complement of the word's index for a key. */
class Promoter extends Copier {
  protected override rewritten: OpSet = MEMORY_OPS;

  /** What each word holds here, where that is known. */
  private contents: Map<number, Value> = new Map();
  private readonly atEnd: Map<number, Value>[] = [];

  constructor(
    from: Fn,
    live: Uint8Array,
    private readonly survey: Survey,
  ) {
    super(from, from.wave, live);
  }

  protected override declarePhis(block: Block): void {
    super.declarePhis(block);
    if (this.from.graph.predecessorCount(block) > 1)
      for (const word of this.survey.stored) this.declarePhi(~word, Type.Word);
  }

  protected override enter(): void {
    const { graph } = this.from;
    const inherited = graph.predecessorCount(this.block) === 1 ? this.atEnd[graph.predecessor(this.block, 0)] : [];
    this.contents = new Map(inherited);
    this.atEnd[this.block] = this.contents;
    // Scratch starts undefined.
    if (this.block === ENTRY) for (const word of this.survey.stored) this.contents.set(word, this.b.constant(0));
  }

  protected override phiOperand(key: number, index: number): Value {
    return key >= 0 ? super.phiOperand(key, index) : this.read(~key);
  }

  protected override definePhi(key: number, value: Value): void {
    if (key >= 0) super.definePhi(key, value);
    else this.contents.set(~key, value);
  }

  protected override rewrite(value: Value): Value {
    const { b, from } = this;
    if (!from.accesses(value, Space.Scratch)) return this.copy(value);
    const bytes = bytesOf(from.access(value));
    const enabled = this.operand(value, 0);
    const address = this.operand(value, 1);
    const words = wordsAt(b.constantOf(address), bytes, this.survey.size);
    if (from.op(value) === Op.Load) {
      if (words === undefined) return this.copy(value);
      const pieces = words.map((word) => this.read(word)).map((word) => funnel(b, word, word, address, bytes));
      return joinWords(
        b,
        pieces.map((piece) => b.select(enabled, piece, b.constant(0))),
      );
    }

    if (this.survey.isDead(value) || b.constantOf(enabled) === 0) return NO_VALUE;
    if (words === undefined) this.contents.clear();
    const data = wordsOf(b, this.operand(value, 2), bytes);
    words?.forEach((word, index) => {
      const old = this.read(word);
      const shift = b.shl(b.and(address, b.constant(3)), b.constant(3));
      const mask = b.shl(b.constant(-1 >>> (32 - 8 * Math.min(bytes, 4))), shift);
      this.contents.set(
        word,
        b.select(enabled, b.or(b.and(old, b.not(mask)), b.and(b.shl(data[index], shift), mask)), old),
      );
    });
    return this.copy(value);
  }

  private read(word: number): Value {
    const { b, contents } = this;
    if (!contents.has(word)) contents.set(word, b.load(DWORD, b.truth(true), b.constant(4 * word)));
    return contents.get(word) as Value;
  }
}
