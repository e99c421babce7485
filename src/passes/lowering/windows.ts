/**
 * Accesses through a kernel's pointers. One that lies in its pointer's window, and is aligned, costs a compare and goes
 * straight to the device. Any other takes a branch to the address table:
 *
 *     if (!inside) data = loadThroughTable(address)
 *     if (inside) data = *(device + offset)
 */

import { type ArgumentBlock, MAX_WINDOW_ALIGNMENT, WindowWord, windowStart } from "../../guest/argumentBlock.js";
import { type Access, alignedAsWhole, bytesOf, inSpace, Space } from "../../ir/access.js";
import { InputKind } from "../../ir/inputs.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { defineRoutine, type Routine } from "../../ir/routine.js";
import type { Target } from "../../ir/target.js";
import {
  atomicOnDevice,
  byAccess,
  dataType,
  hostAddress,
  joinWords,
  loadDevice,
  storeDevice,
  translate,
  wordsOf,
} from "./deviceMemory.js";
import { offsetFrom } from "./wideSums.js";

/** Each of these is indexed by whether the host can make the access in one piece, wherever it lies. */
const LOADS_THROUGH_TABLE = [false, true].map((direct) =>
  byAccess((what): Routine => {
    const body = (b: IrBuilder, address: Value, pc: Value): Value =>
      loadDevice(b, what, translate(b, bytesOf(what), false, b.truth(true), address, pc), direct);
    return defineRoutine("loadThroughTable", [Type.Wide, Type.Word], dataType(what), body, bytesOf(what) >> 2);
  }),
);

const STORES_THROUGH_TABLE = [false, true].map((direct) =>
  byAccess((what): Routine => {
    const body = (b: IrBuilder, address: Value, pc: Value, data: Value): Value => {
      storeDevice(b, what, translate(b, bytesOf(what), true, b.truth(true), address, pc), data, direct);
      return NO_VALUE;
    };
    const parameters = [Type.Wide, Type.Word, dataType(what)];
    return defineRoutine("storeThroughTable", parameters, Type.Void, body, bytesOf(what) >> 2);
  }),
);

/** An offset as a count of elements, which is how most are made. It stands for `count << shift` wherever `fits` holds. */
interface Index {
  readonly count: Value;
  readonly shift: number;
  readonly fits: Value;
}

function indexOf(b: IrBuilder, offset: Value): Index {
  const { fn } = b;
  const isZero = (word: Value): Value => b.eq(word, b.constant(0));
  // The guest's compiler masks the high word where it has dropped that of the count.
  const high = b.high(offset);
  const mask = fn.op(high) === Op.And ? b.constantOf(fn.operand(high, 1)) : undefined;
  const whole = mask === undefined ? offset : b.pack(b.low(offset), fn.operand(high, 0));
  const shift = fn.op(whole) === Op.Shl64 ? (b.constantOf(fn.operand(whole, 1)) ?? 0) : 0;
  if (shift < 1 || shift > 31) return { count: b.low(offset), shift: 0, fits: isZero(high) };
  const count = b.low(fn.operand(whole, 0));
  const rest = b.high(fn.operand(whole, 0));
  // A negative count is too large for any window anyway.
  const isSign = fn.op(rest) === Op.Sar && fn.operand(rest, 0) === count && b.constantOf(fn.operand(rest, 1)) === 31;
  const isDropped = mask !== undefined && mask >>> shift === 0;
  return { count, shift, fits: isSign || isDropped ? b.truth(true) : isZero(rest) };
}

/** The largest power of two, up to what a window knows of, that surely divides the offset. */
function divisorOf(b: IrBuilder, { count, shift }: Index): number {
  const ones = (b.fn.possibleOnes(count) << shift) | MAX_WINDOW_ALIGNMENT;
  return ones & -ones;
}

export class WindowAccess {
  private readonly inside: Value;
  private readonly outside: Value;
  private readonly pointer: Value;
  private readonly onDevice: Access;

  constructor(
    private readonly b: IrBuilder,
    block: ArgumentBlock,
    window: number,
    private readonly what: Access,
    private readonly enabled: Value,
    private readonly address: Value,
    isAtomic: boolean,
  ) {
    const half = (index: number): Value =>
      window < block.pointers.length
        ? b.input(InputKind.UserData, block.pointers[window] + index)
        : b.input(InputKind.CodeAddress, index);
    const word = (index: number): Value => b.input(InputKind.UserData, windowStart(block, window) + index);
    const bytes = bytesOf(what);
    let offset = offsetFrom(b, half(0), half(1), address, enabled);
    // A scalar load drops the pointer's low bits, and a window that lets it in has none.
    if (offset === NO_VALUE && bytes >= 4)
      offset = offsetFrom(b, b.and(half(0), b.constant(-4)), half(1), address, enabled);
    if (offset === NO_VALUE) offset = b.sub64(address, b.pack(half(0), half(1)));

    const index = indexOf(b, offset);
    const { count, shift } = index;
    const isWhole = bytes <= 4 || isAtomic || divisorOf(b, index) % bytes === 0;
    const alignment = isWhole ? bytes : 4;
    const isAligned = b.eq(b.and(count, b.constant((alignment - 1) >>> shift)), b.constant(0));
    let reach = word(WindowWord.Reach + Math.log2(alignment));
    if (bytes > alignment) reach = b.sub(b.maxU(reach, b.constant(bytes - alignment)), b.constant(bytes - alignment));
    const holds = b.both(b.both(index.fits, isAligned), b.ltU(count, b.shr(reach, b.constant(shift))));

    this.inside = b.both(enabled, holds);
    this.outside = b.both(enabled, b.invert(holds));
    this.pointer = b.add64(
      b.pack(word(WindowWord.Device), word(WindowWord.Device + 1)),
      b.shl64(b.zeroExtend(count), b.constant(shift)),
    );
    this.onDevice = isWhole && !isAtomic ? alignedAsWhole(inSpace(what, Space.Device)) : inSpace(what, Space.Device);
  }

  /** `direct` says whether the host can make the access in one piece, wherever it lies. */
  perform(op: Op, data: Value, extra: Value, direct: boolean, target: Target): Value {
    if (op === Op.Load) return this.load(direct, target);
    if (op === Op.Atomic) return this.atomic(data, extra);
    this.store(data, direct);
    return NO_VALUE;
  }

  private load(direct: boolean, { loadsInSkippedBranches }: Target): Value {
    const { b, what } = this;
    const otherwise = b.invoke(this.outside, LOADS_THROUGH_TABLE[Number(direct)](what), this.address, b.constant(b.pc));
    if (b.constantOf(this.inside) === 0) return otherwise;
    if (!loadsInSkippedBranches)
      return b.make(Op.Load, dataType(what), this.onDevice, this.inside, this.pointer, otherwise);
    // Within a branch the driver would drop the select, and still load.
    const pointer = b.select(this.inside, this.pointer, hostAddress(b, InputKind.ZeroPage));
    const loaded = wordsOf(b, b.load(this.onDevice, b.truth(true), pointer), bytesOf(what));
    const others = wordsOf(b, otherwise, bytesOf(what));
    return joinWords(
      b,
      loaded.map((word, index) => b.select(this.inside, word, others[index])),
    );
  }

  private store(data: Value, direct: boolean): void {
    const { b, what } = this;
    b.invoke(
      this.outside,
      STORES_THROUGH_TABLE[Number(direct)](inSpace(what, Space.Global)),
      this.address,
      b.constant(b.pc),
      data,
    );
    b.store(this.onDevice, this.inside, this.pointer, data);
  }

  private atomic(data: Value, extra: Value): Value {
    const { b, what, inside } = this;
    const otherwise = translate(b, bytesOf(what), true, this.enabled, this.address, b.constant(b.pc), b.invert(inside));
    return atomicOnDevice(b, what, b.select(inside, this.pointer, otherwise), data, extra);
  }
}
