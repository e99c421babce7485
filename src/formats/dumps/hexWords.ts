/** Machine code written as hex words or bytes, as it is pasted from a log, a debugger or a C array. */

import { InputError } from "../../isa/errors.js";
import { listedWords } from "../../isa/text/listings.js";

const COMMENT = /\/\*[\s\S]*?(?:\*\/|$)|(?:\/\/|[;#]).*/g;
/** Such as `const uint32_t code[] =`. */
const DECLARATION = /^[^={}]*=\s*(?=\{)/;
const INSTRUCTION = /^[ \t]*(?:[\w.$]+:[ \t]*)?[sv]_\w+/im;
const LOGGED = /\braw\s*=\s*\[([^[\]]*)\]/gi;
const ADDRESS = /^[ \t]*(?:0x)?[\da-f]{2,16}:/gim;
const SEPARATORS = /[\s,[\]{}]+/;
const WORD = /^(?:0x[\da-f]{1,8}u?|[\da-f]{8})$/i;
const BYTE = /^(?:0x[\da-f]{1,2}|[\da-f]{2})$/i;

function tokensOf(numbers: string): string[] {
  return numbers.split(SEPARATORS).filter(Boolean);
}

function startsWithNumber([first = ""]: readonly string[]): boolean {
  return WORD.test(first) || BYTE.test(first);
}

/** Of a log that has `raw=[...]`, only those parts count. In a comment on code, such a part is just a comment. */
function numbersIn(text: string): string[] {
  const plain = text.replace(COMMENT, "");
  const own = tokensOf(plain.replace(DECLARATION, "").replace(ADDRESS, ""));
  const logged = Array.from(text.matchAll(LOGGED), (match) => match[1]);
  if (logged.length === 0) return own;
  const isCode = plain.search(LOGGED) < 0 && (startsWithNumber(own) || INSTRUCTION.test(plain));
  return isCode ? own : tokensOf(logged.join(" "));
}

/** Undefined for text that doesn't start with such a number. */
export function parseHexWords(text: string): Uint8Array | undefined {
  if (listedWords(text)) return undefined;
  const tokens = numbersIn(text);
  if (!startsWithNumber(tokens)) return undefined;
  const values = tokens.map((token) => Number.parseInt(token, 16));
  if (tokens.every((token) => BYTE.test(token))) return Uint8Array.from(values);
  const isBytes = !WORD.test(tokens[0]);
  const wrong = tokens.find((token) => !(isBytes ? BYTE : WORD).test(token));
  if (wrong === undefined) return new Uint8Array(Uint32Array.from(values).buffer);
  const line = text.split("\n").findIndex((candidate) => candidate.split(SEPARATORS).includes(wrong));
  const expected = isBytes ? "a hex byte, such as bf" : "a hex word, such as bf810000 or 0xbf810000";
  throw new InputError(`${line < 0 ? "" : `line ${line + 1}: `}expected ${expected}, found "${wrong.slice(0, 40)}"`);
}
