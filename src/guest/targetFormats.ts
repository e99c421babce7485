/** The formats of a draw's targets, by WebGPU's names. */
import type { ChannelType } from "./stages.js";
import { type TexelFormat, texelFormats } from "./texelFormats.js";

export interface TargetFormat extends TexelFormat {
  /** For each channel in memory, which of red, green, blue and alpha it holds. The order is its own inverse. */
  readonly order: readonly number[];
}

export const DEPTH_FORMAT = "depth32float";

const RGBA: readonly number[] = [0, 1, 2, 3];
const BGRA: readonly number[] = [2, 1, 0, 3];

const KINDS_BY_WIDTH = {
  8: ["unorm", "snorm", "uint", "sint"],
  16: ["unorm", "snorm", "uint", "sint", "float"],
  32: ["uint", "sint", "float"],
};

function regularFormats(channels: string): [string, string][] {
  return Object.entries(KINDS_BY_WIDTH).flatMap(([width, kinds]) =>
    kinds.map((kind): [string, string] => [
      channels + width + kind,
      `${width}_`.repeat(channels.length) + kind.toUpperCase(),
    ]),
  );
}

const AMD_NAMES: Readonly<Record<string, string>> = {
  ...Object.fromEntries(["r", "rg", "rgba"].flatMap(regularFormats)),
  "rgba8unorm-srgb": "8_8_8_8_SRGB",
  bgra8unorm: "8_8_8_8_UNORM",
  "bgra8unorm-srgb": "8_8_8_8_SRGB",
  rgb10a2unorm: "2_10_10_10_UNORM",
  rgb10a2uint: "2_10_10_10_UINT",
  rg11b10ufloat: "10_11_11_FLOAT",
  rgb9e5ufloat: "5_9_9_9_FLOAT",
};

export const TARGET_FORMAT_NAMES: readonly string[] = Object.keys(AMD_NAMES);

/** `name` is one of `TARGET_FORMAT_NAMES`, or `DEPTH_FORMAT`. */
export function targetFormat(name: string): TargetFormat {
  const amdName = name === DEPTH_FORMAT ? "32_FLOAT" : AMD_NAMES[name];
  const format = [...texelFormats().values()].find((candidate) => candidate.name === amdName) as TexelFormat;
  return { ...format, order: name.startsWith("bgra") ? BGRA : RGBA };
}

export function channelTypeOf(name: string): ChannelType {
  if (name.endsWith("uint")) return "uint";
  return name.endsWith("sint") ? "sint" : "float";
}
