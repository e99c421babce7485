import {
  checkLaunchable,
  DEFAULT_RSRC1,
  DEFAULT_SCRATCH_BYTES,
  defaultRsrc2,
  ldsBytesOf,
  MAX_USER_SGPRS,
  registerState,
  scratchBytesOf,
  userSgprCount,
  usesScratch,
} from "../guest/computeRegisters.js";
import type { ComputeShader, EntrySgpr, Size3 } from "../guest/shader.js";
import { type Code, codeFromBytes } from "../isa/code.js";
import { InputError } from "../isa/errors.js";
import type { Architecture } from "../isa/processor.js";
import { isContainer } from "./kinds.js";

export const COMPUTE_REGISTERS = [
  "COMPUTE_PGM_RSRC1",
  "COMPUTE_PGM_RSRC2",
  "COMPUTE_PGM_RSRC3",
  "COMPUTE_TMPRING_SIZE",
] as const;

/** Hardware registers by AMD's names. One that is left out takes its default. */
export type ComputeRegisters = Readonly<Partial<Record<(typeof COMPUTE_REGISTERS)[number], number>>>;

export interface RawSetup {
  readonly workgroupSize: Size3;
  /** Counts only where `COMPUTE_PGM_RSRC2` is left out. */
  readonly userDataWords: number;
  readonly registers: ComputeRegisters;
}

function scratchBytes(registers: ComputeRegisters, architecture: Architecture): number {
  const { COMPUTE_PGM_RSRC2: rsrc2, COMPUTE_TMPRING_SIZE: tmpringSize } = registers;
  if (rsrc2 !== undefined && !usesScratch(rsrc2)) return 0;
  return tmpringSize === undefined ? DEFAULT_SCRATCH_BYTES : scratchBytesOf(tmpringSize, architecture);
}

export function rawCode(bytes: Uint8Array): Code {
  if (isContainer(bytes)) throw new InputError("this is an ELF file or a bundle, not raw code; load it as a kernel");
  return codeFromBytes(bytes);
}

/** A compute shader as a command processor would launch it. */
export function rawShader(code: Uint8Array, architecture: Architecture, setup: RawSetup): ComputeShader {
  const { workgroupSize, userDataWords, registers } = setup;
  if (userDataWords > MAX_USER_SGPRS) {
    throw new InputError(`a shader has at most ${MAX_USER_SGPRS} user SGPRs, not ${userDataWords}`);
  }
  const resources = {
    rsrc1: registers.COMPUTE_PGM_RSRC1 ?? DEFAULT_RSRC1,
    rsrc2: registers.COMPUTE_PGM_RSRC2 ?? defaultRsrc2(userDataWords),
    rsrc3: registers.COMPUTE_PGM_RSRC3 ?? 0,
  };
  const userSgprs = Array.from(
    { length: userSgprCount(resources.rsrc2) },
    (_, index): EntrySgpr => ({ kind: "userData", index }),
  );
  return checkLaunchable({
    ...architecture,
    ...registerState(resources, architecture, userSgprs),
    code: rawCode(code),
    workgroupSize,
    ldsBytes: ldsBytesOf(resources.rsrc2),
    scratchBytes: scratchBytes(registers, architecture),
  });
}
