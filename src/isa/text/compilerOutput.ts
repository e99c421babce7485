/** What `clang -S` and `llc` print around the code: descriptors, metadata, debug sections and register counts. */

import { ExpressionScanner, type Scope } from "./expression.js";
import { SyntaxFault } from "./scanner.js";

const SECTION = /^\.(?:section\s+"?([^\s,"]+)|(text|rodata|data|bss)\b)/;
const KEPT_SECTION = /^\.?(?:text|rodata|data|bss)\b/;
const EXECUTABLE = /,\s*(?:"\w*x\w*"|#execinstr)/;
const BLOCK_START = /^\.(amdhsa_kernel|amdgpu_metadata|amdgpu_pal_metadata)\b/;
/** Such as `.set blur.num_vgpr, max(3, f.num_vgpr)`. */
const RESOURCE_COUNT =
  /^\.set\s+\S+\.(?:num_[av]gpr|num_named_barrier|numbered_sgpr|private_seg_size|uses_\w+|has_\w+|max_num_\w+),/;
const NO_CODE = /^\.(?:cfi_\w+|loc|addrsig(?:_sym)?|amd_amdgpu_isa)\b/;

/** Blanks the lines that are neither code nor its data. The sections that remain lie in the order of the text. */
export function blankCompilerOutput(lines: readonly string[]): string[] {
  let blockEnd: string | undefined;
  let isKept = true;
  return lines.map((line) => {
    const statement = line.trim();
    if (blockEnd !== undefined) {
      if (statement === blockEnd) blockEnd = undefined;
      return "";
    }
    if (statement[0] !== ".") return isKept ? line : "";
    const block = BLOCK_START.exec(statement);
    if (block) blockEnd = `.end_${block[1]}`;
    const section = SECTION.exec(statement);
    if (section) isKept = KEPT_SECTION.test(section[1] ?? section[2]) || EXECUTABLE.test(statement);
    return !isKept || block || section || RESOURCE_COUNT.test(statement) || NO_CODE.test(statement) ? "" : line;
  });
}

/** The processor that `.amdgcn_target` names. */
export function statedTarget(text: string): string | undefined {
  return /^[ \t]*\.amdgcn_target\s+"amdgcn-[\w-]*?-(gfx[\w-]+)/im.exec(text)?.[1].toLowerCase();
}

/** The names that `.type` calls functions. */
export function statedFunctions(text: string): string[] {
  return Array.from(text.matchAll(/^[ \t]*\.type[ \t]+([\w.$]+),[ \t]*@function/gm), ([, name]) => name);
}

/** The names that other code may refer to. */
export function exportedNames(text: string): string[] {
  const lists = Array.from(text.matchAll(/^[ \t]*\.(?:globa?l|weak)[ \t]+([\w.$, \t]+)/gim), ([, names]) => names);
  return lists.flatMap((names) => names.split(/[, \t]+/));
}

function evaluated(expression: string, lookUp: Scope["lookUp"]): number {
  const scanner = new ExpressionScanner(expression, { pc: 0, final: true, lookUp });
  try {
    const { number } = scanner.expression();
    return scanner.atEnd ? Number(number) : Number.NaN;
  } catch (fault) {
    if (fault instanceof SyntaxFault) return Number.NaN;
    throw fault;
  }
}

/** By their names, less `.amdhsa_`. One that can't be worked out is NaN. */
export type KernelSettings = ReadonlyMap<string, number>;

/** Each `.amdhsa_kernel` block by its name. `lookUp` gives the text's symbols. */
export function statedKernels(text: string, lookUp: Scope["lookUp"] = () => undefined): Map<string, KernelSettings> {
  const kernels = new Map<string, KernelSettings>();
  let settings: Map<string, number> | undefined;
  for (const [, key, rest] of text.matchAll(/^[ \t]*\.amdhsa_(\w+)[ \t]+(.+)/gm)) {
    const value = rest.replace(/(?:;|\/[/*]).*/, "").trim();
    if (key === "kernel") {
      settings = new Map();
      kernels.set(value, settings);
    } else {
      settings?.set(key, evaluated(value, lookUp));
    }
  }
  return kernels;
}
