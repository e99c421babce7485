import type { Region } from "./memory.js";

/** Guest addresses lie below this, so a number holds them. */
export const ADDRESS_LIMIT: number = 2 ** 48;

export function lowWord(address: number): number {
  return address >>> 0;
}

export function highWord(address: number): number {
  return Math.floor(address / 2 ** 32);
}

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}

export function endOf(region: Region): number {
  return region.address + region.bytes.length;
}

export function hex(value: number | bigint): string {
  return `0x${value.toString(16)}`;
}
