/** What `readInput` takes and gives. */

import type { ImageHints } from "../guest/imageHints.js";
import type { Region } from "../guest/memory.js";
import type { Alignment, Shader, Size3, Stage } from "../guest/shader.js";
import type { Varying } from "../guest/varyings.js";
import type { Architecture, WaveSize } from "../isa/processor.js";
import type { Job } from "./job.js";
import type { ReadFile } from "./jobData.js";
import type { KernelArgument } from "./kernelMetadata.js";

/** What the user knows of an input. Each replaces what would be inferred. A job says all this itself, and ignores it. */
export interface Overrides {
  readonly arch?: string;
  readonly wave?: WaveSize;
  readonly stage?: Stage;
  readonly workgroupSize?: Size3;
  readonly userDataWords?: number;
  readonly ldsBytes?: number;
  /** By AMD's names. Those of other stages are passed over. */
  readonly registers?: Readonly<Partial<Record<string, number>>>;
  /** The AGC header of a dump that has only the code. */
  readonly header?: Uint8Array;
  /** The raw code that the shader calls through its user data. */
  readonly fetch?: Uint8Array;
  readonly alignment?: Alignment;
  /** For a vertex shader: `draw.varyings` of the pixel module that it is to feed. */
  readonly varyings?: readonly Varying[];
  readonly images?: ImageHints;
  /** Takes only this kernel of a file. */
  readonly kernel?: string;
  readonly dynamicLds?: number;
  readonly stackBytes?: number;
}

export interface InputOptions extends Overrides {
  /** Gives the files that a job names. */
  readonly readFile?: ReadFile;
}

/** Something that the input doesn't state. */
export interface Assumption {
  /** The override that replaces it. */
  readonly key: keyof Overrides;
  /** Such as "wave32". */
  readonly value: string;
  readonly reason: string;
}

export interface Launch {
  readonly userData: readonly number[];
  readonly codeAddress: number;
  readonly regions: readonly Region[];
}

export interface LoadedShader {
  readonly shader: Shader;
  readonly assumed: readonly Assumption[];
  /** Only a job has one. Without it, images are compiled for the descriptors that their instructions suggest. */
  readonly launch?: Launch;
  readonly images?: ImageHints;
}

export interface InputShader {
  /** Its name, if it is a kernel. */
  readonly kernel?: string;
  readonly arguments?: readonly KernelArgument[];
  /** What messages call it, within its file. */
  readonly place?: string;
  /** Throws an `InputError` if this shader is faulty or not supported. The file's others may still be fine. */
  load(): LoadedShader;
}

/** Raw code with all that a job would say of it. */
export interface Dump {
  readonly code: Uint8Array;
  readonly architecture: Architecture;
  readonly stage: Stage | "geometry" | "hull" | "export" | "local" | "fetch";
  readonly userDataWords: number;
  readonly registers: Readonly<Partial<Record<string, number>>>;
  readonly workgroupSize: Size3;
  /** How many colour targets a pixel shader has. */
  readonly targets: number;
  /** The words of user data with which a pointer starts. */
  readonly pointers: readonly number[];
  readonly assumed: readonly Assumption[];
}

export interface Contents {
  /** For people, such as "machine code with an OrbShdr footer". */
  readonly format: string;
  /** A draw has two: the vertex shader, which is still to be linked, and then the pixel shader. */
  readonly shaders: readonly InputShader[];
  readonly job?: Job;
  /** Set for raw code, whether it came as bytes, hex words or assembly. */
  readonly dump?: Dump;
}
