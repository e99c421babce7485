import { codeFromBytes, wordsFromBytes } from "../isa/code.js";
import type { Architecture } from "../isa/processor.js";
import type { Remark } from "./explain.js";
import type { Source } from "./program/source.js";
import { type Rewrite, type Settings, shrinkSource } from "./shrink.js";

export interface Shrunk<Output> {
  /** Of the input's kind. */
  readonly output: Output;
  /** The size of raw code, of what text assembles to, or of a code object's instructions without their padding. */
  readonly bytesBefore: number;
  readonly bytesAfter: number;
  /** What the caller should know, such as why nothing could be changed. */
  readonly warnings: readonly string[];
  /** With `explain`: each rewrite, and each long instruction that stayed. */
  readonly explanation: readonly Remark[];
}

/** `s_mov_b32 vcc_hi, N`, by which a console's loader finds a shader's footer. */
const FOOTER_MARKER = 0xbeeb_03ff | 0;

/** Code that starts at its first byte, and has no symbols. */
export function rawSource(bytes: Uint8Array, arch: Architecture): Source {
  const isMarked = wordsFromBytes(bytes.subarray(0, 4))[0] === FOOTER_MARKER;
  return {
    arch,
    bytes,
    sections: [{ start: 0, end: bytes.length }],
    entries: [{ pc: 0 }],
    frozen: new Map(isMarked ? [[0, "it tells where the shader's footer is"]] : []),
  };
}

/** With `hasFooter`, what follows the code stays where it is, so the footer's own fields stay true. */
export function shrinkRawCode(
  bytes: Uint8Array,
  arch: Architecture,
  settings: Settings,
  hasFooter = false,
): Shrunk<Uint8Array> {
  const { byteLength } = codeFromBytes(bytes).words;
  const source = { ...rawSource(bytes, arch), pinsTail: hasFooter };
  const closedUp = ({ bytes: all, layout }: Rewrite): Uint8Array => all.slice(0, layout.moved(byteLength));
  const { output = new Uint8Array(bytes), warnings, remarks } = shrinkSource(source, settings, closedUp);
  return { output, bytesBefore: byteLength, bytesAfter: output.length, warnings, explanation: remarks };
}
