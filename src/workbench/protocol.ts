/** What the page and its workers say to each other. All of it is plain data. */

import type { Thread } from "../debug/threads.js";
import type { Assumption } from "../formats/contents.js";
import type { Size3, Stage } from "../guest/shader.js";
import type { FloatLevel } from "../ir/target.js";
import type { WaveSize } from "../isa/processor.js";
import type { ModuleInfo } from "../spirv/bindings.js";

/** Stands where a line comes of no guest instruction. */
export const NO_PC = -1;

export interface NamedFile {
  readonly name: string;
  readonly bytes: Uint8Array;
}

export interface Settings {
  readonly arch?: string;
  readonly wave?: WaveSize;
  readonly stage?: Stage;
  readonly float: FloatLevel;
  readonly lanes: "auto" | "wave";
  readonly subgroupSize: number;
}

export interface Project {
  readonly files: readonly NamedFile[];
  /** The file that is read. The others are there for it to name. */
  readonly main: string;
  /** Which of its shaders. By default a draw's pixel shader, or else the first. */
  readonly shader?: number;
  readonly settings: Settings;
}

export interface Listing {
  readonly text: string;
  /** For each line, the guest instruction that it comes of. */
  readonly pcs: Int32Array;
}

export interface Problem {
  readonly message: string;
  /** Lines and columns count from 1. */
  readonly place?: { readonly file: string; readonly line: number; readonly column: number };
  readonly pc?: number;
}

export interface Guest {
  readonly arch: string;
  readonly wave: WaveSize;
  readonly stage: Stage;
  readonly instructions: number;
  readonly listing: Listing;
  /** Where the code is assembly text: its file, and the pc of each line. */
  readonly source?: { readonly file: string; readonly pcs: Int32Array };
}

export interface PassRun {
  readonly name: string;
  readonly changed: boolean;
}

export interface ResourceRow {
  readonly name: string;
  /** Where the plan finds the descriptor. */
  readonly origin: string;
  /** What it is in the job's launch. */
  readonly content: string;
  readonly uses: readonly { readonly pc: number; readonly text: string }[];
}

export interface Module {
  readonly info: ModuleInfo;
  readonly words: number;
  readonly spirv: Listing;
  readonly resources: readonly ResourceRow[];
}

/** It has as much as could be found before a problem stood in the way. */
export interface Inspection {
  readonly format?: string;
  readonly isJob?: boolean;
  readonly shaders: readonly { readonly label: string; readonly file?: string }[];
  readonly shader: number;
  readonly guest?: Guest;
  readonly assumed: readonly Assumption[];
  readonly passes: readonly PassRun[];
  readonly module?: Module;
  readonly problems: readonly Problem[];
}

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface GraphNode extends Point {
  readonly block: number;
  /** It only stands for a block that is far away. */
  readonly isStub: boolean;
  readonly width: number;
  readonly height: number;
  readonly role: string;
  readonly lines: readonly string[];
  readonly pcs: readonly number[];
}

export interface GraphEdge {
  readonly kind: "jump" | "true" | "false" | "back" | "merge";
  readonly points: readonly Point[];
}

/** A large graph is laid out in parts. */
export interface GraphPart {
  readonly blocks: number;
  readonly parts: number;
  readonly part: number;
  readonly width: number;
  readonly height: number;
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
}

export interface RegionResult {
  readonly name: string;
  readonly address: number;
  readonly before: Uint8Array;
  readonly after: Uint8Array;
  readonly picture?: {
    readonly format: string;
    readonly texelBytes: number;
    readonly width: number;
    readonly height: number;
    readonly pixels: Uint8ClampedArray;
  };
}

export interface RunResult {
  readonly regions: readonly RegionResult[];
  readonly expectations: number;
  readonly mismatches: readonly string[];
  /** What stopped the run. Memory is as it was then. */
  readonly fault?: string;
}

/** A register's contents over time: from `steps[n]` on, it holds the `lengths[n]` words at `offsets[n]` of the pool. */
export interface History {
  readonly register: number;
  readonly name: string;
  readonly steps: readonly number[];
  readonly offsets: readonly number[];
  readonly lengths: readonly number[];
}

export interface Recording {
  readonly thread: Thread;
  readonly lane: number;
  /** What each lane holds, for people. */
  readonly lanes: readonly string[];
  readonly grid?: { readonly workgroups: Size3; readonly waves: number };
  /** The instruction of each step. */
  readonly pcs: Int32Array;
  readonly histories: readonly History[];
  readonly pool: Int32Array;
  /** Why it ends before the wave does. */
  readonly cut?: string;
}

export type Download = "module" | "description" | "shrunk";

export interface Engine {
  inspect(): Inspection;
  /** `run` is a place in `Inspection.passes`. */
  ir(run: number): Listing;
  /** Gives the part with that number, or else the one that holds the pc. */
  graph(when: "before" | "after", part: number | undefined, pc: number): GraphPart;
  run(): RunResult;
  record(thread: Thread | undefined): Recording;
  /** A job with which code that has none runs, and then the files that it adds. */
  starterJob(): NamedFile[];
  download(what: Download): { readonly files: readonly NamedFile[]; readonly note?: string };
}

/** The project is left out while it is the one that the worker has. */
export interface Request {
  readonly project?: Project;
  readonly method: keyof Engine;
  readonly parameters: readonly unknown[];
}

export type Reply = { readonly result: unknown } | { readonly error: string };
