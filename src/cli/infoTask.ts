/** What `info` says of each shader in a file. */

import { findCodeObjects, isKnownProcessor, processorsOf } from "../formats/bundle.js";
import type { Assumption, Contents } from "../formats/contents.js";
import { type RegisterUse, registerUse } from "../formats/dumps/registerUse.js";
import type { KernelArgument } from "../formats/kernelMetadata.js";
import { isContainer } from "../formats/kinds.js";
import type { Shader, Size3 } from "../guest/shader.js";
import { codeFromBytes } from "../isa/code.js";
import { InputError } from "../isa/errors.js";
import { compileLoaded, loadLinked } from "../library/compileInput.js";
import type { Counts } from "../resources/counts.js";
import type { ModuleInfo } from "../spirv/bindings.js";
import { type Input, readFile } from "./files.js";
import { type InputFlags, readContents } from "./inputFile.js";
import type { Outcome } from "./outcome.js";

/** A line of `info --json`. It has as much as could be found before anything unsupported stood in the way. */
export interface ShaderInfo extends Outcome, Partial<RegisterUse>, Partial<Counts> {
  readonly format: string;
  readonly kernel?: string;
  readonly arguments?: readonly KernelArgument[];
  readonly arch?: string;
  readonly wave?: number;
  readonly stage?: string;
  readonly userSgprs?: number;
  readonly mode?: number;
  readonly workgroupSize?: Size3;
  readonly ldsBytes?: number;
  readonly scratchBytes?: number;
  readonly lanes?: string;
  readonly lanesReason?: string;
  readonly bindings?: NonNullable<ModuleInfo["resources"]>["bindings"];
  readonly approximations?: readonly string[];
  readonly assumed?: readonly Assumption[];
  readonly unsupported: readonly string[];
}

function stateOf(shader: Shader): Partial<ShaderInfo> {
  const { stage, wave, mode, ldsBytes, scratchBytes } = shader;
  return {
    ...{ arch: shader.processor.name, wave, stage, mode, ldsBytes, scratchBytes },
    ...(stage === "compute" && { workgroupSize: shader.workgroupSize }),
    userSgprs: shader.sgprs.filter(({ kind }) => kind === "userData").length,
    ...registerUse(shader.code, shader),
  };
}

function describeShader({ path }: Input, contents: Contents, index: number): ShaderInfo {
  const { format, dump, shaders } = contents;
  const { kernel, arguments: all, load } = shaders[index];
  const explicit = all?.filter(({ kind }) => !kind.startsWith("hidden_"));
  const info: ShaderInfo = { input: path, ok: true, format, kernel, arguments: explicit, unsupported: [] };
  try {
    const { shader, assumed } = load();
    Object.assign(info, stateOf(shader), { assumed });
    const compiled = compileLoaded(loadLinked(contents, index));
    const { lanes, lanesReason, resources, approximations } = compiled.info;
    const bindings = resources?.bindings ?? [];
    return { ...info, ...compiled.counts, lanes, lanesReason, bindings, approximations, assumed: compiled.assumed };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const unsupported = error.message.split("\n");
    if (!dump || info.arch) return { ...info, unsupported };
    const { architecture, stage, assumed, code } = dump;
    const use = registerUse(codeFromBytes(code), architecture);
    return { ...info, arch: architecture.processor.name, wave: architecture.wave, stage, ...use, assumed, unsupported };
  }
}

async function describeFor(input: Input, flags: InputFlags, bytes: Uint8Array): Promise<ShaderInfo[]> {
  const contents = await readContents(input, flags, bytes);
  return contents?.shaders.map((_, index) => describeShader(input, contents, index)) ?? [];
}

/** Without `--arch`, a bundle's code for each of its processors. */
export async function describeFile(input: Input, flags: InputFlags): Promise<ShaderInfo[]> {
  const bytes = readFile(input.path);
  const processors = flags.arch === undefined && isContainer(bytes) ? processorsOf(findCodeObjects(bytes)) : [];
  if (processors.length === 0) return describeFor(input, flags, bytes);
  const all: ShaderInfo[] = [];
  for (const arch of processors) {
    const unsupported = [`${arch} is no processor that wavelift knows`];
    if (isKnownProcessor(arch)) all.push(...(await describeFor(input, { ...flags, arch }, bytes)));
    else all.push({ input: input.path, ok: true, format: "a bundle's entry", arch, unsupported });
  }
  return all;
}
