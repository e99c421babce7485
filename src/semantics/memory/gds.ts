/** What the `gds` bit changes, and the instructions that only the global data share has. */
import { highWord } from "../../guest/addresses.js";
import { threadCount } from "../../guest/computeRegisters.js";
import { GDS_ADDRESS, GDS_BYTES } from "../../guest/gds.js";
import { AtomicKind, atomicAccess, Space } from "../../ir/access.js";
import type { Value } from "../../ir/operations.js";
import { Operand } from "../../isa/operand.js";
import { isGcn } from "../../isa/processor.js";
import { halfOf, masked, plus, shiftedLeft } from "../bits.js";
import type { Handler, Machine } from "../machine.js";
import type { Table } from "../meaning.js";
import type { Refusal } from "../refusal.js";
import { readVgpr, writeVgpr } from "../registers.js";
import { fits } from "./bufferAddress.js";

/** Where an access to LDS or GDS goes, and the lanes of EXEC that may make it. */
export interface SharePlace {
  readonly space: Space;
  readonly enabled: Value;
  readonly address: Value;
}

/** `offset` counts from the base in M0's high half. */
export function placeFromGdsBase(m: Machine, offset: Value, bytes: number, lanes: Value): SharePlace {
  const { b } = m;
  m.useGds?.(false);
  const start = b.add(halfOf(b, m.readScalar(Operand.M0), true), offset);
  const enabled = b.both(lanes, fits(b, start, bytes, b.constant(GDS_BYTES)));
  return { space: Space.Global, enabled, address: b.pack(start, b.constant(highWord(GDS_ADDRESS))) };
}

/** M0's low half is the size of the part that the access must lie in. */
export function placeInGds(m: Machine, offset: Value, bytes: number): SharePlace {
  const { b } = m;
  const size = halfOf(b, m.readScalar(Operand.M0), false);
  return placeFromGdsBase(m, offset, bytes, b.both(m.exec(), fits(b, offset, bytes, size)));
}

export function firstActiveLane(m: Machine): Value {
  return m.b.both(m.exec(), m.b.eq(m.laneId(), m.readFirstLane(m.laneId())));
}

export const UNORDERED: string = "ds_ordered_count serves the waves of one workgroup, or of a draw, as they arrive";

const ORDERED_OPERATIONS: readonly AtomicKind[] = [AtomicKind.Add, AtomicKind.Swap];

/**
 * The offset has the counter's place in bits 7:2, the operation in 13:12 and, on RDNA, how many more counters follow in
 * 15:14. One counter takes the first active lane's data; of several, lane n has the nth.
 */
const orderedCount: Handler = (m, i) => {
  const { b } = m;
  const kind = ORDERED_OPERATIONS.at((i.offset >> 12) & 3);
  if (kind === undefined) return m.unsupported("of the ordered operations, only add and swap have a known meaning");
  const { shader } = m;
  m.useGds?.(shader.stage === "compute");
  if (shader.stage !== "compute" || threadCount(shader.workgroupSize) > shader.wave) m.approximate(UNORDERED);
  const counters = isGcn(shader) ? 1 : (i.offset >> 14) + 1;
  const data = readVgpr(m, i.address);
  const offset = plus(b, counters === 1 ? b.constant(0) : shiftedLeft(b, m.laneId(), 2), i.offset & 0xfc);
  const lanes = counters === 1 ? firstActiveLane(m) : b.both(m.exec(), b.ltU(m.laneId(), b.constant(counters)));
  const old = updateCounter(m, kind, placeFromGdsBase(m, offset, 4, lanes), data);
  writeVgpr(m, i.dst, counters === 1 ? m.readFirstLane(old) : old, m.exec());
};

/** The two low bits of a counter's address are ignored. */
export function updateCounter(m: Machine, kind: AtomicKind, place: SharePlace, data: Value): Value {
  const { b } = m;
  const { space, enabled, address } = place;
  const aligned = space === Space.Lds ? masked(b, address, ~3) : b.pack(masked(b, b.low(address), ~3), b.high(address));
  return m.atomic(atomicAccess(space, 4, kind), enabled, aligned, data, data);
}

const WAITS: Refusal = {
  cause: "it sleeps until a wave of another workgroup wakes it, and only the hardware's scheduler keeps both running",
};

/** These only wake or count waiting waves, and no wave can wait. */
const signal: Handler = (m) => m.fence();

export const GDS_ONLY: Table<Handler | Refusal> = {
  ds_ordered_count: orderedCount,
  ds_gws_init: signal,
  ds_gws_sema_v: signal,
  ds_gws_sema_br: signal,
  ds_gws_sema_release_all: signal,
  ds_gws_sema_p: WAITS,
  ds_gws_barrier: WAITS,
};
