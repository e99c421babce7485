/** Stand-ins for the descriptors of a shader that comes without a launch, chosen by what its image instructions show. */

import { type DescriptorField, DST_SEL, Selector } from "../guest/descriptorField.js";
import { IMAGE_FIELDS, ImageType } from "../guest/imageDescriptor.js";
import { formatNamed, type ImageHints } from "../guest/imageHints.js";
import type { Shader } from "../guest/shader.js";
import { decode } from "../isa/decode.js";
import { formatPc, InputError } from "../isa/errors.js";
import { DIMENSIONS } from "../isa/image.js";
import { Flag, Instruction } from "../isa/instruction.js";
import { Encoding } from "../isa/opcode.js";
import { describeAt } from "../isa/print.js";
import { isGcn } from "../isa/processor.js";
import type { ImageUse, Plan, PlanInputs, PlannedDescriptor, Site, Step } from "./plan.js";
import { usableImage } from "./usable.js";
import { evaluatePlan, type Resources } from "./variant.js";

export interface AssumedImage {
  /** Of the first instruction that uses it. */
  readonly pc: number;
  readonly type: ImageType;
  /** AMD's name. A sampled image's module suits any format of the same kind of numbers. */
  readonly format: string;
  readonly isSampled: boolean;
}

/** By the highest channel that is stored. With 32 bits a channel, integers pass unchanged too. */
const STORED_FORMATS = ["32_FLOAT", "32_32_FLOAT", "32_32_32_32_FLOAT", "32_32_32_32_FLOAT"];
const ANY_FLOATS = "32_32_32_32_FLOAT";
const NO_LAUNCH: PlanInputs = { userData: [], codeAddress: 0, read: () => undefined };
const FORMAT_BY_USE: Readonly<Partial<Record<ImageUse, string>>> = {
  atomic: "32_UINT",
  wideAtomic: "32_32_UINT",
  compare: "32_FLOAT",
};
const PLAIN_SAMPLER = [0, 0, 0, 0];

/** GCN has no `dim`. An instruction with `da` reads a cube if it is the first after a `v_cubeid_f32`. */
function gcnCubeSites(shader: Shader): Set<number> {
  const { words, entry } = shader.code;
  const instruction = new Instruction();
  const pcs = new Set<number>();
  let faces = 0;
  for (let pc = entry; pc < words.byteLength && decode(words, pc, shader, instruction); pc += instruction.size) {
    if (instruction.opcode.name === "v_cubeid_f32") faces++;
    if (faces > 0 && instruction.opcode.encoding === Encoding.Mimg && instruction.has(Flag.Da)) {
      pcs.add(pc);
      faces--;
    }
  }
  return pcs;
}

function imageAt({ pc, use }: Site, shader: Shader, cubes: ReadonlySet<number>): AssumedImage {
  const i = new Instruction();
  decode(shader.code.words, pc, shader, i);
  const gcnType = cubes.has(pc) ? ImageType.Cube : i.has(Flag.Da) ? ImageType.PlaneArray : ImageType.Plane;
  const type = isGcn(shader) ? gcnType : ImageType.Line + i.dim;
  const isSampled = use === "sample" || use === "load";
  const stored = STORED_FORMATS[31 - Math.clz32(i.channels || 1)];
  const format = FORMAT_BY_USE[use] ?? (isSampled ? ANY_FLOATS : stored);
  return { pc, type, format, isSampled };
}

/** Of one texel, in RDNA's layout. */
export function wordsOf({ type, format }: AssumedImage, place: number): number[] {
  const words = new Array<number>(8).fill(0);
  const put = ({ word, offset }: DescriptorField, value: number): void => {
    words[word] |= value << offset;
  };
  // Far enough apart that none seems to share memory with another.
  put(IMAGE_FIELDS.baseLow, (place + 1) << 8);
  put(IMAGE_FIELDS.type, type);
  put(IMAGE_FIELDS.format, formatNamed(format)?.id ?? 0);
  put(IMAGE_FIELDS.depth, type === ImageType.Cube ? 5 : 0);
  for (const [channel, selector] of DST_SEL.entries()) put(selector, Selector.X + channel);
  return words;
}

/**
 * Each of the plan's images and samplers gets one slot, a table too, and so does a site for which the plan has none.
 * Buffers are left to be read at run time. The images are given by their places in the plan, in the order of their slots.
 */
export function assumeResources(
  plan: Plan,
  shader: Shader,
  hints: ImageHints,
): Resources & { readonly assumed: ReadonlyMap<number, AssumedImage> } {
  const cubes = isGcn(shader) ? gcnCubeSites(shader) : new Set<number>();
  const images = new Map<number, AssumedImage>();
  let unplanned = plan.images.length;
  const sites = plan.sites.map((site): Site => {
    const own = imageAt(site, shader, cubes);
    const places = site.images.length > 0 ? site.images : [unplanned++];
    for (const place of places) {
      const earlier = images.get(place) ?? own;
      const { format, isSampled } = earlier.isSampled || /atomic/i.test(site.use) ? own : earlier;
      images.set(place, { ...earlier, format, isSampled });
    }
    const lacksSampler = site.samplers.length === 0 && (site.use === "sample" || site.use === "compare");
    return { ...site, images: places, samplers: lacksSampler ? [plan.samplers.length] : site.samplers };
  });

  for (const [slot, [place, image]] of [...images].entries()) images.set(place, { ...image, ...hints[slot] });

  const steps: Step[] = [];
  const constant = (words: readonly number[]): PlannedDescriptor => ({
    words: words.map((word) => steps.push(["constant", word]) - 1),
    count: 1,
  });
  const planned = Array.from({ length: unplanned }, (_, place) => {
    const image = images.get(place);
    return constant(image ? wordsOf(image, place) : []);
  });
  const samplers = new Array(plan.samplers.length + 1).fill(constant(PLAIN_SAMPLER));
  const standIn = { ...plan, steps, images: planned, samplers, buffers: [], sites };
  for (const { pc, use, images: places } of sites) {
    for (const place of places) {
      const image = usableImage(wordsOf(images.get(place) as AssumedImage, place), use, NO_LAUNCH);
      if (typeof image === "string")
        throw new InputError(`${formatPc(pc)}: ${describeAt(shader.code.words, pc, shader)}: ${image}`);
    }
  }
  const resources = evaluatePlan(standIn, NO_LAUNCH);
  return { ...resources, assumed: images };
}

export function describeImage({ pc, type, format, isSampled }: AssumedImage, slot: number): string {
  const texels = isSampled && format === ANY_FLOATS ? "any format that reads as floats" : format;
  return `image ${slot} (${formatPc(pc)}) is ${DIMENSIONS[type - ImageType.Line].name} with ${texels}`;
}
