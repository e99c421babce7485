/**
 * Links in the code that a shader calls through its user data, such as a PS4 vertex shader's fetch shader.
 *
 * Each callee is copied behind the shader's own code, and the jump to it leads to the copy. So a module depends on the
 * callee's words, but not on where they lie.
 */
import type { Code, LinkedCallee } from "./code.js";
import { decode } from "./decode.js";
import { CodeError } from "./errors.js";
import { JumpTracer } from "./flow/jumpTracer.js";
import { Reachable, Transfer } from "./flow/reachable.js";
import { Kind } from "./flow/values.js";
import { Instruction } from "./instruction.js";
import { describeAt } from "./print.js";
import type { Architecture } from "./processor.js";

/** What a launch starts with. The functions give `undefined` for what isn't known. */
export interface LaunchState {
  readonly codeAddress: number;
  readonly sgpr: (register: number) => number | undefined;
  readonly read: (address: number) => number | undefined;
}

/** `s_setpc_b64` and `s_swappc_b64`, which have these numbers on all processors. */
const JUMP_MASK = 0xff80_fe00 | 0;
const JUMP_PATTERN = 0xbe80_2000 | 0;
/** No instruction, so that code which lacks an end doesn't run on into a callee. */
const SEPARATOR = -1;
const FIRST_READ_WORDS = 64;
const MAX_INSTRUCTION_WORDS = 5;
const MAX_CALLEE_WORDS = 1 << 16;
/** A callee may jump on through user data, and so in a circle. */
const MAX_CALLEES = 64;

class LinkError extends Error {}

function addressFrom(low: number | undefined, high: number | undefined): number | undefined {
  return low === undefined || high === undefined ? undefined : (high & 0xffff) * 2 ** 32 + (low >>> 0);
}

/** The pointer in a pair of SGPRs, and then the one at each offset from the one before. */
function follow([register, ...offsets]: readonly number[], { sgpr, read }: LaunchState): number | undefined {
  let address = addressFrom(sgpr(register), sgpr(register + 1));
  for (const offset of offsets) {
    if (address !== undefined) address = addressFrom(read(address + offset), read(address + offset + 4));
  }
  return address;
}

function readWords({ read }: LaunchState, address: number, most: number): Int32Array {
  const words: number[] = [];
  for (let word = read(address); word !== undefined && words.length < most; word = read(address + 4 * words.length)) {
    words.push(word);
  }
  return Int32Array.from(words);
}

/** How many bytes the code that starts in the first word takes. More than there are if it goes on past them. */
function extentOf(words: Int32Array, arch: Architecture): number {
  const reachable = new Reachable(words, arch);
  const instruction = new Instruction();
  reachable.explore(0);
  let extent = 0;
  for (let pc = 0; reachable.contains(pc); pc += 4) {
    const transfer = reachable.transferAt(pc);
    if (reachable.sizeAt(pc) === 0 || !decode(words, pc, arch, instruction)) continue;
    const branches = transfer === Transfer.Jump || transfer === Transfer.Branch;
    const goesOn = transfer === Transfer.None || transfer === Transfer.Branch;
    const calls = transfer === Transfer.CallRegister || transfer === Transfer.DirectCall;
    if (calls || instruction.opcode.name === "s_getpc_b64" || (branches && instruction.branchTarget < 0)) {
      throw new LinkError(`has "${describeAt(words, pc, arch)}", so it isn't self-contained and can't be linked`);
    }
    extent = Math.max(extent, pc + instruction.size + (goesOn ? 4 : 0), branches ? instruction.branchTarget + 4 : 0);
  }
  return extent;
}

function readCallee(launch: LaunchState, address: number, arch: Architecture): Int32Array {
  for (let most = FIRST_READ_WORDS; most <= MAX_CALLEE_WORDS; most *= 2) {
    const words = readWords(launch, address, most);
    if (words.length === 0 || address % 4 !== 0) throw new LinkError("isn't at a multiple of 4 in the launch's memory");
    const length = Math.max(1, extentOf(words, arch) >> 2);
    // An instruction that the read cut off would look like the end.
    if (length + MAX_INSTRUCTION_WORDS <= most || words.length < most) return words.slice(0, length);
  }
  throw new LinkError(`is longer than ${4 * MAX_CALLEE_WORDS} bytes`);
}

/** The jumps that only user data can give a target, with the way to that. */
function openJumps(code: Code, arch: Architecture): Pick<LinkedCallee, "jump" | "path">[] {
  const reachable = new Reachable(code.words, arch);
  reachable.explore(code.entry);
  const tracer = new JumpTracer(code, arch, reachable);
  tracer.trace();
  return [...tracer.sites]
    .filter(([, { value, targets, returns }]) => value.kind === Kind.UserData && targets.length === 0 && !returns)
    .map(([jump, { value }]) => ({ jump, path: value.values }));
}

function withCallee(code: Code, callee: LinkedCallee, words: Int32Array = code.words): Code {
  return { ...code, words, linked: [...(code.linked ?? []), callee] };
}

function withCopy(code: Code, open: Pick<LinkedCallee, "jump" | "path">, callee: Int32Array): Code {
  const start = code.words.length + 1;
  const words = new Int32Array(start + callee.length).fill(SEPARATOR);
  words.set(code.words);
  words.set(callee, start);
  return withCallee(code, { ...open, start: 4 * start, bytes: callee.byteLength }, words);
}

function linkNext(code: Code, ownBytes: number, arch: Architecture, launch: LaunchState): Code | undefined {
  for (const open of openJumps(code, arch)) {
    const address = follow(open.path, launch);
    if (address === undefined) continue;
    const start = address - launch.codeAddress;
    if (start >= 0 && start < ownBytes) return withCallee(code, { ...open, start, bytes: 0 });
    try {
      if ((code.linked?.length ?? 0) >= MAX_CALLEES)
        throw new LinkError(`comes after ${MAX_CALLEES} others, which is the limit`);
      return withCopy(code, open, readCallee(launch, address, arch));
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      const cause = `the code that it leads to, at 0x${address.toString(16)}, ${error.message}`;
      throw new CodeError([{ pc: open.jump, text: describeAt(code.words, open.jump, arch), cause }]);
    }
  }
  return undefined;
}

/** Gives the same object if there is nothing to link. */
export function linkCallees(code: Code, arch: Architecture, launch: LaunchState): Code {
  if (!code.words.some((word) => (word & JUMP_MASK) === JUMP_PATTERN)) return code;
  // What follows a call is only found once its callee is known to return.
  for (let linked = code; ; ) {
    const next = linkNext(linked, code.words.byteLength, arch, launch);
    if (next === undefined) return linked;
    linked = next;
  }
}
