/** `ds_swizzle_b32`'s offset, which is a pattern of lanes. */
import { bits } from "../binary/fields.js";
import { type Modifier, named, type Reader } from "./syntax.js";

const QUAD = 0x8000;
const ROTATE = 0xc000;
const FFT = 0xe000;
const ALL = 0x1f;

/** A lane reads lane `((id & and) | or) ^ xor`. */
function masks(and: number, or: number, xor: number): number {
  return and | (or << 5) | (xor << 10);
}

/** What each letter of a `BITMASK_PERM` string sets, for the lowest bit. */
const LETTERS: Record<string, number> = { 0: masks(0, 0, 0), 1: masks(0, 1, 0), p: masks(1, 0, 0), i: masks(1, 0, 1) };

function isPowerOfTwo(value: number): boolean {
  return value > 0 && (value & (value - 1)) === 0;
}

function printPattern(offset: number, gcn: boolean): string | undefined {
  if (!gcn && (offset & ~ALL) === FFT) return `FFT,${offset & ALL}`;
  if (!gcn && (offset & ~0x7e0) === ROTATE) return `ROTATE,${bits(offset, 10, 1)},${bits(offset, 5, 5)}`;
  if ((offset & ~0xff) === QUAD) return `QUAD_PERM,${[0, 2, 4, 6].map((low) => bits(offset, low, 2))}`;
  if (offset >= QUAD) return undefined;
  const [and, or, xor] = [0, 5, 10].map((low) => bits(offset, low, 5));
  if (and === ALL && or === 0 && isPowerOfTwo(xor)) return `SWAP,${xor}`;
  if (and === ALL && or === 0 && xor > 0 && isPowerOfTwo(xor + 1)) return `REVERSE,${xor + 1}`;
  const group = 32 - and;
  if (group > 1 && isPowerOfTwo(group) && or < group && xor === 0) return `BROADCAST,${group},${or}`;
  const letters = [4, 3, 2, 1, 0].map((bit) =>
    Object.keys(LETTERS).find((letter) => LETTERS[letter] === ((offset >> bit) & masks(1, 1, 1))),
  );
  return letters.includes(undefined) ? undefined : `BITMASK_PERM,"${letters.join("")}"`;
}

function parsePattern(reader: Reader, gcn: boolean): number {
  const argument = (low: number, high: number, what: string): number => {
    reader.expect(",");
    return reader.integer(low, high, what);
  };
  const groupSize = (low: number, high: number): number => {
    const size = argument(low, high, "the group size");
    return isPowerOfTwo(size) ? size : reader.fail("the group size must be a power of two");
  };
  const modes = ["QUAD_PERM", "BITMASK_PERM", "SWAP", "REVERSE", "BROADCAST", ...(gcn ? [] : ["FFT", "ROTATE"])];
  switch (modes[reader.choose(modes)]) {
    case "QUAD_PERM":
      return [0, 2, 4, 6].reduce((offset, low) => offset | (argument(0, 3, "a lane") << low), QUAD);
    case "BITMASK_PERM": {
      reader.expect(",");
      const text = reader.match(/"[01pi]{5}"/y) || reader.expected('five of the letters 0, 1, p and i, as in "01pip"');
      return [...text.slice(1, -1)].reduce((offset, letter) => (offset << 1) | LETTERS[letter], 0);
    }
    case "SWAP":
      return masks(ALL, 0, groupSize(1, 16));
    case "REVERSE":
      return masks(ALL, 0, groupSize(2, 32) - 1);
    case "BROADCAST": {
      const group = groupSize(2, 32);
      return masks(32 - group, argument(0, group - 1, "the lane"), 0);
    }
    case "FFT":
      return FFT | argument(0, ALL, "the mask");
    default:
      return ROTATE | (argument(0, 1, "the direction") << 10) | (argument(0, ALL, "the distance") << 5);
  }
}

export function swizzleOffset(gcn: boolean): Modifier {
  return named(
    "offset",
    ({ offset }) => {
      if (offset === 0) return "";
      const pattern = printPattern(offset, gcn);
      return pattern ? `swizzle(${pattern})` : String(offset);
    },
    (reader, instruction) => {
      const symbolic = reader.takeWordAnd("swizzle", "(");
      instruction.offset = symbolic ? parsePattern(reader, gcn) : reader.integer(0, 0xffff, "offset");
      if (symbolic) reader.expect(")");
    },
  );
}
