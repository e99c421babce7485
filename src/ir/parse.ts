import { deriveFacts } from "./facts.js";
import { ALWAYS, Fn, NEVER, ZERO } from "./fn.js";
import { type Block, ENTRY, Graph, NO_BLOCK } from "./graph.js";
import { allOperations, Op, Type, type Value } from "./operations.js";
import { TYPE_NAMES } from "./print.js";

const INSTRUCTION = /^(?:(%\w+): (\w+) = )?([a-z]\w*(?:\.[a-z]\w*)*)(?:\.(-?\d+))?\s*(.*?)\s*(?:-> (.*))?$/i;

interface Line {
  readonly number: number;
  readonly name: string | undefined;
  readonly type: Type;
  readonly op: Op;
  readonly immediate: number;
  readonly operands: string[];
  readonly targets: string[];
}

function listOf(text: string = ""): string[] {
  return text === "" ? [] : text.split(",").map((item) => item.trim());
}

function parseLine(text: string, number: number): Line {
  const match = INSTRUCTION.exec(text);
  const op = allOperations().findIndex((row) => row?.name === match?.[3]);
  const type = TYPE_NAMES.indexOf(match?.[2] ?? "void");
  if (match === null || op < 0 || type < 0) throw new SyntaxError(`line ${number}: "${text}" is no instruction`);
  return {
    number,
    name: match[1],
    type,
    op,
    immediate: Number(match[4] ?? 0),
    operands: listOf(match[5]),
    targets: listOf(match[6]),
  };
}

/** Reads what `printFn` writes, as it stands: nothing is folded, and only `verify` says whether it makes sense. */
export function parseFn(text: string): Fn {
  const labels: string[] = [];
  const blocks: Line[][] = [];
  let wave = 32;
  text.split("\n").forEach((raw, index) => {
    const line = raw.replace(/;.*/, "").trim();
    if (line.startsWith("wave ")) wave = Number(line.slice(5));
    else if (line.endsWith(":")) blocks[labels.push(line.slice(0, -1)) - 1] = [];
    else if (line !== "" && blocks.length === 0) throw new SyntaxError(`line ${index + 1}: a label must come first`);
    else if (line !== "") blocks[blocks.length - 1].push(parseLine(line, index + 1));
  });

  const pairs = new Int32Array(2 * blocks.length).fill(NO_BLOCK);
  blocks.forEach((lines, block) => {
    const last = lines.at(-1);
    last?.targets.forEach((target, slot) => {
      if (!labels.includes(target)) throw new SyntaxError(`line ${last.number}: there is no block ${target}`);
      pairs[2 * block + slot] = labels.indexOf(target);
    });
  });
  const fn = new Fn();
  fn.reset(new Graph(pairs), wave);
  appendLines(fn, blocks);
  return fn;
}

function appendLines(fn: Fn, blocks: readonly Line[][]): void {
  const named = new Map(Object.entries({ 0: ZERO, false: NEVER, true: ALWAYS }));
  const lines = new Map<Value, Line>();
  fn.startBlock(ENTRY);
  for (const text of blocks.flat().flatMap((line) => line.operands)) {
    if (text.startsWith("%") || named.has(text)) continue;
    named.set(text, fn.appendConstant(Op.Constant, Type.Word, Number(text) | 0));
  }
  blocks.forEach((body, block) => {
    if (block > ENTRY) fn.startBlock(block as Block);
    for (const line of body) {
      const value = fn.appendBlank(line.op, line.type, line.immediate, line.operands.length, block as Block, 0);
      lines.set(value, line);
      if (line.name) named.set(line.name, value);
    }
  });
  for (let value = fn.first(ENTRY); value < fn.size; value++) {
    const line = lines.get(value);
    line?.operands.forEach((text, index) => {
      const operand = named.get(text);
      if (operand === undefined) throw new SyntaxError(`line ${line.number}: there is no value ${text}`);
      fn.setOperand(value, index, operand);
    });
    deriveFacts(fn, value);
  }
}
