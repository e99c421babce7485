/** Turns a job file into a shader, a dispatch and the memory that they start with. */

import { alignUp } from "../guest/addresses.js";
import { architectureNamed } from "../guest/architecture.js";
import type { Region } from "../guest/memory.js";
import { assemble } from "../isa/assemble.js";
import { InputError } from "../isa/errors.js";
import { type Architecture, processorNamed } from "../isa/processor.js";
import { AddressSpace, regionNamed } from "./addressSpace.js";
import { type Expectation, readExpectation } from "./expectations.js";
import { type ReadFile, readData } from "./jobData.js";
import { type ComputeEntry, type JobFile, MAX_REGION_BYTES, type RegionEntry, validateJob } from "./jobSchema.js";
import { type Launch, launchKernel } from "./kernelLaunch.js";
import { within } from "./messages.js";
import { rawShader } from "./rawShader.js";
import { decodeText, parseJson } from "./text.js";

/** A region that holds rows of `rgba8unorm` pixels. */
export interface Picture {
  readonly memory: string;
  readonly width: number;
  readonly height: number;
}

export interface Job extends Launch {
  readonly kind: "kernel" | "compute";
  /** The file that holds the code, for messages. */
  readonly codeFile: string;
  /** All that the shader can reach. A run changes them in place. */
  readonly regions: readonly Region[];
  /** Those of the regions that the job file lists. */
  readonly memory: readonly Region[];
  readonly expectations: readonly Expectation[];
  readonly pictures: readonly Picture[];
}

export function parseJob(source: string | Uint8Array): JobFile {
  return validateJob(parseJson(typeof source === "string" ? source : decodeText(source)));
}

export function prepareJob(file: JobFile, readFile: ReadFile): Job {
  const kinds = (["kernel", "compute", "draw"] as const).filter((kind) => file[kind] !== undefined);
  if (kinds.length !== 1) {
    throw new InputError(`a job has one of kernel, compute and draw, but this has ${kinds.join(" and ") || "none"}`);
  }
  const { kernel, compute } = file;
  const codeFile = kernel?.file ?? compute?.shader.file;
  if (codeFile === undefined) throw new InputError("draw: vertex and pixel shaders aren't supported yet");
  const { name: arch } = within("arch", () => processorNamed(file.arch));

  const space = new AddressSpace();
  const memory = placeMemory(file, space, readFile);
  const launch = kernel
    ? launchKernel(kernel, arch, space, readFile)
    : launchCompute(compute as ComputeEntry, arch, space, readFile);
  return {
    ...launch,
    kind: kernel ? "kernel" : "compute",
    codeFile,
    regions: space.regions,
    memory,
    expectations: file.expect.map((entry, index) =>
      within(`expect[${index}]`, () => readExpectation(entry, memory, readFile)),
    ),
    pictures: file.memory.flatMap(({ name, picture }) => (picture ? [{ memory: name, ...picture }] : [])),
  };
}

function regionBytes(entry: RegionEntry, readFile: ReadFile): Uint8Array {
  const { fill, picture } = entry;
  const data = readData(entry, readFile)?.bytes;
  const pictureBytes = picture && picture.width * picture.height * 4;
  const size = entry.size ?? data?.length ?? pictureBytes;
  if (size === undefined) throw new InputError("a region needs a size or data");
  if (size > MAX_REGION_BYTES) throw new InputError(`a region has at most ${MAX_REGION_BYTES} bytes, not ${size}`);
  if (data && data.length > size) throw new InputError(`its data has ${data.length} bytes, but its size is ${size}`);
  if (pictureBytes && pictureBytes > size) {
    throw new InputError(`its picture needs ${pictureBytes} bytes, but its size is ${size}`);
  }
  const words = new Uint32Array(alignUp(size, 4) / 4);
  if (fill !== 0) words.fill(fill);
  const bytes = new Uint8Array(words.buffer, 0, size);
  if (data) bytes.set(data);
  return bytes;
}

function placeMemory({ memory, kernel }: JobFile, space: AddressSpace, readFile: ReadFile): Region[] {
  const isPlaced = (entry: RegionEntry): number => Number(entry.address !== undefined);
  const fixedFirst = [...memory.entries()].sort(([, a], [, b]) => isPlaced(b) - isPlaced(a));
  for (const [index, entry] of fixedFirst) {
    within(`memory[${index}]`, () => {
      const { name, address } = entry;
      if (space.regions.some((region) => region.name === name)) throw new InputError(`two regions are named "${name}"`);
      if (address === undefined && !kernel) throw new InputError("a region needs an address, except in a kernel job");
      space.add(name, regionBytes(entry, readFile), address);
    });
  }
  return memory.map(({ name }) => regionNamed(space.regions, name));
}

function readCode(path: string, architecture: Architecture, readFile: ReadFile): Uint8Array {
  const bytes = readFile(path);
  if (!/\.s$/i.test(path)) return new Uint8Array(bytes);
  const text = within(path, () => decodeText(bytes));
  return assemble(text, architecture, path);
}

function launchCompute(entry: ComputeEntry, arch: string, space: AddressSpace, readFile: ReadFile): Launch {
  const { workgroups, workgroupSize } = entry;
  const { file, address, wave, userData, registers } = entry.shader;
  const architecture = within("compute.shader.wave", () => architectureNamed(arch, wave));
  const code = within("compute.shader.file", () => readCode(file, architecture, readFile));
  const shader = within(`compute: ${file}`, () =>
    rawShader(code, architecture, { workgroupSize, userDataWords: userData.length, registers }),
  );
  const region = within("compute.shader.address", () => {
    if ((address ?? 0) % 4 !== 0) throw new InputError("code must lie at a multiple of 4");
    return space.add("<code>", code.slice(), address);
  });
  const loaded = shader.sgprs.filter(({ kind }) => kind === "userData").map((_, index) => userData[index] ?? 0);
  return { shader, dispatch: { workgroups, userData: loaded, codeAddress: region.address } };
}
