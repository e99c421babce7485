/** The debugging commands' options. This file is loaded at start-up, so it imports no command. */

import { type Command, InvalidArgumentError } from "commander";
import { commaList, wholeNumber } from "../parsers.js";
import type { RunOptions } from "../tasks.js";

export interface DiffOptions extends RunOptions {
  readonly disable?: readonly string[];
}

export function withDisableOption(command: Command): Command {
  return command.option("--disable <pass>", "leave an optional pass out (a,b,...)", commaList);
}

/** A parser for `least` to `most` whole numbers. Those that are left out are zero. */
function coordinates(least: number, most: number): (text: string) => number[] {
  return (text) => {
    const numbers = text.split(",").map(wholeNumber(0));
    if (numbers.length < least || numbers.length > most) {
      throw new InvalidArgumentError(`It must have ${least < most ? "at most " : ""}${most} numbers.`);
    }
    return Array.from({ length: most }, (_, axis) => numbers[axis] ?? 0);
  };
}

export function withThreadOptions(command: Command): Command {
  const compute = ["workgroup", "waveIndex", "lane"];
  const vertex = ["vertex", "instance"];
  const add = (flags: string, description: string, parse: (text: string) => unknown, others: string[]): Command =>
    command.addOption(command.createOption(flags, description).argParser(parse).conflicts(others));
  add("--workgroup <x,y,z>", "the workgroup (default: 0)", coordinates(1, 3), vertex);
  add("--wave-index <n>", "the wave of that workgroup (default: 0)", wholeNumber(0), vertex);
  add("--lane <n>", "the lane of that wave (default: 0)", wholeNumber(0, 63), vertex);
  add("--vertex <n>", "in a draw: the vertex's index", wholeNumber(0), []);
  add("--instance <n>", "in a draw: the vertex's instance (default: 0)", wholeNumber(0), []);
  return add("--pixel <x,y>", "in a draw: the pixel (default: the first)", coordinates(2, 2), [...compute, ...vertex]);
}
