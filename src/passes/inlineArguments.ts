import { ARGUMENT_ADDRESS_WORD, type ArgumentBlock, FIRST_ARGUMENT_WORD } from "../guest/argumentBlock.js";
import { bytesOf, isCoherent, Space, spaceOf } from "../ir/access.js";
import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { ENTRY } from "../ir/graph.js";
import { InputKind, inputImmediate } from "../ir/inputs.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import { type OpSet, opSet } from "../ir/valueMap.js";
import { joinWords } from "./lowering/deviceMemory.js";
import { offsetFrom } from "./lowering/wideSums.js";

/** The HSA runtime aligns an argument block at least so. */
const BLOCK_ALIGNMENT = 16;

/**
 * Reads a kernel's arguments from the host's copy of them, as a native kernel has them: without a load that needs its
 * address translated and checked. Those that are fixed become constants.
 *
 * The block is constant memory to the guest too, which reads it through a cache that sees no stores.
 */
export function inlineArguments(fn: Fn, block: ArgumentBlock): Fn {
  return new ArgumentInliner(fn, block).run();
}

/** The bits that some bytes take in their word. */
function maskOf(offset: number, bytes: number): number {
  return (-1 >>> (32 - 8 * bytes)) << (8 * (offset & 3));
}

const INPUTS_AND_LOADS: OpSet = opSet([Op.Input, Op.Load]);

class ArgumentInliner extends Copier {
  protected override rewritten: OpSet = INPUTS_AND_LOADS;
  private low: Value = NO_VALUE;
  private high: Value = NO_VALUE;

  constructor(
    from: Fn,
    private readonly layout: ArgumentBlock,
  ) {
    super(from);
  }

  protected override enter(): void {
    if (this.block !== ENTRY) return;
    this.low = this.b.input(InputKind.UserData, ARGUMENT_ADDRESS_WORD);
    this.high = this.b.input(InputKind.UserData, ARGUMENT_ADDRESS_WORD + 1);
    this.b.fn.setFacts(this.low, true, -BLOCK_ALIGNMENT);
  }

  protected override rewrite(value: Value): Value {
    const { from } = this;
    const op = from.op(value);
    if (op === Op.Input && from.immediate(value) === inputImmediate(InputKind.UserData, ARGUMENT_ADDRESS_WORD))
      return this.low;
    const isPlainLoad =
      op === Op.Load && spaceOf(from.access(value)) === Space.Global && !isCoherent(from.access(value));
    const inlined = isPlainLoad ? this.inline(value) : NO_VALUE;
    return inlined === NO_VALUE ? this.copy(value) : inlined;
  }

  private inline(load: Value): Value {
    const { b } = this;
    const bytes = bytesOf(this.from.access(load));
    const enabled = this.operand(load, 0);
    const distance = offsetFrom(b, this.low, this.high, this.operand(load, 1), enabled);
    if (distance === NO_VALUE || b.constantOf(b.high(distance)) !== 0) return NO_VALUE;
    const offset = b.constantOf(b.low(distance)) ?? -1;
    if (offset < 0 || offset + bytes > 4 * this.layout.words || offset % Math.min(bytes, 4) !== 0) return NO_VALUE;
    const words: Value[] = [];
    for (let at = offset; at < offset + bytes; at += 4) {
      const piece = b.shr(this.bitsOf(at >> 2, maskOf(at, Math.min(bytes, 4))), b.constant(8 * (at & 3)));
      words.push(b.select(enabled, piece, b.constant(0)));
    }
    return joinWords(b, words);
  }

  private bitsOf(index: number, wanted: number): Value {
    const { b } = this;
    let unknown = wanted;
    let known = 0;
    for (const { offset, size, value } of this.layout.fixed) {
      if (offset >> 2 !== index) continue;
      const mask = maskOf(offset, size) & wanted;
      unknown &= ~mask;
      known |= (value << (8 * (offset & 3))) & mask;
    }
    return b.or(
      b.and(b.input(InputKind.UserData, FIRST_ARGUMENT_WORD + index), b.constant(unknown)),
      b.constant(known),
    );
  }
}
