/** The layout of a V#, the four words that describe a buffer. The base address is word 0 and `BASE_HIGH`. */
import type { DescriptorField } from "./descriptorField.js";

export const BASE_HIGH: DescriptorField = { word: 1, offset: 0, width: 16 };
export const STRIDE: DescriptorField = { word: 1, offset: 16, width: 14 };
export const SWIZZLE_ENABLE: DescriptorField = { word: 1, offset: 31, width: 1 };
export const RECORDS: DescriptorField = { word: 2, offset: 0, width: 32 };
/** Zero marks a buffer that isn't bound, also for instructions that convert nothing. */
export const FORMAT: DescriptorField = { word: 3, offset: 12, width: 7 };
/** A swizzled buffer interleaves the dwords of `8 << INDEX_STRIDE` records. */
export const INDEX_STRIDE: DescriptorField = { word: 3, offset: 21, width: 2 };
export const ADD_LANE_ID: DescriptorField = { word: 3, offset: 23, width: 1 };
export const RANGE_MODE: DescriptorField = { word: 3, offset: 28, width: 2 };
/** Zero for a buffer. */
export const TYPE: DescriptorField = { word: 3, offset: 30, width: 2 };

/** OOB_SELECT: what an access is checked against. */
export const enum RangeMode {
  IndexAndOffset,
  Index,
  AnyRecords,
  Bytes,
}
