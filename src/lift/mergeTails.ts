import type { Shader } from "../guest/shader.js";
import { intTable } from "../ir/sideTables.js";
import { BlockExit } from "../isa/controlFlow.js";
import { decode } from "../isa/decode.js";
import { Instruction } from "../isa/instruction.js";
import type { Copy } from "./calls.js";

/** Compilers duplicate only short blocks. */
const MAX_TAIL_BYTES = 256;
/** These are inserted after duplicating, so the copies differ in them, and they change nothing. */
const HINTS = /^s_(waitcnt|waitcnt_depctr|nop|clause|inst_prefetch)$/;
/** Gives a branch's condition, and which outcome takes it. */
const BRANCH = /^s_cbranch_(?:(exec|vcc)(z|nz)|(scc)(0|1))$/;

/** Bounds the work where very many blocks go on alike. */
const MAX_CANDIDATES = 8;

/** The pc and the words of each instruction before a block's final branch. */
type Body = { readonly pc: number; readonly words: string }[];

/**
 * Undoes tail duplication around EXEC branches.
 *
 * To save a jump, a compiler copies the block where an `if` rejoins into the end of its arm. The arm and the skip then
 * no longer meet there, and the skip doesn't look like one. So where a block that such a branch leads to stands again at
 * the end of another, and both go on alike, the other jumps to it instead.
 */
export function mergeTails(copies: Copy[], shader: Shader): void {
  if (copies.length === 1) return;
  const instruction = new Instruction();
  const { words } = shader.code;

  /** Looks through blocks that are a lone jump. */
  function destination(index: number): number {
    const { block, targets } = copies[index];
    return block.exit === BlockExit.Jump && block.end - block.start === 4 ? targets[0] : index;
  }

  function lastName({ block }: Copy): string {
    return decode(words, block.end - 4, shader, instruction) ? instruction.opcode.name : "";
  }

  /** Equal for blocks that go on in the same way, and empty where that can't be told. */
  function continuationOf(copy: Copy): string {
    const { block, next, targets } = copy;
    if (block.exit === BlockExit.End) return "end";
    if (block.exit === BlockExit.Fall || block.exit === BlockExit.Jump) return `${destination(targets[0] ?? next)}`;
    if (block.exit === BlockExit.Return) return `return ${targets}`;
    const match = block.exit === BlockExit.Branch ? BRANCH.exec(lastName(copy)) : null;
    if (match === null) return "";
    const successors = [destination(targets[0]), destination(next)];
    return `${match[1] ?? match[3]} ${match[2] === "z" || match[4] === "0" ? successors.reverse() : successors}`;
  }

  function bodyOf({ block }: Copy): Body {
    const body: Body = [];
    const end = block.exit === BlockExit.Jump || block.exit === BlockExit.Branch ? block.end - 4 : block.end;
    for (let pc = block.start; pc < end && decode(words, pc, shader, instruction); pc += instruction.size) {
      const { name } = instruction.opcode;
      if (HINTS.test(name) || pc + 2 * MAX_TAIL_BYTES < end) continue;
      body.push({
        pc,
        words: name === "s_getpc_b64" ? `at ${pc}` : words.subarray(pc >> 2, (pc + instruction.size) >> 2).join(),
      });
    }
    return body;
  }

  // A join that was copied has the skip as the one way left into it.
  const entries = intTable(copies.length);
  for (const { next, targets } of copies) {
    if (next >= 0) entries[next]++;
    for (const target of targets) entries[target]++;
  }
  const originals = new Map<string, number[]>();
  for (const copy of copies) {
    if (copy.block.exit !== BlockExit.Branch) continue;
    const name = lastName(copy);
    const skip = name === "s_cbranch_execz" ? copy.targets[0] : name === "s_cbranch_execnz" ? copy.next : -1;
    if (skip < 0 || entries[skip] > 1 || copies[skip].block.end - copies[skip].block.start > MAX_TAIL_BYTES) continue;
    const continuation = continuationOf(copies[skip]);
    if (continuation !== "") originals.set(continuation, [...(originals.get(continuation) ?? []), skip]);
  }
  if (originals.size === 0) return;

  const isOriginal = new Set([...originals.values()].flat());
  copies.forEach((copy, index) => {
    const candidates = originals.get(continuationOf(copy)) ?? [];
    const body = candidates.length > 0 ? bodyOf(copy) : [];
    for (const original of candidates.slice(0, MAX_CANDIDATES)) {
      const tail = bodyOf(copies[original]);
      const start = body.length - tail.length;
      // Of two equal originals only one gives way, or each would jump to the other.
      if (tail.length === 0 || start < 0 || (start === 0 && isOriginal.has(index) && index <= original)) continue;
      if (
        continuationOf(copies[original]) !== continuationOf(copy) ||
        tail.some((item, n) => item.words !== body[start + n].words)
      )
        continue;
      copies[index] = {
        original: copy.original,
        block: { ...copy.block, end: body[start].pc, exit: BlockExit.Fall },
        targets: [],
        next: original,
      };
      return;
    }
  });
}
