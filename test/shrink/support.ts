import { expect } from "vitest";
import { architectureNamed } from "../../src/guest/architecture.js";
import type { Settings } from "../../src/shrink/shrink.js";
import { shrinkText } from "../../src/shrink/text.js";

export const GCN = architectureNamed("gfx700", 64);
export const RDNA1 = architectureNamed("gfx1013", 32);
export const RDNA2 = architectureNamed("gfx1030", 32);
export const WAVE64 = architectureNamed("gfx1030", 64);

/** Reads v0 and ends, so that all else is dead. Without an end, everything is live after the last line. */
export const END = "ds_write_b32 v9, v0 | s_endpgm";

export function linesOf(text: string) {
  return text.replaceAll(" | ", "\n");
}

/** Statements stand between bars. Shrinking the result again must change nothing. */
export function shrunk(text: string, arch = RDNA2, settings: Settings = {}) {
  const { output } = shrinkText(linesOf(text), arch, settings);
  expect(shrinkText(output, arch, settings).output).toBe(output);
  return output.replaceAll("\n", " | ");
}
