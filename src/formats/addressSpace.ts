import { ADDRESS_LIMIT, alignUp, endOf, hex } from "../guest/addresses.js";
import type { Region } from "../guest/memory.js";
import { InputError } from "../isa/errors.js";

const FIRST_FREE_ADDRESS = 0x10_0000_0000;
/** So much stays unmapped around a placed region, which makes an overrun a stray access. */
const GAP = 0x100_0000;

/** The regions of a job, as they are put in place. Add those with a fixed address first. */
export class AddressSpace {
  readonly regions: Region[] = [];
  private next: number = FIRST_FREE_ADDRESS;

  add(name: string, bytes: Uint8Array, address: number = this.findRoom(bytes.length)): Region {
    const region = { name, address, bytes };
    if (endOf(region) > ADDRESS_LIMIT) throw new InputError(`${describe(region)} passes the end of the address space`);
    const other = this.overlapping(address, endOf(region));
    if (other) throw new InputError(`${describe(region)} overlaps ${describe(other)}`);
    this.regions.push(region);
    return region;
  }

  findRoom(size: number): number {
    for (;;) {
      const address = this.next;
      const other = this.overlapping(address - GAP, address + size + GAP);
      this.next = alignUp(other ? endOf(other) : address + size, GAP) + GAP;
      if (!other) return address;
    }
  }

  private overlapping(start: number, end: number): Region | undefined {
    return this.regions.find((region) => Math.max(start, region.address) < Math.min(end, endOf(region)));
  }
}

function describe(region: Region): string {
  return `"${region.name}" (${hex(region.address)} to ${hex(endOf(region))})`;
}

export function regionNamed(regions: readonly Region[], name: string): Region {
  const region = regions.find((candidate) => candidate.name === name);
  if (region) return region;
  const names = regions.map((candidate) => candidate.name).join(", ");
  throw new InputError(`there is no region "${name}"; the job has ${names || "none"}`);
}
