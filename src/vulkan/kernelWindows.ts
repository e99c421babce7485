/** Continues a kernel's user data as `guest/argumentBlock.ts` describes. */

import {
  ARGUMENT_ADDRESS_WORD,
  type ArgumentBlock,
  FIRST_ARGUMENT_WORD,
  MAX_WINDOW_ALIGNMENT,
  WindowWord,
  windowStart,
} from "../guest/argumentBlock.js";
import type { Region } from "../guest/memory.js";
import type { Dispatch } from "../guest/shader.js";
import { eachPiece } from "../resources/inputs.js";
import type { Span } from "./addressTable.js";

/** A window's words can't say more. What lies further is reached through the address table. */
const MAX_REACH = 2 ** 32 - 1;

/** `userData` holds the launch's own already, and zeros after that. */
export function continueUserData(
  userData: Uint32Array,
  block: ArgumentBlock,
  { codeAddress }: Dispatch,
  regions: readonly Region[],
  spans: readonly Span[],
  deviceAddressOf: (span: Span) => bigint,
): void {
  const pointerAt = (word: number): number => (userData[word + 1] & 0xffff) * 2 ** 32 + userData[word];
  const copy = new Uint8Array(userData.buffer, userData.byteOffset + 4 * FIRST_ARGUMENT_WORD, 4 * block.words);
  eachPiece(regions, pointerAt(ARGUMENT_ADDRESS_WORD), copy.length, (piece, offset) => copy.set(piece, offset));

  for (const [index, pointer] of [...block.pointers.map(pointerAt), codeAddress].entries()) {
    const span = spans.find(({ start, end }) => start <= pointer && pointer < end);
    if (span === undefined) continue;
    const window = userData.subarray(windowStart(block, index));
    const device = deviceAddressOf(span) + BigInt(pointer - span.start);
    window.set([Number(device & 0xffff_ffffn), Number(device >> 32n)], WindowWord.Device);
    const reach = Math.min(span.end - pointer, MAX_REACH);
    for (let alignment = 1; alignment <= MAX_WINDOW_ALIGNMENT && pointer % alignment === 0; alignment *= 2) {
      window[WindowWord.Reach + Math.log2(alignment)] = reach - (reach % alignment);
    }
  }
}
