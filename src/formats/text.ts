import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { InputError } from "../isa/errors.js";

/** Text as editors save it: UTF-8, or UTF-16 with a byte order mark, and with any kind of line end. */
export function decodeText(bytes: Uint8Array): string {
  const mark = (bytes[0] << 8) | bytes[1];
  const text = new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8").decode(bytes);
  if (text.includes("\0")) throw new InputError("this is a binary file, where text in UTF-8 or UTF-16 is expected");
  return text.replace(/\r\n?/g, "\n");
}

/** JSON, with comments and trailing commas allowed. */
export function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors.length === 0) return value;
  const [{ offset, error }] = errors;
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const place = `line ${lines.length}, column ${lines[lines.length - 1].length + 1}`;
  const cause = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&");
  const ending = offset >= text.length ? " where the file ends" : "";
  throw new InputError(`${place}: not valid JSON: ${cause.toLowerCase()}${ending}`);
}
