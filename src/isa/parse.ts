import { Flag, Form, type Instruction } from "./instruction.js";
import { Encoding, hasTrait, Trait } from "./opcode.js";
import { instructionSetOf, type Placement } from "./opcodes.js";
import { type Architecture, PROCESSORS } from "./processor.js";
import type { Scope } from "./text/expression.js";
import { formsOf, hasBriefSyntax, SUFFIXES, syntaxOf } from "./text/forms.js";
import { Scanner, SyntaxFault } from "./text/scanner.js";
import { type Modifier, Reader, type Syntax } from "./text/syntax.js";

/**
 * Reads the instruction that fills `line` from `start` on, or throws a `SyntaxFault`.
 *
 * Like llvm-mc, it gives a mnemonic without a suffix the first form that its operands fit.
 */
export function parseInstruction(line: string, start: number, arch: Architecture, scope: Scope): Instruction {
  const scanner = new Scanner(line);
  scanner.moveTo(start);
  const { placement, forms } = parseMnemonic(scanner, arch);
  let best: SyntaxFault | undefined;
  for (const form of forms) {
    for (const brief of hasBriefSyntax(placement) ? [false, true] : [false]) {
      const reader = new Reader(line, scope, arch);
      reader.moveTo(scanner.position);
      reader.instruction.reset(placement.opcode, 0);
      reader.instruction.form = form;
      try {
        return readWith(syntaxOf(placement, form, arch, brief), reader, start);
      } catch (fault) {
        if (!(fault instanceof SyntaxFault)) throw fault;
        // The long form takes the most, so on a tie its complaint is the one that holds for all.
        const winsTies = form === Form.E64 && !brief;
        if (!best || fault.progress > best.progress - Number(winsTies)) best = fault;
      }
    }
  }
  throw best;
}

function parseMnemonic(scanner: Scanner, arch: Architecture): { placement: Placement; forms: Form[] } {
  const column = scanner.position;
  const mnemonic = scanner.word().toLowerCase() || scanner.expected("an instruction");
  const suffix = SUFFIXES.find((candidate) => mnemonic.endsWith(candidate)) ?? "";
  const name = mnemonic.slice(0, mnemonic.length - suffix.length);
  const placement = instructionSetOf(arch.processor).named(name) ?? scanner.fail(whyUnknown(name, arch), column);
  const isLong = placement.encoding === Encoding.Vop3 || placement.encoding === Encoding.Vop3p;
  const forms = formsOf(placement, arch).filter((form) => !suffix || suffix === SUFFIXES[isLong ? Form.E64 : form]);
  if (forms.length === 0) scanner.fail(`${name} has no ${suffix} form on ${arch.processor.name}`, column);
  return { placement, forms };
}

function whyUnknown(name: string, { processor }: Architecture): string {
  const owner = PROCESSORS.find((other) => !other.name.endsWith("generic") && instructionSetOf(other).named(name));
  const opcode = owner && instructionSetOf(owner).named(name)?.opcode;
  if (!owner || !opcode) return `unknown instruction "${name}"`;
  const set = instructionSetOf(processor);
  if (set.has(opcode)) return `${processor.name} spells ${name} as ${set.placementOf(opcode).name}`;
  return `${processor.name} has no ${name} (${owner.name} has)`;
}

function readWith(syntax: Syntax, reader: Reader, start: number): Instruction {
  const { instruction } = reader;
  syntax.start?.(instruction);
  syntax.operands.forEach((slot, index) => {
    if (index > 0) reader.take(",");
    slot.parse(reader);
  });
  readModifiers(syntax.modifiers, reader);

  // From here on the whole line has been understood, which outweighs any fault inside it.
  reader.position = reader.line.length + 1;
  const broken = syntax.check?.(instruction);
  if (broken) reader.fail(broken, start);
  for (const check of reader.deferred) check();
  repeatImpliedOperands(instruction);
  instruction.pc = reader.scope.pc;
  return instruction;
}

function readModifiers(modifiers: readonly Modifier[], reader: Reader): void {
  const seen = new Set<Modifier>();
  while (!reader.atEnd) {
    reader.take(",");
    const column = reader.position;
    const word = reader.peekWord();
    const modifier = modifiers.find((candidate) => candidate.parse(reader));
    if (!modifier) {
      if (reader.atEnd) return;
      reader.fail(`"${reader.peek(/[^\s,]*/y)}" is neither an operand nor a modifier that this instruction takes`);
    }
    if (seen.has(modifier)) reader.fail(`${word} is given twice`, column);
    seen.add(modifier);
  }
}

/** Where one operand of the text fills two fields. */
function repeatImpliedOperands(instruction: Instruction): void {
  const { opcode } = instruction;
  if (hasTrait(opcode, Trait.Accumulates)) instruction.src2 = instruction.dst;
  if (opcode.encoding === Encoding.Sopk && opcode.dst !== "none" && opcode.src0 !== "none") {
    instruction.src0 = instruction.dst;
  }
  const returnsInPlace = [Encoding.Smem, Encoding.Mubuf, Encoding.Mimg].includes(opcode.encoding);
  if (returnsInPlace && hasTrait(opcode, Trait.Atomic) && instruction.has(Flag.Glc)) instruction.dst = instruction.src0;
}
