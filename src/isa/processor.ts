import { InputError } from "./errors.js";

/** Processors of one family share their instruction tables and their encodings. */
export type Family = "gfx7" | "gfx10.1" | "gfx10.3";

/** A group of instructions that only some RDNA processors have. `ps5` is what the console has and LLVM lacks. */
export type Feature = "gfx10.1" | "gfx10.3" | "dot" | "bvh" | "ps5";

export type WaveSize = 32 | 64;

export interface Processor {
  /** LLVM's name, such as `gfx1013`. */
  readonly name: string;
  readonly family: Family;
  readonly features: readonly Feature[];
}

/** All that decides what a word of machine code means. */
export interface Architecture {
  readonly processor: Processor;
  readonly wave: WaveSize;
}

function variants(names: string, family: Family, features: Feature[]): Processor[] {
  return names.split(" ").map((name) => ({ name, family, features }));
}

export const PROCESSORS: readonly Processor[] = [
  ...variants("gfx700 gfx701 gfx702 gfx703 gfx704 gfx705", "gfx7", []),
  ...variants("gfx10-1-generic gfx1010", "gfx10.1", ["gfx10.1"]),
  ...variants("gfx1011 gfx1012", "gfx10.1", ["gfx10.1", "dot"]),
  ...variants("gfx1013", "gfx10.1", ["gfx10.1", "bvh", "ps5"]),
  ...variants("gfx10-3-generic gfx1030 gfx1031 gfx1032 gfx1033", "gfx10.3", ["gfx10.3", "dot", "bvh"]),
  ...variants("gfx1034 gfx1035 gfx1036", "gfx10.3", ["gfx10.3", "dot", "bvh"]),
];

export function processorNamed(name: string): Processor {
  const processor = PROCESSORS.find((candidate) => candidate.name === name);
  if (processor) return processor;
  const known = PROCESSORS.map((candidate) => candidate.name).join(", ");
  throw new InputError(`unknown processor "${name}"; the known ones are ${known}`);
}

export function isGcn(arch: Architecture): boolean {
  return arch.processor.family === "gfx7";
}
