/**
 * Zeroed arrays for analyses. An array with memory of its own costs more to make than a small shader's pass takes to
 * run, so during a compile they are cut from one buffer, which the next compile uses again.
 */

const SHARED_BYTES = 16 << 20;

const buffer = new ArrayBuffer(SHARED_BYTES);
/** Outside a compile there is no room. */
let used = SHARED_BYTES;
let depth = 0;

/** No table that is made during `work` may outlive it. */
export function withSideTables<Result>(work: () => Result): Result {
  if (depth++ === 0) used = 0;
  try {
    return work();
  } finally {
    if (--depth === 0) {
      new Uint8Array(buffer, 0, used).fill(0);
      used = SHARED_BYTES;
    }
  }
}

export function intTable(length: number): Int32Array {
  if (used + 4 * length >= SHARED_BYTES) return new Int32Array(length);
  used += 4 * length;
  return new Int32Array(buffer, used - 4 * length, length);
}

/** Most such tables are short, and then a loop is much quicker than `fill`. */
export function filledTable(length: number, word: number): Int32Array {
  const table = intTable(length);
  for (let index = 0; index < length; index++) table[index] = word;
  return table;
}

export function byteTable(length: number): Uint8Array {
  const padded = (length + 3) & ~3;
  if (used + padded >= SHARED_BYTES) return new Uint8Array(length);
  used += padded;
  return new Uint8Array(buffer, used - padded, length);
}

export function enlarged(table: Int32Array): Int32Array {
  const larger = intTable(4 * table.length);
  larger.set(table);
  return larger;
}
