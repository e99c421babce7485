import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { InputError } from "../isa/errors.js";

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
