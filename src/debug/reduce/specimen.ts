/** A job in a form that is easy to cut down, and the files that it is written as. */

import { sizeOf } from "../../formats/elements.js";
import type { Expectation } from "../../formats/expectations.js";
import type { Job } from "../../formats/job.js";
import type { DrawEntry, JobFile } from "../../formats/jobSchema.js";
import { hex } from "../../guest/addresses.js";
import { LDS_GRANULE } from "../../guest/computeRegisters.js";
import type { Region } from "../../guest/memory.js";
import type { ComputeShader, Dispatch, Size3, Stage } from "../../guest/shader.js";
import { disassemble } from "../../isa/disassemble.js";
import { formatJson } from "../../library/formatJson.js";
import { expecting } from "../diff/differences.js";
import { shadersOf } from "../jobs.js";
import { bytesOfProgram, isFixed, type Program, programOf } from "./program.js";

export const JOB_NAME = "reduced.job.json";
/** Larger data goes in a file of its own. */
const MAX_INLINE_BYTES = 1024;

export type Files = ReadonlyMap<string, Uint8Array>;

export interface Launch {
  readonly stage: Stage;
  readonly program: Program;
  readonly address: number;
  readonly userData: readonly number[];
  readonly registers: Readonly<Partial<Record<string, number>>>;
}

export interface Specimen {
  readonly arch: string;
  readonly alignment: JobFile["alignment"];
  readonly launches: readonly Launch[];
  readonly regions: readonly Region[];
  readonly grid?: { readonly workgroups: Size3; readonly workgroupSize: Size3 };
  readonly draw?: DrawEntry;
  /** Only their places and tolerances count. */
  readonly expectations: readonly Expectation[];
}

/** The registers under which a raw shader starts as this one does. */
function registersOf(shader: ComputeShader, userSgprs: number): Launch["registers"] {
  const { mode, sgprs, wave, scratchBytes } = shader;
  const vgprs = Math.ceil(shader.vgprs / (wave === 32 ? 8 : 4)) - 1;
  const modeBits =
    ((mode & 0xff) << 12) | (((mode >> 8) & 1) << 21) | (((mode >> 9) & 1) << 23) | (((mode >> 23) & 1) << 26);
  let rsrc2 = Number(scratchBytes > 0) | (userSgprs << 1) | ((shader.threadIdAxes - 1) << 11);
  rsrc2 |= Math.ceil(shader.ldsBytes / LDS_GRANULE) << 15;
  for (const source of sgprs) {
    if (source.kind === "workgroupId") rsrc2 |= 1 << (7 + source.axis);
    if (source.kind === "workgroupInfo") rsrc2 |= 1 << 10;
  }
  return {
    COMPUTE_PGM_RSRC1: vgprs | modeBits,
    COMPUTE_PGM_RSRC2: rsrc2,
    ...(shader.sharedVgprs > 0 && { COMPUTE_PGM_RSRC3: shader.sharedVgprs / 8 }),
    ...(scratchBytes > 0 && { COMPUTE_TMPRING_SIZE: Math.ceil((scratchBytes * wave) / 1024) << 12 }),
  };
}

/** A kernel becomes a raw shader. The SGPRs that were constants stay so, by moves before its first instruction. */
function computeLaunch(shader: ComputeShader, dispatch: Dispatch, code: Uint8Array): Launch {
  const system = shader.sgprs.findIndex(({ kind }) => kind === "workgroupId" || kind === "workgroupInfo");
  const user = system < 0 ? shader.sgprs : shader.sgprs.slice(0, system);
  const moves = user.flatMap((source, n) =>
    source.kind === "constant" && shader.code.entry > 0 ? [`s_mov_b32 s${n}, ${source.bits | 0}`] : [],
  );
  return {
    stage: "compute",
    program: programOf(shader, code, moves),
    address: dispatch.codeAddress,
    userData: user.map((source) => (source.kind === "userData" ? (dispatch.userData[source.index] ?? 0) : 0)),
    registers: registersOf(shader, user.length),
  };
}

export function specimenOf(file: JobFile, job: Job): Specimen {
  const bound = shadersOf(job);
  const code = bound.map(({ codeAddress }) => job.regions.find(({ address }) => address === codeAddress) as Region);
  const common = {
    arch: file.arch,
    alignment: file.alignment,
    regions: job.regions.filter((region) => !code.includes(region) && region.name !== "<gds>"),
    expectations: job.expectations,
  };
  if (job.kind !== "draw") {
    const grid = { workgroups: job.dispatch.workgroups, workgroupSize: job.shader.workgroupSize };
    return { ...common, grid, launches: [computeLaunch(job.shader, job.dispatch, code[0].bytes)] };
  }
  const draw = file.draw as DrawEntry;
  const launches = bound.map(({ shader, userData, codeAddress }, n): Launch => {
    const { registers } = shader.stage === "vertex" ? draw.vertex : draw.pixel;
    return {
      stage: shader.stage,
      program: programOf(shader, code[n].bytes, []),
      address: codeAddress,
      userData,
      registers,
    };
  });
  return { ...common, draw, launches };
}

function word(value: number | undefined): number | string {
  const bits = (value ?? 0) >>> 0;
  return bits < 4096 ? bits : hex(bits);
}

/** The job's expectations, of what `result` holds. Where it has none, every region that the run changed. */
function expectationsOf({ expectations, regions }: Specimen, result: readonly Region[]): Expectation[] {
  return regions.flatMap(({ name, bytes: before }) => {
    const { bytes } = result.find((region) => region.name === name) as Region;
    if (expectations.length === 0) {
      const whole = { memory: name, offset: 0, bytes, slice: bytes.length, stride: bytes.length };
      return bytes.some((byte, at) => byte !== before[at]) ? [{ ...whole, type: bytes.length % 4 ? "u8" : "u32" }] : [];
    }
    return expectations.flatMap((expectation) => {
      const { memory, offset, stride, type } = expectation;
      const room = bytes.length - offset;
      const slice = Math.min(expectation.slice, room - (room % sizeOf(type)));
      if (memory !== name || slice <= 0) return [];
      const slices = Math.min(expectation.bytes.length / expectation.slice, Math.floor((room - slice) / stride) + 1);
      return [expecting({ ...expectation, slice, bytes: new Uint8Array(slices * slice) }, bytes)];
    });
  });
}

/** The job expects `result`, which is what the interpreter leaves, if it is given. */
export function filesOf(specimen: Specimen, result?: readonly Region[]): Files {
  const files = new Map<string, Uint8Array>();
  const text = (content: string): Uint8Array => new TextEncoder().encode(content);
  const addFile = (name: string, bytes: Uint8Array): string => {
    files.set(name, bytes);
    return name;
  };
  const data = (name: string, bytes: Uint8Array, type: string = "u32"): object => {
    if (bytes.length > MAX_INLINE_BYTES || bytes.length % 4 !== 0 || type !== "u32") {
      return { file: addFile(`${name}.bin`, bytes), ...(name.startsWith("expect") && { type }) };
    }
    return { u32: Array.from(new Uint32Array(bytes.slice().buffer), word) };
  };
  const [first, second] = specimen.launches.map(({ stage, program, address, userData, registers }) => {
    const bytes = bytesOfProgram(program);
    return {
      file: isFixed(program)
        ? addFile(`${stage}.bin`, bytes)
        : addFile(`${stage}.s`, text(disassemble(bytes, program))),
      address: hex(address),
      wave: program.wave,
      userData: userData.map(word),
      registers: Object.fromEntries(Object.entries(registers).map(([name, value]) => [name, word(value)])),
    };
  });
  const { arch, alignment, regions, draw, grid } = specimen;
  const job = {
    version: 1,
    arch,
    ...(alignment !== "pc" && { alignment }),
    memory: regions.map(({ name, address, bytes }, n) => ({
      name,
      address: hex(address),
      ...(bytes.some(Boolean) ? data(`memory${n}`, bytes) : { size: bytes.length }),
    })),
    ...(draw ? { draw: { ...draw, vertex: first, pixel: second } } : { compute: { shader: first, ...grid } }),
    expect: (result ? expectationsOf(specimen, result) : []).map((expectation, n) => {
      const { memory, offset, bytes, slice, stride, type, ulp, abs, rel } = expectation;
      const slices = bytes.length > slice && { count: bytes.length / slice, stride };
      return { memory, ...(offset > 0 && { offset }), ...slices, ulp, abs, rel, ...data(`expect${n}`, bytes, type) };
    }),
  };
  addFile(JOB_NAME, text(`${formatJson(job)}\n`));
  return files;
}
