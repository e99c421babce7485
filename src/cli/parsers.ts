/** Parsers for the values of options. */

import { InvalidArgumentError } from "commander";
import type { Size3 } from "../guest/shader.js";

export function wholeNumber(least: number, most: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (text.trim() !== "" && Number.isInteger(value) && value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number, ${range}.`);
  };
}

export function oneOf(choices: readonly number[]): (text: string) => number {
  return (text) => {
    if (choices.includes(Number(text))) return Number(text);
    throw new InvalidArgumentError(`Allowed choices are ${choices.join(", ")}.`);
  };
}

/** An option that takes a list may also be repeated. */
export function commaList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

export function size3(text: string): Size3 {
  const [x, y = 1, z = 1, ...rest] = text.split(",").map(wholeNumber(1, 1024));
  if (rest.length > 0) throw new InvalidArgumentError("It must have at most three numbers.");
  return [x, y, z];
}

/** For an option such as `--register NAME=VALUE`, which may be repeated. */
export function assignment<Value>(
  name: RegExp,
  parse: (text: string) => Value,
): (text: string, earlier?: Record<string, Value>) => Record<string, Value> {
  return (text, earlier) => {
    const [key, value, ...rest] = text.split("=");
    if (!name.test(key) || value === undefined || rest.length > 0)
      throw new InvalidArgumentError("It must be a name or a slot, = and a value.");
    return { ...earlier, [key.toUpperCase()]: parse(value) };
  };
}
