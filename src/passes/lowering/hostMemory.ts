import { continuedWords } from "../../guest/argumentBlock.js";
import { argumentsOf, type Shader } from "../../guest/shader.js";
import { bytesOf, Space, spaceOf } from "../../ir/access.js";
import { type Fn, isMemoryAccess } from "../../ir/fn.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";
import type { HostMemory, Target } from "../../ir/target.js";
import { arrayWords, bufferBytes, workgroupArrayWords } from "./localMemory.js";

/** Workgroup memory that the module may need for itself. */
const RESERVED_WORKGROUP_BYTES = 16;
/** Drivers compile a larger array of an invocation's own very slowly, if at all. */
const MAX_PRIVATE_WORDS = 640;

/** In a draw, the slots after the first hold no thread and seldom touch scratch. An access's last operand is its slot. */
function slotsUpTo(fn: Fn, access: Value): number {
  const slot = fn.operand(access, fn.op(access) === Op.Load ? 2 : 3);
  return slot === NO_VALUE ? 1 : fn.immediate(slot) + 1;
}

/** Decides where the shader's LDS and scratch go. Each of the workgroup's `invocations` carries `slots` lanes. */
export function planHostMemory(fn: Fn, shader: Shader, target: Target, invocations: number, slots: number): HostMemory {
  let ldsWords = 0;
  let scratchWords = 0;
  let hasWideLdsAtomic = false;
  for (const value of fn.landmarks) {
    if (!isMemoryAccess(fn.op(value))) continue;
    const what = fn.access(value);
    if (spaceOf(what) === Space.Scratch) {
      const used = shader.stage === "compute" ? slots : slotsUpTo(fn, value);
      scratchWords = Math.max(scratchWords, used * arrayWords(shader.scratchBytes));
    }
    if (spaceOf(what) !== Space.Lds) continue;
    ldsWords = (shader.stage === "compute" ? workgroupArrayWords : arrayWords)(shader.ldsBytes);
    hasWideLdsAtomic ||= fn.op(value) === Op.Atomic && bytesOf(what) === 8;
  }
  const userDataWords = continuedWords(argumentsOf(shader));
  if (shader.stage !== "compute") {
    return {
      slots,
      userDataWords,
      workgroupWords: 0,
      privateWords: scratchWords + ldsWords,
      scratchOffset: 0,
      workgroupBufferBytes: 0,
    };
  }
  const ldsInBuffer = hasWideLdsAtomic || 4 * ldsWords + RESERVED_WORKGROUP_BYTES > target.maxWorkgroupBytes;
  const scratchInBuffer = scratchWords > MAX_PRIVATE_WORDS;
  const scratchOffset = ldsInBuffer ? bufferBytes(shader.ldsBytes) : 0;
  return {
    slots,
    userDataWords,
    workgroupWords: ldsInBuffer ? 0 : ldsWords,
    privateWords: scratchInBuffer ? 0 : scratchWords,
    scratchOffset,
    workgroupBufferBytes:
      scratchOffset + (scratchInBuffer ? invocations * slots * bufferBytes(shader.scratchBytes) : 0),
  };
}
