import { printParseErrorCode, visit } from "jsonc-parser";
import { InputError } from "../isa/errors.js";

const MAX_JSON_DEPTH = 64;

type Container = unknown[] | Record<string, unknown>;

/** JSON, with comments and trailing commas allowed. A key that an object has twice is an error. */
export function parseJson(text: string): unknown {
  return parsePlain(text) ?? parseInFull(text);
}

/**
 * The engine's parser is many times quicker, but drops a repeated key in silence. That leaves the value a colon short of
 * the text, unless an escape makes up for it.
 */
function parsePlain(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return countColons(value, 1) === colonsIn(text) && !text.includes("\\u003") ? value : undefined;
  } catch {
    return undefined;
  }
}

function colonsIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf(":"); at >= 0; at = text.indexOf(":", at + 1)) count++;
  return count;
}

/** Those that the value has as text, or NaN if it is nested too deeply. */
function countColons(value: unknown, depth: number): number {
  if (typeof value === "string") return colonsIn(value);
  if (typeof value !== "object" || value === null) return 0;
  if (depth > MAX_JSON_DEPTH) return Number.NaN;
  let count = 0;
  for (const member of Object.values(value)) count += countColons(member, depth + 1);
  if (!Array.isArray(value)) for (const key of Object.keys(value)) count += 1 + colonsIn(key);
  return count;
}

function parseInFull(text: string): unknown {
  const open: Container[] = [[]];
  let key = "";
  const fail = (line: number, column: number, cause: string): never => {
    throw new InputError(`line ${line + 1}, column ${column + 1}: ${cause}`);
  };
  const add = (value: unknown): void => {
    const parent = open[open.length - 1];
    if (Array.isArray(parent)) parent.push(value);
    // An assignment would take `__proto__` for the prototype.
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const begin = (container: Container, line: number, column: number): void => {
    if (open.length > MAX_JSON_DEPTH) fail(line, column, `JSON may be nested at most ${MAX_JSON_DEPTH} deep`);
    add(container);
    open.push(container);
  };
  const end = (): void => void open.pop();
  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line, column) => begin({}, line, column),
      onArrayBegin: (_offset, _length, line, column) => begin([], line, column),
      onObjectEnd: end,
      onArrayEnd: end,
      onLiteralValue: add,
      onObjectProperty: (name, _offset, _length, line, column) => {
        if (Object.hasOwn(open[open.length - 1], name)) fail(line, column, `the key "${name}" is given twice`);
        key = name;
      },
      onError: (error, offset, _length, line, column) => {
        const cause = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&");
        const ending = offset >= text.length ? " where the file ends" : "";
        fail(line, column, `not valid JSON: ${cause.toLowerCase()}${ending}`);
      },
    },
    { allowTrailingComma: true },
  );
  return (open[0] as unknown[])[0];
}
