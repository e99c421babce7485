import { CODE_TOO_LARGE, MAX_CODE_BYTES } from "./code.js";
import { encode } from "./encode.js";
import { InputError } from "./errors.js";
import { parseInstruction } from "./parse.js";
import type { Architecture } from "./processor.js";
import { Assembly } from "./text/assembly.js";
import { blankCompilerOutput } from "./text/compilerOutput.js";
import { runDirective } from "./text/directives.js";
import { ExpressionScanner } from "./text/expression.js";
import { listingAsAssembly } from "./text/listings.js";
import { SyntaxFault } from "./text/scanner.js";
import { foldUpperCase } from "./text/upperCase.js";

const MAX_REPORTED = 20;
const MAX_PASSES = 8;

/** Turns text in LLVM's syntax into raw code. An error lists the faults as `file:line:column: cause`, one a line. */
export function assemble(text: string, arch: Architecture, fileName = "<text>"): Uint8Array {
  return assembleStatements(text, arch, fileName).bytes();
}

/** Like `assemble`, and tells what each line became. */
export function assembleStatements(text: string, arch: Architecture, fileName: string): Assembly {
  const plain = foldUpperCase(blankComments(listingAsAssembly(text, arch, fileName)));
  const lines = blankCompilerOutput(plain.split("\n"));
  let assembly = runPass(lines, arch, fileName, new Assembly());
  // Labels are known after one pass, but a symbol defined by a later one needs a pass for each step of the chain.
  for (let passes = 1; assembly.hasPlaceholders && !assembly.settled; passes++) {
    if (passes === MAX_PASSES) throw new InputError(`${fileName}: some symbols are defined in terms of each other`);
    assembly = runPass(lines, arch, fileName, new Assembly(assembly));
  }
  return assembly;
}

/** Keeps every line and column where it was. */
function blankComments(text: string): string {
  const isKept = (match: string): boolean => match[0] === '"' || (match.startsWith("/*") && !match.endsWith("*/"));
  // A comment that never ends is matched too, or each of many such would search all of the text.
  return text.replace(/"[^"\n]*"|\/\*(?:[\s\S]*?\*\/|[\s\S]*)|(?:;|\/\/|^[ \t\ufeff]*#).*|\ufeff/gm, (match) =>
    isKept(match) ? match : match.replace(/./g, " "),
  );
}

function runPass(lines: readonly string[], arch: Architecture, fileName: string, assembly: Assembly): Assembly {
  const faults: string[] = [];
  for (const [index, line] of lines.entries()) {
    try {
      for (const statement of line.split("\0")) assembleLine(statement.trimEnd(), index, arch, assembly);
    } catch (fault) {
      if (!(fault instanceof SyntaxFault)) throw fault;
      if (faults.length === MAX_REPORTED) throw new InputError([...faults, `${fileName}: and more`].join("\n"));
      faults.push(`${fileName}:${index + 1}:${fault.column + 1}: ${fault.cause}`);
    }
    if (assembly.pc > MAX_CODE_BYTES) throw new InputError(`${fileName}:${index + 1}:1: ${CODE_TOO_LARGE}`);
  }
  if (faults.length > 0) throw new InputError(faults.join("\n"));
  return assembly;
}

function assembleLine(line: string, index: number, arch: Architecture, assembly: Assembly): void {
  const scanner = new ExpressionScanner(line, assembly);
  while (!scanner.atEnd) {
    const column = scanner.position;
    const name = scanner.word();
    if (name && scanner.take(":")) {
      if (!assembly.defineLabel(name)) scanner.fail(`"${name}" is already defined`, column);
    } else if (name && scanner.take("=")) {
      assembly.begin(index, column, line.length, false);
      if (!assembly.defineValue(name, scanner.expression())) scanner.fail(`"${name}" is already a label`, column);
      break;
    } else if (name.startsWith(".")) {
      assembly.begin(index, column, line.length, false);
      runDirective(name, column, scanner, assembly);
      break;
    } else {
      if (assembly.pc % 4 !== 0) scanner.fail("an instruction must start on a word boundary; add .p2align 2", column);
      assembly.begin(index, column, line.length, true);
      for (const word of encode(parseInstruction(line, column, arch, assembly), arch)) assembly.emit(BigInt(word), 4);
      return;
    }
  }
  if (!scanner.atEnd) scanner.expected("the end of the line");
}
