/** What `clang -S` and `llc` print around the code: descriptors, metadata, debug sections and register counts. */

const SECTION = /^\.(?:section\s+"?([^\s,"]+)|(text|rodata|data|bss)\b)/;
const KEPT_SECTION = /^\.?(?:text|rodata|data)\b/;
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
    if (section) isKept = KEPT_SECTION.test(section[1] ?? section[2]);
    return !isKept || block || section || RESOURCE_COUNT.test(statement) || NO_CODE.test(statement) ? "" : line;
  });
}

/** The processor that `.amdgcn_target` names. */
export function statedTarget(text: string): string | undefined {
  return /^[ \t]*\.amdgcn_target\s+"amdgcn-[\w-]*?-(gfx[\w-]+)/im.exec(text)?.[1].toLowerCase();
}

/** Each `.amdhsa_kernel` block by its name, with its settings by theirs, less `.amdhsa_`. */
export function statedKernels(text: string): Map<string, Map<string, number>> {
  const kernels = new Map<string, Map<string, number>>();
  let settings: Map<string, number> | undefined;
  for (const [, key, value] of text.matchAll(/^[ \t]*\.amdhsa_(\w+)[ \t]+([^\s;]+)/gm)) {
    if (key === "kernel") {
      settings = new Map();
      kernels.set(value, settings);
    } else {
      settings?.set(key, Number(value));
    }
  }
  return kernels;
}
