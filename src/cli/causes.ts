/** Groups a batch's failures by what went wrong, whatever the file, the place and the numbers. */

import type { Outcome } from "./outcome.js";

const MAX_GROUPS = 20;
const AT_INSTRUCTION = /(?:^|: )0x[\da-f]{4,}: (\S+).*?: (.*)/;
/** Files, kernels, key paths and lines, which are all that comes before a colon without a space. */
const PLACES = /^(?:(?:\S+|line \d+(?:, column \d+)?): )+/;
const NUMBER = /\b(?:0x[\da-f]+|\d+)\b(?!-bit| [KMG]iB)/g;

function causeOf(line: string): string {
  const [, mnemonic, cause = line.replace(PLACES, "")] = AT_INSTRUCTION.exec(line) ?? [];
  const general = cause.replace(NUMBER, "N");
  return mnemonic === undefined || mnemonic === ".long" ? general : `${mnemonic}: ${general}`;
}

export class Causes {
  private readonly groups = new Map<string, { count: number; readonly example: string }>();

  /** An input with several causes counts once for each. */
  add({ input, error = "" }: Outcome): void {
    const lines = error.split("\n").map((line) => line.slice(input.length).replace(/^[:\d]*: /, ""));
    for (const cause of new Set(lines.map(causeOf))) {
      const group = this.groups.get(cause) ?? { count: 0, example: input };
      group.count++;
      this.groups.set(cause, group);
    }
  }

  toString(): string {
    const sorted = [...this.groups].sort(([, a], [, b]) => b.count - a.count);
    const lines = sorted
      .slice(0, MAX_GROUPS)
      .map(([cause, { count, example }]) => `${`${count}`.padStart(7)}  ${cause}\n         as in ${example}`);
    if (sorted.length > MAX_GROUPS) lines.push(`         and ${sorted.length - MAX_GROUPS} rarer causes`);
    return ["Failures by cause:", ...lines].join("\n");
  }
}
