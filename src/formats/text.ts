import { InputError } from "../isa/errors.js";

export const MAX_TEXT_BYTES = 256 << 20;

function encodingOf(bytes: Uint8Array): string {
  const mark = (bytes[0] << 8) | bytes[1];
  return mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
}

/** The start of a file, if it is text. Machine code soon has a control character, or bytes that are no UTF-8. */
export function startOfText(bytes: Uint8Array): string | undefined {
  const start = new TextDecoder(encodingOf(bytes)).decode(bytes.subarray(0, 1 << 16));
  if (/[^\t\n\f\r -\uffff]/.test(start)) return undefined;
  return 4 * start.replace(/[\0-~]+/g, "").length > 3 * start.length || start[0] === "\ufffd" ? undefined : start;
}

/** Text as editors save it: UTF-8, or UTF-16 with a byte order mark, and with any kind of line end. */
export function decodeText(bytes: Uint8Array): string {
  if (bytes.length > MAX_TEXT_BYTES) throw new InputError(`the text is over the limit of ${MAX_TEXT_BYTES >> 20} MiB`);
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  if (text.includes("\0")) {
    throw new InputError(
      "this is a binary file, where text in UTF-8, or in UTF-16 with a byte order mark, is expected",
    );
  }
  return text.replace(/\r\n?/g, "\n");
}
