/** The contract between a module and its host. `docs/hosting.md` describes it for a host's author. */

import type { ArgumentBlock } from "../guest/argumentBlock.js";
import type { Callee } from "../guest/callees.js";
import type { GdsUse } from "../guest/gds.js";
import type { Alignment, Size3, Stage } from "../guest/shader.js";
import type { DrawInfo } from "../guest/varyings.js";
import type { ResourceInfo } from "../resources/bindings.js";

/** The set that holds all of a module's bindings. */
export const DESCRIPTOR_SETS: Readonly<Record<Stage, number>> = { compute: 0, vertex: 0, pixel: 1 };

/** A module declares all three. */
export const enum Binding {
  /** A uniform buffer of `LaunchWord`s. */
  Launch,
  /** A storage buffer that maps guest addresses to device addresses. */
  AddressTable,
  /** A storage buffer of `ReportWord`s, zeroed before the launch. */
  Report,
}

/** Word offsets in the launch block. An address takes two words, the low one first. */
export const enum LaunchWord {
  /** The device address of 32 zero bytes, which nothing writes. */
  ZeroPage = 0,
  /** The device address of 32 bytes that take unwanted stores. */
  Sink = 2,
  /** The device address of `workgroupBufferBytes` for each workgroup of one Vulkan dispatch, x running fastest. */
  WorkgroupBuffer = 4,
  /** The guest address of pc 0. */
  CodeAddress = 6,
  /** Three words that are added to the host's workgroup id, so a host can launch a grid in parts. */
  FirstWorkgroup = 8,
  /** The host writes `ADDRESS_TABLE_VERSION`. */
  TableVersion = 11,
  /** For a kernel, `ModuleInfo.arguments` continues it beyond `Count`. */
  UserData = 12,
  Count = 44,
}

/** The first trap of a launch. */
export const enum ReportWord {
  /** Zero, or a `TrapKind`. */
  Kind,
  Pc,
  /** A stray address, or an unknown target's pc. */
  DetailLow,
  DetailHigh,
  Count,
}

/**
 * The address table is an array of rows of four words.
 *
 * The first `DIRECTORY_ROWS` are indexed by an address's bits 47:32 and hold `(lowest, shift, first, last)`. With `low`
 * for bits 31:0, the address belongs to row `DIRECTORY_ROWS + first + min((low - lowest) >>> shift, last)`, which holds
 * a span: `(start, size, device address low, high)`. An access of n bytes is inside it if `(low - start) + n <= size`,
 * where the subtraction wraps and the addition doesn't. Span row 0 is empty, so a zeroed directory row maps nothing.
 *
 * A span's device address equals its guest address modulo 16, and the rest of its first and last dword can be read.
 */
export const ADDRESS_TABLE_VERSION = 1;
export { DIRECTORY_ROWS } from "../ir/access.js";

export const MODULE_FORMAT_VERSION = 2;

/** All that a host needs to bind and launch a module: the `.json` beside it. */
export interface ModuleInfo {
  readonly version: number;
  readonly stage: Stage;
  readonly descriptorSet: number;
  /** Absent for a compute shader. */
  readonly draw?: DrawInfo;
  readonly entryPoint: string;
  /** The host's workgroup size, which the module declares. One host workgroup runs one guest workgroup. */
  readonly localSize: Size3;
  /** In wave mode, the pipeline must require this size and full subgroups. */
  readonly subgroupSize: number | null;
  readonly lanes: "thread" | "wave";
  readonly lanesReason: string;
  /** Vulkan features to enable, by their member names. */
  readonly features: readonly string[];
  readonly addressTableVersion: number;
  readonly userDataWords: number;
  /** Only a kernel has these. */
  readonly arguments?: ArgumentBlock;
  /** Not zero where LDS or scratch lives in device memory. */
  readonly workgroupBufferBytes: number;
  /** `null` if the shader uses no descriptor. */
  readonly resources: ResourceInfo | null;
  /** The guest memory that stands for GDS, if the shader uses that. */
  readonly gds: GdsUse | null;
  readonly callees: readonly Callee[];
  readonly alignment: Alignment;
  /** What the module takes for granted about the program, and what it only approximates. */
  readonly assumptions: readonly string[];
  readonly approximations: readonly string[];
}
