import { open, textFile } from "./state.js";

type TextFiles = readonly { readonly name: string; readonly text: string }[];

/** The build puts the jobs of `examples/` here, each before its code. */
declare const EXAMPLES: readonly TextFiles[];

const BLANK = `; Type assembly in LLVM's syntax, or paste a listing or hex words.
; s[0:1] points to memory, and v0 is the thread's id.

  v_lshlrev_b32 v1, 2, v0
  v_mul_u32_u24 v2, v0, v0
  global_store_dword v1, v2, s[0:1]
  s_endpgm
`;

export const examples: ReadonlyMap<string, TextFiles> = new Map([
  ...EXAMPLES.map((files) => [files[0].name.replace(".job.json", ""), files] as const),
  ["new shader", [{ name: "shader.s", text: BLANK }]],
]);

export function openExample(name: string): void {
  open(examples.get(name)?.map(textFile) ?? []);
}

/** The example that starts with this file, or the empty string. */
export function exampleNamed(file: string): string {
  return [...examples].find(([, [first]]) => first.name === file)?.[0] ?? "";
}
