/** What surrounds a dump's code and says something about it: a header, a footer, directives or the file's name. */

import type { Size3 } from "../../guest/shader.js";
import type { WaveSize } from "../../isa/processor.js";
import type { Dump } from "../contents.js";

export interface Facts {
  readonly arch?: string;
  readonly wave?: WaveSize;
  readonly stage?: Dump["stage"];
  readonly workgroupSize?: Size3;
  readonly registers?: Dump["registers"];
}

export interface NameHints {
  readonly stage?: Dump["stage"];
  readonly arch?: string;
  /** The emulator that names its dumps so. */
  readonly emulator?: string;
}

const STAGES: Readonly<Record<string, Dump["stage"]>> = {
  cs: "compute",
  vs: "vertex",
  ps: "pixel",
  fs: "pixel",
  gs: "geometry",
  hs: "hull",
  es: "export",
  ls: "local",
};

const NAMINGS: readonly (Omit<NameHints, "stage"> & { readonly pattern: RegExp })[] = [
  { pattern: /^([cvpfghel]s)_0x[\da-f]{8,16}[_.]/, arch: "gfx700", emulator: "shadPS4" },
  { pattern: /^\d+_new_shader_([a-z]+)_[\da-f]{8,16}\./, arch: "gfx1013", emulator: "KytyPS5" },
  { pattern: /\.([cvpf]s)\.[^.]+$/ },
];

export function hintsOfName(path: string): NameHints {
  const name = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1).toLowerCase();
  for (const { pattern, ...hints } of NAMINGS) {
    const stage = pattern.exec(name)?.[1];
    if (stage) return { ...hints, stage: Object.hasOwn(STAGES, stage) ? STAGES[stage] : undefined };
  }
  return {};
}
