/** The high words of flat addresses that mean LDS and scratch, as on the PS5. */
export const SHARED_APERTURE: number = 0x8000_0000 | 0;
export const PRIVATE_APERTURE: number = 0x7000_0000;

/** The high word of the address at which a kernel is told that its wave's scratch lies. */
export const SCRATCH_BASE_HIGH: number = 0x7ffe;

/**
 * The V# through which a kernel reaches its scratch with `buffer_*` instructions.
 *
 * Scratch is a space of its own for each lane and lies nowhere in guest memory. So every wave gets this V# and a wave
 * offset of zero, and word 1 (swizzled, with a base that no region may have) marks an access as scratch.
 */
export const SCRATCH_DESCRIPTOR: readonly [number, number, number, number] = [
  0,
  (1 << 31) | SCRATCH_BASE_HIGH,
  -1,
  0x31c1_6000,
];
