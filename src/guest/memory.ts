/** A stretch of guest memory. Regions don't overlap, and a run changes their bytes in place. */
export interface Region {
  readonly name: string;
  readonly address: number;
  readonly bytes: Uint8Array;
}
