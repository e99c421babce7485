/** The names of registers, both ways. */
import { Operand } from "../operand.js";
import type { ExpressionScanner } from "./expression.js";

export interface RegisterRange {
  readonly first: number;
  /** `ANY_WIDTH` for `null` and the read-only values, which stand for an operand of any width. */
  readonly count: number;
}

export const ANY_WIDTH = 0;

interface Bank extends RegisterRange {
  readonly prefix: string;
}

interface Names {
  readonly banks: readonly Bank[];
  /** Where two name the same, the first is printed. */
  readonly special: ReadonlyMap<string, RegisterRange>;
}

type Named = [string, RegisterRange];

function pair(name: string, first: number): Named[] {
  return [
    [name, { first, count: 2 }],
    [`${name}_lo`, { first, count: 1 }],
    [`${name}_hi`, { first: first + 1, count: 1 }],
  ];
}

function source(name: string, first: number): Named[] {
  return [`src_${name}`, name].map((spelling) => [spelling, { first, count: ANY_WIDTH }]);
}

const VGPRS: Bank = { prefix: "v", first: Operand.FirstVgpr, count: 256 };

const COMMON: Named[] = [
  ...pair("vcc", Operand.VccLo),
  ...pair("exec", Operand.ExecLo),
  ["m0", { first: Operand.M0, count: 1 }],
  ...source("vccz", Operand.Vccz),
  ...source("execz", Operand.Execz),
  ...source("scc", Operand.Scc),
  ...source("lds_direct", Operand.LdsDirect),
];

const RDNA: Names = {
  banks: [VGPRS, { prefix: "s", first: 0, count: 106 }, { prefix: "ttmp", first: Operand.FirstTtmp, count: 16 }],
  special: new Map([
    ...COMMON,
    ["null", { first: Operand.Null, count: ANY_WIDTH }],
    ...source("shared_base", Operand.SharedBase),
    ...source("shared_limit", Operand.SharedLimit),
    ...source("private_base", Operand.PrivateBase),
    ...source("private_limit", Operand.PrivateLimit),
    ...source("pops_exiting_wave_id", Operand.PopsExitingWaveId),
  ]),
};

const GCN: Names = {
  banks: [VGPRS, { prefix: "s", first: 0, count: 104 }, { prefix: "ttmp", first: 112, count: 12 }],
  special: new Map([...COMMON, ...pair("flat_scratch", 104), ...pair("tba", 108), ...pair("tma", 110)]),
};

/** A range that has no proper name, such as one that runs into VCC, is printed by its numbers. */
export function printRegister(first: number, count: number, gcn: boolean): string {
  const { banks, special } = gcn ? GCN : RDNA;
  const bank = banks.find((candidate) => first >= candidate.first && first < candidate.first + candidate.count);
  if (!bank) {
    for (const [name, range] of special) {
      if (range.first === first && (range.count === count || range.count === ANY_WIDTH)) return name;
    }
  }
  const prefix = bank?.prefix ?? "s";
  const index = first - (bank?.first ?? 0);
  return count === 1 ? `${prefix}${index}` : `${prefix}[${index}:${index + count - 1}]`;
}

/** Reads a register or a range of them. If the text is something else, it takes nothing. */
export function parseRegister(scanner: ExpressionScanner, gcn: boolean): RegisterRange | undefined {
  const { banks, special } = gcn ? GCN : RDNA;
  const column = scanner.position;
  const word = scanner.peekWord();
  const named = special.get(word);
  if (named && scanner.take(word)) return named;
  if ((gcn ? RDNA : GCN).special.has(word)) scanner.fail(`this processor has no register ${word}`);

  const [, prefix, digits] = /^([a-z]+)(\d*)$/.exec(word) ?? [];
  const bank = banks.find((candidate) => candidate.prefix === prefix);
  if (!bank || !(digits ? scanner.take(word) : scanner.takeWordAnd(word, "["))) return undefined;
  const low = digits ? Number(digits) : scanner.integer(0, 0xffff, "a register's number");
  const high = !digits && scanner.take(":") ? scanner.integer(low, 0xffff, "the last register's number") : low;
  if (!digits) scanner.expect("]");

  if (high >= bank.count) scanner.fail(`there is no ${prefix}${high}: the last is ${prefix}${bank.count - 1}`, column);
  const count = high - low + 1;
  const alignment = bank === VGPRS ? 1 : count > 2 ? 4 : count;
  if (low % alignment !== 0) scanner.fail(`${count} scalar registers must start at a multiple of ${alignment}`, column);
  return { first: bank.first + low, count };
}
