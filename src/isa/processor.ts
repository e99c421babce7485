/** Processors of one family share their instruction tables and their encodings. */
export type Family = "gfx7" | "gfx10.1" | "gfx10.3";

export type WaveSize = 32 | 64;

export interface Processor {
  /** LLVM's name, such as `gfx1013`. */
  readonly name: string;
  readonly family: Family;
}

/** All that decides what a word of machine code means. */
export interface Architecture {
  readonly processor: Processor;
  readonly wave: WaveSize;
}
