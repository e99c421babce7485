import type { Assembly } from "./assembly.js";
import { floatBits, parseFloatToken } from "./constants.js";
import type { ExpressionScanner } from "./expression.js";

const INTEGER_SIZES = new Map(
  Object.entries({ byte: 1, short: 2, hword: 2, "2byte": 2, long: 4, int: 4, "4byte": 4, quad: 8, "8byte": 8 }),
);
const FLOAT_SIZES = new Map(Object.entries({ float: 4, single: 4, double: 8 }));

/** These say something about an object file, and raw code has no place for it. */
const IGNORED = new Set(
  "text globl global local hidden protected weak type size file ident amdgcn_target amdhsa_code_object_version".split(
    " ",
  ),
);

const S_NOP = 0xbf800000n;
const MAX_FILL_BYTES = 1 << 24;

function parseSized(scanner: ExpressionScanner, size: number): bigint {
  const column = scanner.position;
  const value = scanner.expression();
  const fits = BigInt.asIntN(8 * size, value.number) === value.number || value.number >> BigInt(8 * size) === 0n;
  if (!fits && !scanner.isPlaceholder(value)) scanner.fail(`${value.number} doesn't fit in ${8 * size} bits`, column);
  return value.number;
}

/** A number that decides where the following labels lie. */
function parseCount(scanner: ExpressionScanner, most: number, what: string): number {
  const column = scanner.position;
  if (scanner.expression().symbolic) scanner.fail(`${what} can't depend on a label or a later definition`, column);
  scanner.moveTo(column);
  return scanner.integer(0, most, what);
}

/** Without a value to fill with, code is padded with `s_nop`. */
function align(scanner: ExpressionScanner, assembly: Assembly, boundary: number, size: number): void {
  assembly.current.alignment = boundary;
  const gap = -assembly.pc & (boundary - 1);
  const fill = scanner.take(",") ? parseSized(scanner, size) : undefined;
  const unit = fill === undefined ? 4 : size;
  assembly.emit(0n, 1, gap % unit);
  assembly.emit(fill ?? S_NOP, unit, Math.floor(gap / unit));
}

function emitList(scanner: ExpressionScanner, assembly: Assembly, size: number, parse: () => bigint): void {
  do assembly.emit(parse(), size);
  while (scanner.take(","));
}

export function runDirective(directive: string, column: number, scanner: ExpressionScanner, assembly: Assembly): void {
  const name = directive.slice(1);
  const integerSize = INTEGER_SIZES.get(name);
  const floatSize = FLOAT_SIZES.get(name);
  if (integerSize) {
    emitList(scanner, assembly, integerSize, () => parseSized(scanner, integerSize));
  } else if (floatSize) {
    const parse = (): number => parseFloatToken(scanner) ?? Number(scanner.term().number);
    emitList(scanner, assembly, floatSize, () => floatBits(parse(), 8 * floatSize));
  } else if (name === "zero" || name === "space" || name === "skip") {
    const count = parseCount(scanner, MAX_FILL_BYTES, "the size");
    assembly.emit(scanner.take(",") ? parseSized(scanner, 1) : 0n, 1, count);
  } else if (name === "fill") {
    const count = parseCount(scanner, MAX_FILL_BYTES / 4, "the count");
    const size = scanner.take(",") ? parseCount(scanner, 8, "the size") : 1;
    assembly.emit(scanner.take(",") ? BigInt.asUintN(32, parseSized(scanner, 4)) : 0n, size, count);
  } else if (name === "p2align" || name === "p2alignl") {
    align(scanner, assembly, 1 << parseCount(scanner, 16, "the exponent"), name === "p2alignl" ? 4 : 1);
  } else if (name === "align" || name === "balign") {
    const boundary = Math.max(parseCount(scanner, 1 << 16, "the alignment"), 1);
    if (boundary & (boundary - 1)) scanner.fail("the alignment must be a power of two", column);
    align(scanner, assembly, boundary, 1);
  } else if (name === "set" || name === "equ") {
    const symbol = scanner.word() || scanner.expected("a name");
    scanner.expect(",");
    if (!assembly.defineValue(symbol, scanner.expression())) scanner.fail(`"${symbol}" is already a label`, column);
  } else if (IGNORED.has(name)) {
    scanner.moveTo(scanner.line.length);
  } else {
    scanner.fail(`the directive ${directive} is not supported`, column);
  }
}
