import { listingOf } from "../../debug/listing.js";
import { codeOfText } from "../../formats/dumps/textCode.js";
import { kindOfFile } from "../../formats/kinds.js";
import type { Shader } from "../../guest/shader.js";
import { type Guest, type NamedFile, NO_PC } from "../protocol.js";

function sourceOf({ name, bytes }: NamedFile, { processor, wave }: Shader): Guest["source"] {
  if (kindOfFile(name, bytes) !== "text") return undefined;
  const { assembled } = codeOfText(name, bytes, { arch: processor.name, wave });
  if (assembled === undefined) return undefined;
  const { statements, pc: end } = assembled.assembly;
  const pcs = new Int32Array((statements.at(-1)?.line ?? 0) + 1).fill(NO_PC);
  for (const [n, { line, pc }] of statements.entries()) {
    if (pcs[line] === NO_PC && (statements[n + 1]?.pc ?? end) > pc) pcs[line] = pc;
  }
  return { file: name, pcs };
}

/** `file` holds the shader's code. */
export function guestOf(shader: Shader, file: NamedFile): Guest {
  const listed = listingOf(shader);
  const listing = { text: listed.map(({ text }) => text).join("\n"), pcs: Int32Array.from(listed, ({ pc }) => pc) };
  const { processor, wave, stage } = shader;
  return { arch: processor.name, wave, stage, instructions: listed.length, listing, source: sourceOf(file, shader) };
}
