import type { Code } from "../code.js";
import { decode } from "../decode.js";
import { Form, Instruction } from "../instruction.js";
import { Encoding, hasTrait, type Opcode, registerCount, Trait } from "../opcode.js";
import { inlineInteger, isInlineInteger, Operand } from "../operand.js";
import type { Architecture } from "../processor.js";
import { FIRST_STACK_SLOT, NOWHERE, SCALAR_REGISTERS, type State } from "./state.js";
import {
  combine,
  derivedFrom,
  isFromUser,
  isUserPointer,
  join,
  Kind,
  makeValue,
  sortedSet,
  UNKNOWN,
  upTo,
  type Value,
  Widening,
} from "./values.js";

/** The instructions that addresses and indices are made with. The others only destroy what they write. */
const enum Step {
  Other,
  GetPc,
  Move,
  Select,
  ConditionalMove,
  Add,
  AddWithCarry,
  ClearBit,
  Subtract,
  Multiply,
  ShiftLeft,
  ShiftRight,
  ShiftAdd,
  And,
  Or,
  Minimum,
  Extract,
  Compare,
  Load,
  ReadLane,
  WriteLane,
  /** Moves a whole vector register, to another or to or from scratch. */
  MoveLanes,
}

const STEP_PATTERNS: readonly [RegExp, Step][] = [
  [/^s_getpc_/, Step.GetPc],
  [/^s_movk?_/, Step.Move],
  [/^s_cselect_/, Step.Select],
  [/^s_cmovk?_/, Step.ConditionalMove],
  [/^s_addk?_/, Step.Add],
  [/^s_addc_/, Step.AddWithCarry],
  [/^s_bitset0_b32/, Step.ClearBit],
  [/^s_sub_/, Step.Subtract],
  [/^s_mulk?_i32/, Step.Multiply],
  [/^s_lshl_b/, Step.ShiftLeft],
  [/^s_lshr_b32/, Step.ShiftRight],
  [/^s_lshl\d_add_/, Step.ShiftAdd],
  [/^s_and_b32/, Step.And],
  [/^s_or_b32/, Step.Or],
  [/^s_min_u32/, Step.Minimum],
  [/^s_bfe_u32/, Step.Extract],
  [/^s_cmpk?_[lg][te]_u32/, Step.Compare],
  [/^s_(buffer_)?load_/, Step.Load],
  [/^v_readlane_/, Step.ReadLane],
  [/^v_writelane_/, Step.WriteLane],
  [/^(v_mov_b32|(buffer|scratch)_(load|store)_dword)$/, Step.MoveLanes],
];

const MAX_TABLE_ENTRIES = 4096;

const stepsById: (Step | undefined)[] = [];

function stepOf({ id, name }: Opcode): Step {
  stepsById[id] ??= STEP_PATTERNS.find(([pattern]) => pattern.test(name))?.[1] ?? Step.Other;
  return stepsById[id];
}

const INLINE_INTEGERS = Array.from({ length: Operand.MinusSixteen - Operand.Zero + 1 }, (_, i) =>
  number(inlineInteger(Operand.Zero + i)),
);

function number(value: number): Value {
  return makeValue(Kind.Numbers, [value]);
}

function onlyNumber({ kind, values }: Value): number | undefined {
  return kind === Kind.Numbers && values.length === 1 ? values[0] : undefined;
}

/** An operation on plain numbers. */
function arithmetic(a: Value, b: Value, operation: (x: number, y: number) => number): Value {
  if (a.kind === Kind.Numbers && b.kind === Kind.Numbers) return combine(Kind.Numbers, a, b, operation);
  return isFromUser(a) ? derivedFrom(a) : isFromUser(b) ? derivedFrom(b) : UNKNOWN;
}

/** Like `arithmetic`, for an operation whose result is at most either operand. */
function bounded(a: Value, b: Value, operation: (x: number, y: number) => number): Value {
  const [limit, other] = a.kind === Kind.Numbers ? [a, b] : [b, a];
  if (limit.kind !== Kind.Numbers || other.kind === Kind.Numbers) return arithmetic(a, b, operation);
  const range = upTo(Math.max(...limit.values.map((value) => value >>> 0)));
  return range === UNKNOWN ? arithmetic(a, b, operation) : combine(Kind.Numbers, range, limit, operation);
}

/** The stack and frame pointers of LLVM's calling convention. */
function isFramePointer(register: number): boolean {
  return register === 32 || register === 33;
}

const sum = (x: number, y: number): number => x + y;

/** Follows straight-line code on a `State`, and notes what becomes of the addresses that it computes. */
export class Evaluator {
  /** The instruction that was evaluated last. */
  readonly instruction = new Instruction();
  /** Every pc whose address was computed. */
  readonly computed = new Set<number>();
  /** Those that were handed to vector registers or memory, from where they can come back untraced. */
  readonly escaped = new Set<number>();
  /** Whether a `Blurred` value went that way too, and so perhaps any of them. */
  blurredEscaped = false;
  /** Those that were loaded from, which are data. */
  readonly loadedFrom = new Set<number>();
  private readonly probe = new Instruction();

  constructor(
    private readonly code: Code,
    private readonly arch: Architecture,
  ) {}

  isInstruction(pc: number): boolean {
    const executable = this.code.executable?.some(([start, end]) => pc >= start && pc < end) ?? true;
    return executable && decode(this.code.words, pc, this.arch, this.probe);
  }

  /** Evaluates from `start` through `last`. With `stopsShort`, that last one is decoded but not evaluated. */
  run(state: State, start: number, last: number, stopsShort: boolean): void {
    const { instruction } = this;
    for (let pc = start; pc <= last && decode(this.code.words, pc, this.arch, instruction); pc += instruction.size) {
      if (pc === last && stopsShort) return;
      const { encoding } = instruction.opcode;
      if (encoding === Encoding.Sopp) continue;
      if (encoding < Encoding.Sopp) this.scalar(state);
      else if (encoding === Encoding.Smem) this.scalarMemory(state);
      else this.vector(state);
    }
  }

  read(state: State, operand: number): Value {
    if (operand === Operand.Null) return INLINE_INTEGERS[0];
    if (operand >= 0 && operand < SCALAR_REGISTERS) return state.registers[operand];
    if (isInlineInteger(operand)) return INLINE_INTEGERS[operand - Operand.Zero];
    return operand === Operand.Literal ? number(this.instruction.literal) : UNKNOWN;
  }

  /** The low word of a pair, which is user data as it stands only if the high word belongs to it. */
  readPointer(state: State, operand: number): Value {
    const low = this.read(state, operand);
    return low.kind !== Kind.UserData || isUserPointer(low, this.read(state, operand + 1)) ? low : derivedFrom(low);
  }

  private forget(state: State, first: number, count: number): void {
    for (let i = 0; i < count && first !== Operand.Null; i++) state.set(first + i, UNKNOWN);
  }

  private scalar(state: State): void {
    const { opcode, dst, src0, src1, immediate } = this.instruction;
    const step = stepOf(opcode);
    const isSopk = opcode.encoding === Encoding.Sopk;
    const constant = !isSopk ? UNKNOWN : number(step === Step.Compare ? immediate : (immediate << 16) >> 16);
    const copies = step === Step.Move || step === Step.ConditionalMove;
    const a = isSopk && copies ? constant : this.read(state, src0);
    const b = isSopk ? constant : this.read(state, src1);
    const result = this.resultOf(step, state, a, b);
    const keepsScc = copies || step === Step.Select || step === Step.Multiply || step === Step.GetPc;
    if (!keepsScc) state.guard = undefined;
    if (step === Step.Compare) this.noteGuard(state, a, b);
    if (dst === Operand.None || dst === Operand.Null) return;

    const isPair = registerCount(opcode.dst, this.arch.wave) === 2;
    const high = isPair && step === Step.Move && src0 < SCALAR_REGISTERS ? this.read(state, src0 + 1) : UNKNOWN;
    state.set(dst, result);
    if (isFramePointer(dst)) state.forgetStack();
    if (isPair) state.set(dst + 1, high);
  }

  /** The low word of the result. */
  private resultOf(step: Step, state: State, a: Value, b: Value): Value {
    const { opcode, pc, dst, src0, src1 } = this.instruction;

    switch (step) {
      case Step.GetPc:
        return makeValue(Kind.Addresses, [pc + 4]);
      case Step.Move:
        return a;
      case Step.Select: {
        const guarded = state.guard?.register;
        const ifSet = src0 === guarded ? state.given(true, src0) : a;
        return join(ifSet, src1 === guarded ? state.given(false, src1) : b, Widening.Never);
      }
      case Step.ConditionalMove:
        return join(a, state.given(false, dst), Widening.Never);
      case Step.Add:
        return this.add(a, b);
      case Step.AddWithCarry:
        // ACO's long jump keeps SCC in the address's lowest bit, and clears that again.
        if (a.kind !== Kind.Addresses || b.kind !== Kind.Numbers) return UNKNOWN;
        return combine(Kind.Addresses, a, arithmetic(b, upTo(1), sum), sum);
      case Step.ClearBit: {
        const address = this.read(state, dst);
        if (address.kind !== Kind.Addresses || onlyNumber(a) !== 0) return UNKNOWN;
        return combine(Kind.Addresses, address, number(~1), (x, y) => x & y);
      }
      case Step.Subtract:
        return this.add(a, arithmetic(b, number(-1), Math.imul));
      case Step.Multiply:
        return arithmetic(a, b, Math.imul);
      case Step.ShiftLeft:
        return arithmetic(a, b, (x, y) => (opcode.dst === "b64" && y & 32 ? 0 : x << y));
      case Step.ShiftAdd:
        return this.add(arithmetic(a, number(1 << Number(opcode.name["s_lshl".length])), Math.imul), b);
      case Step.ShiftRight:
        return a.kind === Kind.Numbers ? arithmetic(a, b, (x, y) => x >>> y) : upTo(-1 >>> (onlyNumber(b) ?? 0));
      case Step.And:
        return bounded(a, b, (x, y) => x & y);
      case Step.Or:
        return arithmetic(a, b, (x, y) => x | y);
      case Step.Minimum:
        return bounded(a, b, (x, y) => Math.min(x >>> 0, y >>> 0));
      case Step.Extract:
        return upTo(2 ** (((onlyNumber(b) ?? -1) >> 16) & 0x7f) - 1);
      default:
        return UNKNOWN;
    }
  }

  private noteGuard(state: State, a: Value, b: Value): void {
    const { opcode, src0, src1 } = this.instruction;
    const swapped = onlyNumber(b) === undefined;
    const limit = onlyNumber(swapped ? a : b);
    const register = swapped ? src1 : src0;
    if (limit === undefined || register < 0 || register >= SCALAR_REGISTERS) return;
    const [direction, strictness] = opcode.name.split("_")[2];
    const whenScc = (direction === "l") !== swapped;
    // `x < n` and the negation of `x >= n` both leave n out.
    const excludesLimit = (strictness === "t") === whenScc;
    state.guard = { register, most: (limit >>> 0) - Number(excludesLimit), whenScc };
  }

  private add(a: Value, b: Value): Value {
    const isAddress = ({ kind }: Value): boolean => kind === Kind.Addresses || kind === Kind.Indexed;
    const [address, offset] = isAddress(a) ? [a, b] : [b, a];
    if (!isAddress(address)) return a.kind === Kind.Blurred ? a : b.kind === Kind.Blurred ? b : arithmetic(a, b, sum);
    if (isAddress(offset)) return UNKNOWN;
    let result = UNKNOWN;
    if (offset.kind === Kind.Numbers) result = combine(address.kind, address, offset, sum);
    if (offset.kind === Kind.TableEntry && address.kind === Kind.Addresses) result = this.scanTables(address, offset);
    if (result.kind === Kind.Addresses) for (const pc of result.values) this.computed.add(pc);
    return result === UNKNOWN ? makeValue(Kind.Indexed, address.values) : result;
  }

  /** A table without a known bound ends before the first entry that leads to no instruction, or where code begins. */
  private scanTables(anchors: Value, tables: Value): Value {
    const { words } = this.code;
    const targets: number[] = [];
    for (const anchor of anchors.values) {
      for (const table of tables.values) {
        let end = Math.min(words.length * 4, table + 4 * MAX_TABLE_ENTRIES);
        for (let at = table; at >= 0 && at < end; at += 4) {
          const target = anchor + words[at >> 2];
          if ((target >= table && target <= at) || !this.isInstruction(target)) break;
          if (target > at) end = Math.min(end, target);
          targets.push(target);
        }
      }
    }
    return targets.length > 0 ? makeValue(Kind.Addresses, sortedSet(targets)) : UNKNOWN;
  }

  private scalarMemory(state: State): void {
    const { opcode, dst, src0, base, soffset, offset } = this.instruction;
    if (src0 !== Operand.None) this.noteEscape(this.read(state, src0));
    if (dst === Operand.None || dst === Operand.Null) return;
    const count = registerCount(opcode.dst, this.arch.wave);
    const pointer = stepOf(opcode) === Step.Load ? this.read(state, base) : UNKNOWN;
    if (pointer.kind !== Kind.Addresses && pointer.kind !== Kind.Indexed) {
      const isDirect = soffset === Operand.Null && !hasTrait(opcode, Trait.Descriptor);
      const from = isDirect && isFromUser(pointer) ? this.readPointer(state, base) : arithmetic(pointer, UNKNOWN, sum);
      for (let i = 0; i < count; i++) {
        state.set(
          dst + i,
          from.kind === Kind.UserData ? makeValue(from.kind, [...from.values, (offset & ~3) + 4 * i]) : from,
        );
      }
      return;
    }
    const first = this.add(this.add(pointer, this.read(state, soffset)), number(offset));
    for (const pc of [...pointer.values, ...first.values]) this.loadedFrom.add(pc);
    for (let i = 0; i < count; i++) {
      const places = first.values.map((pc) => (pc & ~3) + 4 * i);
      state.set(dst + i, first.kind === Kind.Indexed ? makeValue(Kind.TableEntry, places) : this.load(places));
    }
  }

  private load(places: readonly number[]): Value {
    const { words, pointers } = this.code;
    const inside = places.filter((pc) => pc >= 0 && pc < words.length * 4);
    const relocated = inside.flatMap((pc) => pointers?.get(pc) ?? []);
    if (relocated.length > 0) return makeValue(Kind.Addresses, sortedSet(relocated));
    return inside.length > 0 ? makeValue(Kind.Numbers, sortedSet(inside.map((pc) => words[pc >> 2]))) : UNKNOWN;
  }

  private vector(state: State): void {
    const { dst, sdst, src0, src1, src2, base } = this.instruction;
    const { registers } = state;
    const { wave } = this.arch;
    if (src0 >= 0 && src0 < SCALAR_REGISTERS) this.noteEscape(registers[src0]);
    if (src1 >= 0 && src1 < SCALAR_REGISTERS) this.noteEscape(registers[src1]);
    if (src2 >= 0 && src2 < SCALAR_REGISTERS) this.noteEscape(registers[src2]);
    if (base !== Operand.None && registers[base].kind === Kind.Addresses) {
      for (const pc of registers[base].values) this.loadedFrom.add(pc);
    }
    if (sdst !== Operand.None) this.forget(state, sdst, registerCount("mask", wave));
    if (dst !== Operand.None || state.lanes.size > 0) this.followLanes(state);
  }

  private followLanes(state: State): void {
    const { opcode, form, dst, src0, src1 } = this.instruction;
    const { wave } = this.arch;
    const step = stepOf(opcode);
    const lane = step === Step.ReadLane || step === Step.WriteLane ? onlyNumber(this.read(state, src1)) : undefined;
    if (dst !== Operand.None && dst < Operand.FirstVgpr) {
      state.set(dst, lane === undefined ? UNKNOWN : state.readLane(src0, lane & (wave - 1)));
    } else if (lane !== undefined) {
      state.writeLane(dst, lane & (wave - 1), this.read(state, src0));
    } else if (state.lanes.size === 0) {
      return;
    } else if (step === Step.MoveLanes && form === Form.Native) {
      state.copyLanes(dst === Operand.None ? this.stackSlot() : dst, src0 === Operand.None ? this.stackSlot() : src0);
    } else {
      for (let i = registerCount(opcode.dst, wave) - 1; i >= 0; i--) state.forgetLanes(dst + i);
    }
  }

  /** The place of a scratch access at a fixed offset in the frame, which is how unoptimised code spills its spills. */
  private stackSlot(): number {
    const { opcode, address, base, soffset, offset } = this.instruction;
    const frame = opcode.encoding === Encoding.Scratch ? base : soffset;
    const isFixed = isFramePointer(frame) || frame === Operand.Zero || frame === Operand.None;
    return address === Operand.None && isFixed ? FIRST_STACK_SLOT + ((frame & 0xff) << 12) + (offset & 0xfff) : NOWHERE;
  }

  private noteEscape({ kind, values }: Value): void {
    if (kind === Kind.Addresses) for (const pc of values) this.escaped.add(pc);
    if (kind === Kind.Blurred) this.blurredEscaped = true;
  }
}
