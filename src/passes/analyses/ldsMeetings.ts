import { threadCount } from "../../guest/computeRegisters.js";
import type { ComputeShader } from "../../guest/shader.js";
import type { Fn } from "../../ir/fn.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";
import { intTable } from "../../ir/sideTables.js";
import { type Audience, Rehearsal } from "./rehearsal.js";

/** Who has touched a byte. A lane stands as its number plus one. */
const enum Lanes {
  None = 0,
  Several = 0x7f,
}

const WRITES = 0x80;

/** A wave's accesses between two places at which the threads meet or could meet. */
interface Stretch {
  readonly start: Value;
  /** Two words each: the address, and then the bytes, above a byte of `WRITES` and the lane plus one. */
  readonly accesses: number[];
}

/** Which lanes have read and written each byte of LDS since the last barrier. */
class Ledger {
  /** The readers in the low byte, then the writers, and above them the `era` in which that holds. */
  private readonly entries: Int32Array;
  private era = 1;

  constructor(ldsBytes: number) {
    this.entries = intTable(ldsBytes);
  }

  clear(): void {
    this.era++;
  }

  /** Whether one of the accesses meets another lane's, where either writes. Each is entered first if `enters`. */
  clashesWith(accesses: readonly number[], enters: boolean): boolean {
    const { entries, era } = this;
    for (let at = 0; at < accesses.length; at += 2) {
      const lane = accesses[at + 1] & Lanes.Several;
      const writes = (accesses[at + 1] & WRITES) !== 0;
      for (let offset = 0; offset < accesses[at + 1] >> 8; offset++) {
        const byte = (accesses[at] + offset) >>> 0;
        if (byte >= entries.length) continue;
        const entry = entries[byte] >> 14 === era ? entries[byte] : 0;
        let readers = entry & Lanes.Several;
        let writer = (entry >> 7) & Lanes.Several;
        if (isOther(writer, lane) || (writes && isOther(readers, lane))) return true;
        if (writes) writer = lane;
        else readers = isOther(readers, lane) ? Lanes.Several : lane;
        if (enters) entries[byte] = (era << 14) | (writer << 7) | readers;
      }
    }
    return false;
  }
}

function isOther(lanes: number, lane: number): boolean {
  return lanes !== Lanes.None && lanes !== lane;
}

/** Sorts the accesses of a wave's threads into stretches, which all threads pass in the same order. */
class WaveRecord implements Audience {
  stretches: Stretch[] = [];
  private lane = 0;
  private current = 0;

  begin(lane: number): void {
    if (lane === 0) this.stretches = [{ start: NO_VALUE, accesses: [] }];
    this.lane = lane;
    this.current = 0;
  }

  reach(start: Value): void {
    this.stretches[++this.current] ??= { start, accesses: [] };
  }

  access(address: number, bytes: number, writes: boolean): void {
    const { accesses } = this.stretches[this.current];
    accesses.push(address);
    accesses.push((bytes << 8) | (writes ? WRITES : 0) | (this.lane + 1));
  }
}

/**
 * Finds where lanes of a wave really pass data through LDS, by working out every thread's addresses. In a reduction or a
 * sort, lanes read and write inside an `if`, but no two of them at the same place.
 *
 * Gives the values that need a barrier before them, or undefined if an address is unknown or no barrier would do.
 */
export function findLdsMeetings(
  fn: Fn,
  live: Uint8Array,
  split: Uint8Array,
  shader: ComputeShader,
): Value[] | undefined {
  const record = new WaveRecord();
  const rehearsal = new Rehearsal(fn, live, split, shader.workgroupSize, record);
  const threads = threadCount(shader.workgroupSize);
  const meetings: Value[] = [];
  let ledger: Ledger | undefined;
  for (let first = 0; first < threads; first += fn.wave) {
    for (let lane = 0; lane < fn.wave && first + lane < threads; lane++) {
      record.begin(lane);
      if (!rehearsal.run(first + lane)) return undefined;
    }
    ledger ??= new Ledger(shader.ldsBytes);
    for (const { start, accesses } of record.stretches) {
      const isOrdered = start === NO_VALUE || fn.op(start) === Op.Barrier || meetings.includes(start);
      const needsBarrier = !isOrdered && ledger.clashesWith(accesses, false);
      if (needsBarrier) meetings.push(start);
      if (isOrdered || needsBarrier) ledger.clear();
      if (ledger.clashesWith(accesses, true)) return undefined;
    }
  }
  return meetings;
}
