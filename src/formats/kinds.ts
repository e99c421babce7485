/** Tells the kinds of input apart. It imports none of their readers, so that a command can load just the one it needs. */

import { startsWith } from "./byteReader.js";
import { startOfText } from "./text.js";

export const PLAIN_MAGIC = "__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC = "CCOB";

/** `container` is a code object, an offload bundle or a host ELF. `text` is assembly, a listing or hex words. */
export type FileKind = "job" | "container" | "text" | "binary";

export function isElf(bytes: Uint8Array): boolean {
  return startsWith(bytes, "\x7fELF");
}

export function isBundle(bytes: Uint8Array): boolean {
  return startsWith(bytes, PLAIN_MAGIC) || startsWith(bytes, COMPRESSED_MAGIC);
}

export function isContainer(bytes: Uint8Array): boolean {
  return isElf(bytes) || isBundle(bytes);
}

function isJobName(name: string): boolean {
  return /\.jsonc?$/i.test(name);
}

export function isContainerName(name: string): boolean {
  return /\.(hsaco|hipfb|co|so)$/i.test(name);
}

export function kindOfFile(name: string, bytes: Uint8Array): FileKind {
  if (isJobName(name)) return "job";
  if (isContainer(bytes) || isContainerName(name)) return "container";
  const start = startOfText(bytes);
  if (!start) return /\.(s|asm|txt|hex|log)$/i.test(name) ? "text" : "binary";
  return /^\s*\{\s*"/.test(start.replace(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g, "")) ? "job" : "text";
}
