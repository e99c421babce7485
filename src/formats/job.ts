/** Turns a job file into shaders, their dispatch or draw, and the memory that they start with. */

import { alignUp } from "../guest/addresses.js";
import type { Draw } from "../guest/draw.js";
import type { Region } from "../guest/memory.js";
import { InputError } from "../isa/errors.js";
import { processorNamed } from "../isa/processor.js";
import { AddressSpace, regionNamed } from "./addressSpace.js";
import { launchDraw, picturesOf } from "./drawLaunch.js";
import { type Expectation, readExpectation } from "./expectations.js";
import { type ReadFile, readData } from "./jobData.js";
import { type ComputeEntry, type JobFile, MAX_REGION_BYTES, type RegionEntry, validateJob } from "./jobSchema.js";
import { parseJson } from "./json.js";
import { type Launch, launchKernel } from "./kernelLaunch.js";
import { within } from "./messages.js";
import { rawShader } from "./rawShader.js";
import { placeCode, readShaderCode } from "./shaderCode.js";
import { withSurroundings } from "./surroundings.js";
import { decodeText } from "./text.js";

const MAX_MEMORY_BYTES = 2 ** 32;

/** A region that holds rows of texels. */
export interface Picture {
  readonly memory: string;
  /** As `targetFormat` takes it. */
  readonly format: string;
  readonly width: number;
  readonly height: number;
}

interface JobMemory {
  /** All that the shaders can reach. A run changes them in place. */
  readonly regions: readonly Region[];
  /** Those of the regions that the job file lists. */
  readonly memory: readonly Region[];
  readonly expectations: readonly Expectation[];
  readonly pictures: readonly Picture[];
  /** How many distinct descriptors its shaders must plan. */
  readonly plan?: JobFile["plan"];
}

interface ComputeWork extends Launch {
  readonly kind: "kernel" | "compute";
  /** The file that holds the code, for messages. */
  readonly codeFile: string;
}

export type Work = ComputeWork | { readonly kind: "draw"; readonly draw: Draw };

export type Job = Work & JobMemory;

export function parseJob(source: string | Uint8Array): JobFile {
  return validateJob(parseJson(typeof source === "string" ? source : decodeText(source)));
}

export function prepareJob(file: JobFile, readFile: ReadFile): Job {
  const kinds = (["kernel", "compute", "draw"] as const).filter((kind) => file[kind] !== undefined);
  if (kinds.length !== 1) {
    throw new InputError(`a job has one of kernel, compute and draw, but this has ${kinds.join(" and ") || "none"}`);
  }
  const { name: arch } = within("arch", () => processorNamed(file.arch));

  const space = new AddressSpace();
  const memory = placeMemory(file, space, readFile);
  return {
    ...withSurroundings(workOf(file, memory, arch, space, readFile), file.alignment, space),
    regions: space.regions,
    memory,
    expectations: file.expect.map((entry, index) =>
      within(`expect[${index}]`, () => readExpectation(entry, memory, readFile)),
    ),
    pictures: picturesIn(file),
    plan: file.plan,
  };
}

function workOf(file: JobFile, memory: readonly Region[], arch: string, space: AddressSpace, readFile: ReadFile): Work {
  const { kernel, draw } = file;
  if (draw) return { kind: "draw", draw: launchDraw(draw, memory, arch, space, readFile) };
  if (kernel) return { kind: "kernel", codeFile: kernel.file, ...launchKernel(kernel, arch, space, readFile) };
  const compute = file.compute as ComputeEntry;
  return { kind: "compute", codeFile: compute.shader.file, ...launchCompute(compute, arch, space, readFile) };
}

function picturesIn({ memory, draw }: JobFile): Picture[] {
  const targets = draw ? picturesOf(draw) : [];
  const others = memory.filter(({ name }) => !targets.some((target) => target.memory === name));
  return [
    ...targets,
    ...others.flatMap(({ name, picture }) => (picture ? [{ memory: name, format: "rgba8unorm", ...picture }] : [])),
  ];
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
  // Stated sizes count first, so that nothing is allocated for a job that is too large.
  let total = memory.reduce((sum, { size = 0 }) => sum + size, 0);
  const checkTotal = (): void => {
    if (total > MAX_MEMORY_BYTES) throw new InputError(`a job's regions have at most 4 GiB in all, not ${total} bytes`);
  };
  within("memory", checkTotal);
  const isPlaced = (entry: RegionEntry): number => Number(entry.address !== undefined);
  const fixedFirst = [...memory.entries()].sort(([, a], [, b]) => isPlaced(b) - isPlaced(a));
  for (const [index, entry] of fixedFirst) {
    within(`memory[${index}]`, () => {
      const { name, address } = entry;
      if (space.regions.some((region) => region.name === name)) throw new InputError(`two regions are named "${name}"`);
      if (address === undefined && !kernel) throw new InputError("a region needs an address, except in a kernel job");
      const { bytes } = space.add(name, regionBytes(entry, readFile), address);
      if (entry.size === undefined) total += bytes.length;
      checkTotal();
    });
  }
  return memory.map(({ name }) => regionNamed(space.regions, name));
}

function launchCompute(entry: ComputeEntry, arch: string, space: AddressSpace, readFile: ReadFile): Launch {
  const { workgroups, workgroupSize } = entry;
  const { file, userData, registers } = entry.shader;
  const { architecture, bytes } = readShaderCode("compute.shader", entry.shader, arch, readFile);
  const shader = within(`compute: ${file}`, () =>
    rawShader(bytes, architecture, { workgroupSize, userDataWords: userData.length, registers }),
  );
  const codeAddress = placeCode("compute.shader", entry.shader, "<code>", bytes, space);
  const loaded = shader.sgprs.filter(({ kind }) => kind === "userData").map((_, index) => userData[index] ?? 0);
  return { shader, dispatch: { workgroups, userData: loaded, codeAddress } };
}
