/** The `OrbShdr` footer that follows a PS4 shader's code. */

import { InputError } from "../../isa/errors.js";
import { ByteReader, startsWith } from "../byteReader.js";
import type { Dump } from "../contents.js";
import type { Facts } from "./facts.js";

const MAGIC = "OrbShdr";
const FOOTER_BYTES = 28;
/** `s_mov_b32 vcc_hi, N`, with which such code starts. The footer then lies at byte 8 × (N + 1). */
const MARKER = 0xbeeb_03ff;

/** By the footer's type. */
const STAGES: readonly (Dump["stage"] | undefined)[] = ["pixel", "vertex", "export", "local", "compute", "geometry"];

export function hasOrbisMarker(code: Uint8Array): boolean {
  return code.length >= 8 && new ByteReader(code, "the code").u32(0) === MARKER;
}

function findFooter({ bytes }: ByteReader, marked: number): number {
  if (startsWith(bytes.subarray(marked), MAGIC)) return marked;
  const first = MAGIC.charCodeAt(0);
  for (let at = bytes.indexOf(first); at >= 0; at = bytes.indexOf(first, at + 1)) {
    if (at % 4 === 0 && startsWith(bytes.subarray(at), MAGIC)) return at;
  }
  return -1;
}

/** The code keeps what lies between its end and the footer, since constant data may be there. */
export function splitOrbisFooter(bytes: Uint8Array): { code: Uint8Array; facts: Facts } | undefined {
  const file = new ByteReader(bytes, "the file");
  const at = findFooter(file, hasOrbisMarker(bytes) ? 8 * (file.u32(4) + 1) : 0);
  if (at < 0) return undefined;
  const info = file.part(at, FOOTER_BYTES, "the OrbShdr footer").u32(8);
  const length = info >>> 8;
  if (length > at) {
    throw new InputError(`damaged: the OrbShdr footer at byte ${at} says that the code before it has ${length} bytes`);
  }
  return { code: bytes.subarray(0, at), facts: { arch: "gfx700", stage: STAGES[(info >> 2) & 15] } };
}
