/** Turns a job's `draw` into shaders, and targets in guest memory. */

import { type BoundShader, type ColorTarget, cornersOf, type Draw, INDEX_BYTES } from "../guest/draw.js";
import type { Region } from "../guest/memory.js";
import { pixelShader } from "../guest/pixelRegisters.js";
import type { StageSetup } from "../guest/stageRegisters.js";
import { channelTypeOf, DEPTH_FORMAT, targetFormat } from "../guest/targetFormats.js";
import { vertexShader } from "../guest/vertexRegisters.js";
import { InputError } from "../isa/errors.js";
import { type AddressSpace, regionNamed } from "./addressSpace.js";
import type { Picture } from "./job.js";
import type { ReadFile } from "./jobData.js";
import type { DrawEntry } from "./jobSchema.js";
import { count, within } from "./messages.js";
import { rawCode } from "./rawShader.js";
import { placeCode, readShaderCode } from "./shaderCode.js";

type Size = Pick<Draw, "width" | "height">;

/** The viewport covers the first target, or else the depth. */
function viewportOf({ targets, depth }: DrawEntry): Size {
  const { width, height } = targets[0] ?? depth ?? {};
  if (width === undefined || height === undefined) {
    throw new InputError("draw: it needs a target, or a depth with a width and a height");
  }
  const isOther = (given: number | undefined, own: number): boolean => given !== undefined && given !== own;
  if (isOther(depth?.width, width) || isOther(depth?.height, height)) {
    throw new InputError(`draw.depth: it must have the first target's size, ${width} × ${height}`);
  }
  return { width, height };
}

/** The targets, and then the depth. */
export function picturesOf(entry: DrawEntry): Picture[] {
  const { targets, depth } = entry;
  return depth ? [...targets, { ...viewportOf(entry), memory: depth.memory, format: DEPTH_FORMAT }] : targets;
}

function addressOf({ memory, format, width, height }: Picture, regions: readonly Region[]): number {
  const { address, bytes } = regionNamed(regions, memory);
  const needed = width * height * targetFormat(format).bytes;
  if (needed > bytes.length) {
    throw new InputError(
      `${width} × ${height} texels of ${format} need ${needed} bytes, but "${memory}" has ${bytes.length}`,
    );
  }
  return address;
}

function attachmentsOf(entry: DrawEntry, regions: readonly Region[]): Pick<Draw, keyof Size | "targets" | "depth"> {
  const viewport = viewportOf(entry);
  const pictures = picturesOf(entry);
  const placeOf = (n: number): string => (n < entry.targets.length ? `draw.targets[${n}]` : "draw.depth");
  const addresses = pictures.map((picture, n) =>
    within(placeOf(n), () => {
      const first = pictures.findIndex(({ memory }) => memory === picture.memory);
      if (first < n) throw new InputError(`"${picture.memory}" is already the memory of ${placeOf(first)}`);
      if (picture.width < viewport.width || picture.height < viewport.height) {
        throw new InputError(`it is smaller than the first target, which is ${viewport.width} × ${viewport.height}`);
      }
      return addressOf(picture, regions);
    }),
  );
  const { targets, depth } = entry;
  return {
    ...viewport,
    targets: targets.map(
      ({ format, width, height }, n): ColorTarget => ({ address: addresses[n], format, width, height }),
    ),
    depth: depth && { address: addresses[targets.length], compare: depth.compare, write: depth.write },
  };
}

function indicesOf({ indices, vertexCount }: DrawEntry, regions: readonly Region[]): Draw["indices"] {
  if (!indices) return undefined;
  const { memory, format, offset } = indices;
  const { address, bytes } = regionNamed(regions, memory);
  const size = INDEX_BYTES[format];
  if (offset % size !== 0) throw new InputError(`the offset of ${format} indices must be a multiple of ${size}`);
  const end = offset + vertexCount * size;
  if (end > bytes.length) {
    throw new InputError(
      `a vertexCount of ${vertexCount} reads to byte ${end}, but "${memory}" has ${count(bytes.length, "byte")}`,
    );
  }
  return { address: address + offset, format };
}

export function launchDraw(
  entry: DrawEntry,
  memory: readonly Region[],
  arch: string,
  space: AddressSpace,
  readFile: ReadFile,
): Draw {
  const corners = cornersOf(entry.topology);
  const targets = entry.targets.map(({ format }) => channelTypeOf(format));
  const bind = <Shader>(
    stage: "vertex" | "pixel",
    describe: (setup: StageSetup<string>) => Shader,
  ): BoundShader<Shader> => {
    const { file, userData, registers } = entry[stage];
    const { architecture, bytes } = readShaderCode(`draw.${stage}`, entry[stage], arch, readFile);
    const shader = within(`draw.${stage}: ${file}`, () =>
      describe({ code: rawCode(bytes), architecture, userDataWords: userData.length, registers, corners, targets }),
    );
    const codeAddress = placeCode(`draw.${stage}`, entry[stage], `<${stage} code>`, bytes, space);
    return { shader, userData, codeAddress, name: file };
  };
  // Code with a fixed address is placed first, so that the other's chosen address keeps clear of it.
  const early = entry.vertex.address === undefined ? bind("pixel", pixelShader) : undefined;
  const { topology, vertexCount, instanceCount } = entry;
  return {
    vertex: bind("vertex", vertexShader),
    pixel: early ?? bind("pixel", pixelShader),
    topology,
    vertexCount,
    instanceCount,
    indices: within("draw.indices", () => indicesOf(entry, memory)),
    ...attachmentsOf(entry, memory),
  };
}
