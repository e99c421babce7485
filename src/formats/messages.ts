/** The pieces that error messages are made of. */

import { InputError } from "../isa/errors.js";

/** Runs `action`, and puts `place` before each line of an input error that it throws. */
export function within<T>(place: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof InputError) error.message = withPlace(place, error.message);
    throw error;
  }
}

/** A line that starts with `place:line:column` is left as it is. */
export function withPlace(place: string, message: string): string {
  return message
    .split("\n")
    .map((line) => (line.startsWith(`${place}:`) && /\d/.test(line[place.length + 1]) ? line : `${place}: ${line}`))
    .join("\n");
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let row = 1; row <= from.length; row++) {
    const current = [row];
    for (let column = 1; column <= to.length; column++) {
      const change = from[row - 1] === to[column - 1] ? 0 : 1;
      current.push(Math.min(above[column] + 1, current[column - 1] + 1, above[column - 1] + change));
    }
    above = current;
  }
  return above[to.length];
}

/** Names the choice that `wrong` is probably a misspelling of, or else all of them. */
export function suggest(wrong: string, choices: readonly string[]): string {
  const distances = choices.map((choice) => editDistance(wrong.slice(0, 100).toLowerCase(), choice.toLowerCase()));
  const least = Math.min(...distances);
  if (least <= Math.min(2, wrong.length / 2)) return `did you mean "${choices[distances.indexOf(least)]}"?`;
  return choices.length === 0 ? "there are none" : `the choices are ${choices.join(", ")}`;
}
