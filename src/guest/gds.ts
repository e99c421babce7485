/**
 * The global data share. All launches see the same one, so it is guest memory at an address of its own, which a host
 * maps like any other.
 */
import type { Code } from "../isa/code.js";

export const GDS_ADDRESS: number = 0x7ffd_0000_0000;
export const GDS_BYTES: number = 0x1_0000;

/** What a module asks of its host. */
export interface GdsUse {
  readonly address: number;
  readonly bytes: number;
  /** Whether workgroups must run one after another, x fastest, as `ds_ordered_count` needs. */
  readonly inOrder: boolean;
}

/** The prefix of the DS encoding and its `gds` bit, which are the same on all processors. */
const GDS_MASK = 0xfc02_0000 | 0;
const GDS_PATTERN = 0xd802_0000 | 0;

/** Errs towards yes, since it doesn't tell instructions from data. */
export function mayUseGds({ words }: Code): boolean {
  return words.some((word) => (word & GDS_MASK) === GDS_PATTERN);
}
