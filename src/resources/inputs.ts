import { endOf } from "../guest/addresses.js";
import type { Region } from "../guest/memory.js";
import type { PlanInputs } from "./plan.js";

export type Launch = Pick<PlanInputs, "userData" | "codeAddress">;

/** Calls `visit` with the part of each region that lies in a range, and with its offset there. */
export function eachPiece(
  regions: readonly Region[],
  start: number,
  bytes: number,
  visit: (piece: Uint8Array, offset: number) => void,
): void {
  for (const region of regions) {
    const from = Math.max(start, region.address);
    const to = Math.min(start + bytes, region.address + region.bytes.length);
    if (from < to) visit(region.bytes.subarray(from - region.address, to - region.address), from - start);
  }
}

/** The inputs of a launch whose memory is a list of regions. */
export function memoryInputs({ userData, codeAddress }: Launch, regions: readonly Region[]): PlanInputs {
  const word = new Uint32Array(1);
  const bytes = new Uint8Array(word.buffer);
  const readPieces = (address: number): number | undefined => {
    let found = 0;
    eachPiece(regions, address, 4, (piece, offset) => {
      bytes.set(piece, offset);
      found += piece.length;
    });
    return found === 4 ? word[0] : undefined;
  };
  // A plan reads a descriptor's words one after another.
  const views = regions.map(({ bytes }) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
  let [view] = views;
  let start = 0;
  let end = 0;
  const read = (address: number): number | undefined => {
    if (address < start || address + 4 > end) {
      const index = regions.findIndex((region) => region.address <= address && address + 4 <= endOf(region));
      if (index < 0) return readPieces(address);
      start = regions[index].address;
      end = endOf(regions[index]);
      view = views[index];
    }
    return view.getUint32(address - start, true);
  };
  return { userData, codeAddress, read };
}
