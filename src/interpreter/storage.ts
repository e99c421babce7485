/** The memory that a wave reaches: the guest's regions, its workgroup's LDS, and its lanes' scratch. */
import { alignUp, endOf, hex } from "../guest/addresses.js";
import type { Region } from "../guest/memory.js";
import { borderColorsIn } from "../guest/samplerDescriptor.js";

/** Moves pieces of 1, 2 or 4 bytes, at any alignment. */
export interface Storage {
  read(lane: number, address: number, bytes: number): number;
  write(lane: number, address: number, bytes: number, value: number): void;
}

/** What stops a run. The scheduler adds the instruction's place. */
export class Fault extends Error {}

function readPiece(view: DataView, offset: number, bytes: number): number {
  if (bytes === 4) return view.getInt32(offset, true);
  return bytes === 2 ? view.getUint16(offset, true) : view.getUint8(offset);
}

function writePiece(view: DataView, offset: number, bytes: number, value: number): void {
  if (bytes === 4) view.setInt32(offset, value, true);
  else if (bytes === 2) view.setUint16(offset, value, true);
  else view.setUint8(offset, value);
}

/** LDS or scratch. A piece that is out of range reads as zero and isn't written. */
export class LocalStorage implements Storage {
  private readonly view: DataView;
  private readonly laneStride: number;
  private dirty = false;

  /** With one copy, all lanes share it. */
  constructor(
    private readonly size: number,
    copies: number,
  ) {
    this.view = new DataView(new ArrayBuffer(size * copies));
    this.laneStride = copies === 1 ? 0 : size;
  }

  clear(): void {
    if (this.dirty) new Uint8Array(this.view.buffer).fill(0);
    this.dirty = false;
  }

  read(lane: number, address: number, bytes: number): number {
    return address + bytes <= this.size ? readPiece(this.view, lane * this.laneStride + address, bytes) : 0;
  }

  write(lane: number, address: number, bytes: number, value: number): void {
    this.dirty = true;
    if (address + bytes <= this.size) writePiece(this.view, lane * this.laneStride + address, bytes, value);
  }
}

interface Mapping {
  readonly region: Region;
  readonly start: number;
  readonly end: number;
  readonly view: DataView;
}

function mappingOf(region: Region): Mapping {
  const { buffer, byteOffset, length } = region.bytes;
  return { region, start: region.address, end: endOf(region), view: new DataView(buffer, byteOffset, length) };
}

const NOWHERE: Mapping = mappingOf({ name: "", address: 0, bytes: new Uint8Array() });

export class GuestStorage implements Storage {
  private readonly mappings: readonly Mapping[];
  private recent: Mapping = NOWHERE;

  readonly borderColors: Region | undefined;

  constructor(regions: readonly Region[]) {
    this.borderColors = borderColorsIn(regions);
    this.mappings = regions.map(mappingOf).sort((x, y) => x.start - y.start || x.end - y.end);
  }

  read(lane: number, address: number, bytes: number): number {
    const { start, end, view } = this.mappingFor(address);
    if (address + bytes <= end) return readPiece(view, address - start, bytes);
    let value = 0;
    for (let byte = 0; byte < bytes; byte++) {
      const at = address + byte;
      const mapping = this.mappingFor(at);
      // Compilers widen a load to the aligned dword that holds it, so the rest of that dword reads as zero.
      if (at < mapping.end) value |= mapping.view.getUint8(at - mapping.start) << (8 * byte);
      else if (at >= alignUp(mapping.end, 4)) throw this.stray(lane, "reads", address, bytes);
    }
    return value;
  }

  write(lane: number, address: number, bytes: number, value: number): void {
    const { start, end, view } = this.mappingFor(address);
    if (address + bytes <= end) {
      writePiece(view, address - start, bytes, value);
      return;
    }
    for (let byte = 0; byte < bytes; byte++) {
      const at = address + byte;
      const mapping = this.mappingFor(at);
      if (at >= mapping.end) throw this.stray(lane, "writes", address, bytes);
      mapping.view.setUint8(at - mapping.start, value >> (8 * byte));
    }
  }

  /** The last region that starts at or before the address. */
  private mappingFor(address: number): Mapping {
    if (address < this.recent.start || address >= this.recent.end) this.recent = this.search(address);
    return this.recent;
  }

  private search(address: number): Mapping {
    let low = 0;
    let high = this.mappings.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.mappings[middle].start <= address) low = middle + 1;
      else high = middle;
    }
    return low === 0 ? NOWHERE : this.mappings[low - 1];
  }

  private stray(lane: number, verb: string, address: number, bytes: number): Fault {
    const what = `stray address: lane ${lane} ${verb} ${bytes === 1 ? "1 byte" : `${bytes} bytes`} at ${hex(address)}`;
    const distance = ({ start, end }: Mapping): number => Math.max(start - address, address - end, 0);
    const [nearest] = this.mappings.toSorted((x, y) => distance(x) - distance(y));
    if (!nearest) return new Fault(`${what}, and there is no memory`);
    const { region, start, end } = nearest;
    const side = address < start ? "before the start" : "past the end";
    return new Fault(`${what}, ${side} of the nearest region, "${region.name}" (${hex(start)} to ${hex(end)})`);
  }
}
