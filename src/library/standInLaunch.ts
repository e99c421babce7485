/** Makes up user data and memory with which a bare shader finds valid descriptors: empty buffers and images. */

import { planOf } from "../compile.js";
import type { LoadedShader } from "../formats/contents.js";
import { GCN_IMAGE_FIELDS, gcnFormatRuns } from "../guest/gcnDescriptors.js";
import { IMAGE_FIELDS } from "../guest/imageDescriptor.js";
import { formatNamed } from "../guest/imageHints.js";
import { isGcn } from "../isa/processor.js";
import { type AssumedImage, assumeResources, wordsOf } from "../resources/assumedImages.js";
import { type Plan, type PlanInputs, type PlannedDescriptor, PlanRun } from "../resources/plan.js";

const REGION_BYTES = 0x1_0000;
const REGION_SPACING = 0x10_0000;
/** x, y, z and w as they are, 32-bit floats, and on RDNA a range in bytes. */
const BUFFER_FLAGS = { rdna: 0x3101_6fac, gcn: 0x2_7fac };

export interface StandInRegion {
  readonly name: string;
  readonly address: number;
  readonly size: number;
  /** Its first words. Gaps and the rest are zero. */
  readonly words: number[];
  /** Gives its bytes instead. */
  readonly file?: string;
}

/** The memory that the shaders of one job share. */
export class StandInMemory {
  readonly regions: StandInRegion[] = [];
  private next: number = REGION_SPACING;

  /** Below 4 GiB, so that an address's high word can stay zero. */
  reserve(): number {
    this.next += REGION_SPACING;
    return this.next - REGION_SPACING;
  }

  add(kind: string, address: number = this.reserve(), size: number = REGION_BYTES): StandInRegion {
    const name = `${kind}${this.regions.filter((region) => region.name.startsWith(kind)).length}`;
    const region = { name, address, size, words: [] };
    this.regions.push(region);
    return region;
  }

  /** Maps a table there if nothing is. */
  regionAt(address: number): StandInRegion {
    const start = address - (address % REGION_BYTES);
    return this.regions.find((region) => region.address === start) ?? this.add("table", start);
  }
}

function gcnImage(words: readonly number[], { format }: AssumedImage): number[] {
  const id = formatNamed(format)?.id ?? 0;
  const run = gcnFormatRuns().findLast(({ first }) => first <= id);
  const kinds = Array.from({ length: 16 }, (_, bit) => bit).filter((bit) => ((run?.numberFormats ?? 0) >> bit) & 1);
  const { dataFormat, numberFormat, lastArray } = GCN_IMAGE_FIELDS;
  const formats =
    ((run?.dataFormat ?? 0) << dataFormat.offset) | (kinds[id - (run?.first ?? 0)] << numberFormat.offset);
  return [words[0], formats, 0, words[3], 0, words[IMAGE_FIELDS.depth.word] << lastArray.offset, 0, 0];
}

class Planter {
  private lastRead: number = 0;
  private readonly inputs: PlanInputs;

  constructor(
    private readonly plan: Plan,
    private readonly userData: number[],
    private readonly memory: StandInMemory,
    private readonly codeAddress: number,
  ) {
    const read = (address: number): number => {
      this.lastRead = address;
      return this.isCode(address) ? 0 : (memory.regionAt(address).words[(address % REGION_BYTES) >> 2] ?? 0);
    };
    this.inputs = { userData, codeAddress, read };
  }

  private isCode(address: number): boolean {
    return Math.floor(address / 2 ** 32) === Math.floor(this.codeAddress / 2 ** 32);
  }

  private evaluate(step: number): number {
    return new PlanRun(this.plan, this.inputs).descriptors({ words: [step], count: 1 })[0][0];
  }

  /** The first word of user data or of memory that goes into a step. Of an address, that is its low word. */
  private sourceOf(step: number): number | undefined {
    const [name, ...operands] = this.plan.steps[step];
    if (name === "userData" || name === "load") return step;
    if (name === "constant" || name === "codeAddress" || name === "index") return undefined;
    return this.sourceOf(name === "select" ? operands[1] : operands[0]);
  }

  /** Writes words from where a step finds its own. What is already set stays. */
  private plant(step: number | undefined, make: () => readonly number[]): void {
    if (step === undefined || this.evaluate(step) !== 0) return;
    const [name, index] = this.plan.steps[step];
    const address = this.lastRead;
    if (name === "load" && this.isCode(address)) return;
    const [words, first] =
      name === "userData"
        ? [this.userData, index]
        : [this.memory.regionAt(address).words, (address % REGION_BYTES) >> 2];
    const end = name === "userData" ? words.length : REGION_BYTES >> 2;
    for (const [n, word] of make()
      .slice(0, end - first)
      .entries())
      words[first + n] = word >>> 0;
  }

  /** Steps come after those that they use, so a pointer is planted before what is loaded through it. */
  plantAll(descriptors: readonly (readonly [PlannedDescriptor, () => readonly number[]])[]): void {
    const makers = new Map(descriptors.map(([{ words }, make]) => [this.sourceOf(words[0]), make]));
    for (const [step, [name, , address]] of this.plan.steps.entries()) {
      if (name === "load") this.plant(this.sourceOf(address), () => [this.memory.reserve()]);
      const make = makers.get(step);
      if (make) this.plant(step, make);
    }
  }
}

/** Gives the user data. `pointers` are the words of it that the code uses as addresses. */
export function standInLaunch(
  { shader, images: hints = {} }: LoadedShader,
  pointers: readonly number[],
  memory: StandInMemory,
  codeAddress: number,
): number[] {
  const userData = shader.sgprs.filter(({ kind }) => kind === "userData").map(() => 0);
  const plan = planOf(shader);
  if (plan) {
    const gcn = isGcn(shader);
    const { assumed } = assumeResources(plan, shader, hints);
    const buffer = (): number[] => [
      memory.add("buffer").address,
      0,
      REGION_BYTES,
      gcn ? BUFFER_FLAGS.gcn : BUFFER_FLAGS.rdna,
    ];
    const image = (kind: AssumedImage): number[] => {
      const words = wordsOf(kind, 0).with(0, memory.add("image").address >> 8);
      return gcn ? gcnImage(words, kind) : words;
    };
    new Planter(plan, userData, memory, codeAddress).plantAll([
      ...plan.buffers.map((planned) => [planned, buffer] as const),
      ...[...assumed].flatMap(([place, kind]) =>
        place in plan.images ? [[plan.images[place], () => image(kind)] as const] : [],
      ),
    ]);
  }
  // Code that supplies the high word itself has shown it in the tables that it reads.
  const highs = new Set([0, ...memory.regions.map(({ address }) => Math.floor(address / 2 ** 32))]);
  for (const word of pointers.filter((index) => userData[index] === 0)) {
    userData[word] = memory.reserve();
    for (const high of highs) memory.add("data", high * 2 ** 32 + userData[word]);
  }
  return userData;
}
