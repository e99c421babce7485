/** All the tables as one. The build replaces this module by one that parses a row only when it is asked for. */

import { dataShareRows } from "./dataShare.js";
import { imageRows } from "./image.js";
import { memoryRows } from "./memory.js";
import { type Row, slotOf } from "./rows.js";
import { scalarRows } from "./scalar.js";
import { vectorRows } from "./vector.js";

const ROWS: readonly Row[] = [...scalarRows(), ...vectorRows(), ...dataShareRows(), ...memoryRows(), ...imageRows()];

/** Each row's slot in each family, which finds the row of a word without reading the others. */
export const SLOTS: Readonly<Record<"rdna" | "gcn", readonly number[]>> = {
  rdna: ROWS.map(({ encoding, rdna }) => slotOf(encoding, rdna)),
  gcn: ROWS.map(({ encoding, gcn, shape }) => slotOf(shape.gcnEncoding ?? encoding, gcn)),
};

export function rowWithId(id: number): Row {
  return ROWS[id];
}
