import { bytesOf, Space, spaceOf } from "../ir/access.js";
import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { InputKind } from "../ir/inputs.js";
import { liveValues } from "../ir/liveness.js";
import { Op, Type, type Value } from "../ir/operations.js";
import { byteTable } from "../ir/sideTables.js";
import { MEMORY_OPS, type OpSet } from "../ir/valueMap.js";
import { QUAD, readsQuad } from "./analyses/quads.js";
import { isCoveredPixel, mapWords } from "./delegateHelperWrites.js";
import { joinWords, wordsOf } from "./lowering/deviceMemory.js";

const POSITIONS: readonly number[] = [0, 1, 2, 3];
const ACROSS_LANES: readonly Op[] = [Op.Ballot, Op.ReadLane, Op.ReadFirstLane, Op.Shuffle];

/**
 * For a host whose `helpersLoadZeros`: gives helper pixels what they load, wherever a derivative, another lane or a
 * branch depends on it. The quad's covered pixels load it for them. All get the same or zeros, so an `or` merges that.
 */
export function loadForHelpers(fn: Fn): Fn | undefined {
  const live = liveValues(fn);
  const loads = findHelpersLoads(fn, live);
  return loads.size > 0 ? new HelperLoader(fn, live, loads).run() : undefined;
}

function findHelpersLoads(fn: Fn, live: Uint8Array): Set<Value> {
  const work: Value[] = [];
  const isReached = byteTable(fn.size);
  const reachOperands = (value: Value): void => {
    for (let index = 0; index < fn.operandCount(value); index++) {
      const operand = fn.operand(value, index);
      if (!isReached[operand]) work.push(operand);
      isReached[operand] = 1;
    }
  };
  let lanesMeet = false;
  for (let value = 0 as Value; value < fn.size; value++) {
    const op = fn.op(value);
    const crosses = live[value] === 1 && (readsQuad(fn, value) || ACROSS_LANES.includes(op));
    if (crosses || op === Op.Branch) reachOperands(value);
    lanesMeet ||= crosses;
  }
  const loads = new Set<Value>();
  for (const value of work) {
    const space = fn.op(value) === Op.Load ? spaceOf(fn.access(value)) : undefined;
    const isLocal = space === undefined || space === Space.Lds || space === Space.Scratch;
    // A scalar's address needn't be right in helpers. Of the image accesses, only the descriptors' rows are buffers.
    if (!isLocal && fn.isUniform(value)) loads.add(value);
    else {
      if (!isLocal && space !== Space.Image && lanesMeet) loads.add(value);
      reachOperands(value);
    }
  }
  return loads;
}

class HelperLoader extends Copier {
  protected override rewritten: OpSet = MEMORY_OPS;

  constructor(
    from: Fn,
    live: Uint8Array,
    private readonly loads: ReadonlySet<Value>,
  ) {
    super(from, from.wave, live);
  }

  protected override rewrite(value: Value): Value {
    const { b, from } = this;
    if (!this.loads.has(value)) return this.copy(value);
    const words = from.isUniform(value) ? this.scalarWords(value) : this.vectorWords(value);
    return joinWords(b, words);
  }

  /** A shuffle of a scalar would fold away, so this takes the host's own operation. */
  private scalarWords(load: Value): Value[] {
    const { b } = this;
    return wordsOf(b, this.copy(load), bytesOf(this.from.access(load))).map((word) =>
      this.merged((position) => b.make(Op.QuadBroadcast, Type.Word, position, word)),
    );
  }

  private vectorWords(load: Value): Value[] {
    const { b, from } = this;
    const [isWanted, address] = [b.toWord(this.operand(load, 0)), this.operand(load, 1)];
    const own = b.and(b.input(InputKind.LaneId), b.constant(QUAD - 1));
    let result: Value[] = [];
    for (const asker of POSITIONS) {
      const enabled = b.both(isCoveredPixel(b), b.ne(this.inPixel(isWanted, asker), b.constant(0)));
      const loaded = b.load(
        from.access(load),
        enabled,
        mapWords(b, address, (word) => this.inPixel(word, asker)),
      );
      result = wordsOf(b, loaded, bytesOf(from.access(load))).map((word, index) => {
        const found = this.merged((position) => this.inPixel(word, position));
        return asker === 0 ? found : b.select(b.eq(own, b.constant(asker)), found, result[index]);
      });
    }
    return result;
  }

  private merged(wordIn: (position: number) => Value): Value {
    return POSITIONS.map(wordIn).reduce((all, word) => this.b.or(all, word));
  }

  private inPixel(word: Value, position: number): Value {
    const { b } = this;
    const lane = b.or(b.and(b.input(InputKind.LaneId), b.constant(-QUAD)), b.constant(position));
    return b.make(Op.Shuffle, Type.Word, QUAD, word, lane);
  }
}
