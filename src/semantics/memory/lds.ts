/** The `ds_*` instructions that reach the workgroup's LDS or, with the `gds` bit, GDS. */

import { AtomicKind, access, atomicAccess, Space } from "../../ir/access.js";
import type { Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import type { Opcode } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { masked, plus, shiftedLeft } from "../bits.js";
import { type Handler, type Machine, State } from "../machine.js";
import type { Table } from "../meaning.js";
import type { Support } from "../refusal.js";
import { readVgpr, writeVgpr } from "../registers.js";
import { fits } from "./bufferAddress.js";
import { firstActiveLane, GDS_ONLY, placeFromGdsBase, placeInGds, type SharePlace, updateCounter } from "./gds.js";
import {
  Action,
  atomicTransfer,
  compares,
  dwordsIn,
  laneSlotInLds,
  plainTransfer,
  readAtomicData,
  readStoreData,
  type Transfer,
  writeLoaded,
} from "./transfer.js";

/** By the operation's name, with the first letter of its type where that matters. */
const ATOMICS: Table<AtomicKind> = {
  add_u: AtomicKind.Add,
  add_f: AtomicKind.FloatAdd,
  sub: AtomicKind.Sub,
  rsub: AtomicKind.ReverseSub,
  inc: AtomicKind.Increment,
  dec: AtomicKind.Decrement,
  min_i: AtomicKind.MinS,
  min_u: AtomicKind.MinU,
  min_f: AtomicKind.FloatMin,
  max_i: AtomicKind.MaxS,
  max_u: AtomicKind.MaxU,
  max_f: AtomicKind.FloatMax,
  and: AtomicKind.And,
  or: AtomicKind.Or,
  xor: AtomicKind.Xor,
  mskor: AtomicKind.MaskOr,
  cmpst_b: AtomicKind.CompareSwap,
  cmpst_f: AtomicKind.FloatCompareSwap,
  write: AtomicKind.Swap,
  wrxchg: AtomicKind.Swap,
  wrap: AtomicKind.Wrap,
  condxchg32: AtomicKind.ConditionalSwap,
};

type Addresser = (m: Machine, i: Instruction) => Value;

const offsetAddress: Addresser = (m, i) => plus(m.b, readVgpr(m, i.address), i.offset);
/** In GDS, M0 gives its base to every access. */
const laneAddress: Addresser = (m, i) =>
  i.has(Flag.Gds) ? plus(m.b, shiftedLeft(m.b, m.laneId(), 2), i.offset) : laneSlotInLds(m, i);
const pairAlignedAddress: Addresser = (m, i) => masked(m.b, offsetAddress(m, i), 0xfff8);

/** GCN rounds an address down to the access's size, and to 16 for three dwords. */
function alignedAddress(m: Machine, address: Value, bytes: number): Value {
  return m.isGcn && bytes > 1 ? masked(m.b, address, bytes === 12 ? -16 : -bytes) : address;
}

/** The lanes of EXEC that may make an access. On GCN, M0 says how many bytes of LDS they can reach. */
function lanesWithin(m: Machine, address: Value, bytes: number): Value {
  if (!m.isGcn) return m.exec();
  const { b } = m;
  const limit = b.field(m.readScalar(Operand.M0), 0, 17);
  if ((b.constantOf(limit) ?? 0) >= m.shader.ldsBytes) return m.exec();
  return b.both(m.exec(), fits(b, address, bytes, limit));
}

function placeOf(m: Machine, i: Instruction, given: Value, bytes: number): SharePlace {
  const address = alignedAddress(m, given, bytes);
  if (i.has(Flag.Gds)) return placeInGds(m, address, bytes);
  return { space: Space.Lds, enabled: lanesWithin(m, address, bytes), address };
}

/** GDS has no cache, so a load sees other waves' writes. */
function loadAt(m: Machine, { space, enabled, address }: SharePlace, bytes: number): Value {
  return m.load(access(space, bytes, space === Space.Global), enabled, address);
}

/** The second operand of an atomic whose instruction gives only one. */
function extraFor(m: Machine, kind: AtomicKind, data: Value): Value {
  return kind === AtomicKind.FloatAdd ? m.readScalar(State.Mode) : data;
}

/** Makes one access with the data in `operand`, and gives what it reads. */
function accessAt(m: Machine, i: Instruction, transfer: Transfer, given: Value, operand: number): Value {
  const { action, bytes, atomic } = transfer;
  const place = placeOf(m, i, given, bytes);
  const { space, enabled, address } = place;
  if (action === Action.Load) return loadAt(m, place, bytes);
  if (action === Action.Store) {
    const data = readStoreData(m, i, transfer, operand);
    m.store(access(space, bytes), enabled, address, data);
    return data;
  }
  const what = atomicAccess(space, bytes, atomic);
  const first = readAtomicData(m, i, transfer, operand);
  if (atomic === AtomicKind.Swap || i.src1 === Operand.None)
    return m.atomic(what, enabled, address, first, extraFor(m, atomic, first));
  const second = readAtomicData(m, i, transfer, i.src1);
  // Unlike the other memory instructions, these take the comparand first.
  if (compares(atomic)) return m.atomic(what, enabled, address, second, first);
  return m.atomic(what, enabled, address, first, second);
}

function single(transfer: Transfer, addressOf: Addresser): Handler {
  return (m, i) => writeLoaded(m, transfer, i.dst, accessAt(m, i, transfer, addressOf(m, i), i.src0), m.exec());
}

/** Two accesses, whose 8-bit offsets count in units of `spacing` elements. */
function double(transfer: Transfer, spacing: number): Handler {
  const unit = spacing * transfer.bytes;
  return (m, i) => {
    const base = readVgpr(m, i.address);
    const first = accessAt(m, i, transfer, plus(m.b, base, (i.offset & 0xff) * unit), i.src0);
    // Equal offsets name one place, which gets the first data.
    if (transfer.action === Action.Store && (i.offset & 0xff) === i.offset >> 8) return;
    const second = accessAt(m, i, transfer, plus(m.b, base, (i.offset >> 8) * unit), i.src1);
    writeLoaded(m, transfer, i.dst, first, m.exec());
    writeLoaded(m, transfer, i.dst + dwordsIn(transfer.bytes), second, m.exec());
  };
}

/** The data lies in memory too, a signed number of dwords away. The offset's top bit moves that number to the address. */
function fromLds({ bytes, atomic }: Transfer): Handler {
  return (m, i) => {
    const { b } = m;
    const word = readVgpr(m, i.address);
    const perLane = (i.offset & 0x8000) !== 0;
    const target = alignedAddress(m, perLane ? b.field(word, 0, 17) : word, bytes);
    const dwords = perLane ? b.signedField(word, 17, 15) : b.constant((i.offset << 17) >> 17);
    const loaded = loadAt(m, placeOf(m, i, b.add(target, shiftedLeft(b, dwords, 2)), bytes), bytes);
    const data = bytes === 8 ? b.pack(m.element(loaded, 0), m.element(loaded, 1)) : loaded;
    const { space, enabled, address } = placeOf(m, i, target, bytes);
    m.atomic(atomicAccess(space, bytes, atomic), enabled, address, data, extraFor(m, atomic, data));
  };
}

/** Moves the counter at M0 by the number of active lanes, and gives them all its old value. */
function counter(kind: AtomicKind): Handler {
  return (m, i) => {
    const { b } = m;
    const lower = b.bitCount(m.readScalar(Operand.ExecLo));
    const count = m.waveSize === 32 ? lower : b.add(lower, b.bitCount(m.readScalar(Operand.ExecHi)));
    const enabled = firstActiveLane(m);
    const place = i.has(Flag.Gds)
      ? placeFromGdsBase(m, b.constant(i.offset), 4, enabled)
      : { space: Space.Lds, enabled, address: plus(b, masked(b, m.readScalar(Operand.M0), 0xffff), i.offset) };
    writeVgpr(m, i.dst, m.readFirstLane(updateCounter(m, kind, place, count)), m.exec());
  };
}

function handlerOf(name: string): Handler | undefined {
  if (name === "ds_append") return counter(AtomicKind.Add);
  if (name === "ds_consume") return counter(AtomicKind.Sub);
  const parts = /^ds_([a-z]+|condxchg32)(2|2st64)?(?:_(rtn|src2|addtid))?_([biuf])(\d+)/.exec(name);
  if (!parts) return undefined;
  const [, verb, pair, variant, letter, bits] = parts;

  const kind: AtomicKind | undefined = ATOMICS[`${verb}_${letter}`] ?? ATOMICS[verb];
  const isPlain = (verb === "read" || verb === "write") && variant !== "src2";
  const atomic = kind === undefined ? undefined : atomicTransfer(kind, Number(bits) / 8);
  const transfer = isPlain ? plainTransfer(verb === "read" ? Action.Load : Action.Store, letter + bits, name) : atomic;
  if (!transfer) return undefined;

  if (pair) return double(transfer, pair === "2" ? 1 : 64);
  if (variant === "src2") return fromLds(transfer);
  if (variant === "addtid") return single(transfer, laneAddress);
  return single(transfer, kind === AtomicKind.ConditionalSwap ? pairAlignedAddress : offsetAddress);
}

export function dataShare({ name }: Opcode): Support {
  return GDS_ONLY[name] ?? handlerOf(name);
}
