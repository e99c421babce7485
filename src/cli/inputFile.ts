/** `readInput` for files on disk. It loads only the reader that a file needs, which keeps start-up short. */

import type { Assumption, Contents, Overrides } from "../formats/contents.js";
import { kindOfFile } from "../formats/kinds.js";
import { withPlace } from "../formats/messages.js";
import type { Alignment, Size3, Stage } from "../guest/shader.js";
import { InputError } from "../isa/errors.js";
import type { WaveSize } from "../isa/processor.js";
import { type Input, readFile } from "./files.js";

/** The options that say what an input doesn't. */
export interface InputFlags {
  readonly arch?: string;
  readonly wave?: WaveSize;
  readonly stage?: Stage;
  readonly workgroupSize?: Size3;
  readonly userSgprs?: number;
  readonly lds?: number;
  readonly register?: Readonly<Record<string, number>>;
  readonly image?: Readonly<Record<number, string>>;
  readonly header?: string;
  readonly fetch?: string;
  readonly alignment?: Alignment;
  readonly link?: string;
  readonly kernel?: string;
  readonly dynamicLds?: number;
  readonly stack?: number;
  readonly onlyArch?: readonly string[];
  readonly onlyTag?: readonly string[];
}

const FLAGS: Readonly<Partial<Record<Assumption["key"], string>>> = {
  arch: "--arch",
  wave: "--wave",
  stage: "--stage",
  workgroupSize: "--workgroup-size",
  userDataWords: "--user-sgprs",
  ldsBytes: "--lds",
  registers: "--register",
  images: "--image",
  varyings: "--link",
  alignment: "--alignment",
};

export function describeAssumption({ key, value, reason }: Assumption): string {
  return `${value}: ${reason} (${FLAGS[key]})`;
}

/** What the pixel shader in a file reads. It shares only the processor with the vertex shader. */
async function varyingsOf(path: string, { arch }: InputFlags): Promise<Overrides["varyings"]> {
  const { interfaceOf } = await import("../compile.js");
  try {
    const shader = (await readContents({ path, name: "" }, { arch }))?.shaders.at(-1)?.load().shader;
    if (shader?.stage !== "pixel") throw new InputError("it holds no pixel shader");
    return interfaceOf(shader).draw?.varyings;
  } catch (error) {
    throw error instanceof InputError ? new InputError(withPlace(`--link ${path}`, error.message)) : error;
  }
}

export async function overridesOf(input: Input, flags: InputFlags): Promise<Overrides> {
  const {
    arch,
    wave,
    stage,
    workgroupSize,
    kernel,
    dynamicLds,
    alignment,
    link,
    image,
    fetch,
    header = input.header,
  } = flags;
  return {
    ...{ arch, wave, stage, workgroupSize, kernel, dynamicLds, alignment },
    userDataWords: flags.userSgprs,
    ldsBytes: flags.lds,
    stackBytes: flags.stack,
    registers: flags.register,
    images: image && (await import("../guest/imageHints.js")).parseImageHints(image),
    header: header === undefined ? undefined : readFile(header, header),
    fetch: fetch === undefined ? undefined : readFile(fetch, fetch),
    varyings: link === undefined ? undefined : await varyingsOf(link, flags),
  };
}

/** Undefined for a job that `--only-arch` or `--only-tag` leaves out. */
export async function readContents(
  input: Input,
  flags: InputFlags,
  bytes: Uint8Array = readFile(input.path),
): Promise<Contents | undefined> {
  const { path } = input;
  const kind = kindOfFile(path, bytes);
  if (kind === "job") {
    const job = (await import("./jobFile.js")).loadSelectedJob(path, flags, bytes);
    return job && (await import("../formats/jobInput.js")).contentsOfJob(job);
  }
  const overrides = await overridesOf(input, flags);
  if (kind === "binary") return (await import("../formats/dumps/binaryInput.js")).readBinary(path, bytes, overrides);
  if (kind === "text") return (await import("../formats/dumps/textInput.js")).readText(path, bytes, overrides);
  return (await import("../formats/containerInput.js")).readContainer(path, bytes, overrides);
}
