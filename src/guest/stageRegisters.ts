/** What the `SPI_SHADER_PGM_RSRC*` registers of the vertex and pixel stages have in common. */
import type { Code } from "../isa/code.js";
import { InputError } from "../isa/errors.js";
import { type Architecture, isGcn } from "../isa/processor.js";
import {
  DEFAULT_RSRC1,
  DEFAULT_SCRATCH_BYTES,
  field,
  LDS_GRANULE,
  MAX_LDS_BYTES,
  modeOf,
  scratchBytesOf,
  userSgprCount,
  usesScratch,
  vgprCounts,
} from "./computeRegisters.js";
import type { Program } from "./shader.js";
import type { ChannelType, UserSgpr } from "./stages.js";

const MAX_USER_SGPRS = 32;

export interface StageSetup<Name extends string> {
  readonly code: Code;
  readonly architecture: Architecture;
  /** Counts only where the stage's `RSRC2` is left out. */
  readonly userDataWords: number;
  /** By AMD's names. One that is left out takes its default. */
  readonly registers: Readonly<Partial<Record<Name, number>>>;
  /** The vertices of each primitive that is drawn. */
  readonly corners: number;
  readonly targets: readonly ChannelType[];
}

export interface StageResources {
  readonly rsrc1: number | undefined;
  readonly rsrc2: number | undefined;
  readonly tmpringSize: number | undefined;
  /** Each stage has FP16_OVFL in another bit of `rsrc1`. */
  readonly overflowBit: number;
  readonly ldsGranules: number;
}

export function isSet(register: number, bit: number): boolean {
  return field(register, bit, bit) === 1;
}

export function userSgprs({ userDataWords, architecture }: StageSetup<never>, rsrc2: number | undefined): UserSgpr[] {
  const sixthBit = isGcn(architecture) ? 0 : field(rsrc2 ?? 0, 27, 27);
  const length = rsrc2 === undefined ? userDataWords : userSgprCount(rsrc2) + 32 * sixthBit;
  if (length > MAX_USER_SGPRS) throw new InputError(`a stage has at most ${MAX_USER_SGPRS} user SGPRs, not ${length}`);
  return Array.from({ length }, (_, index) => ({ kind: "userData", index }));
}

export function stageProgram({ code, architecture }: StageSetup<never>, resources: StageResources): Program {
  const { rsrc1 = DEFAULT_RSRC1, rsrc2, tmpringSize, overflowBit, ldsGranules } = resources;
  const scratchBytes = tmpringSize === undefined ? DEFAULT_SCRATCH_BYTES : scratchBytesOf(tmpringSize, architecture);
  return {
    ...architecture,
    ...vgprCounts(rsrc1, field(rsrc2 ?? 0, 31, 28), architecture),
    code,
    mode: modeOf(rsrc1, architecture, overflowBit),
    ldsBytes: Math.min(MAX_LDS_BYTES, ldsGranules * LDS_GRANULE),
    scratchBytes: rsrc2 === undefined || usesScratch(rsrc2) ? scratchBytes : 0,
  };
}
