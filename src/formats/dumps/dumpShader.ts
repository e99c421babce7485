/** Makes a shader of raw code, from what is known about it and what the code shows. */

import { field } from "../../guest/computeRegisters.js";
import { PIXEL_REGISTERS, pixelShader } from "../../guest/pixelRegisters.js";
import { type Shader, withChanges } from "../../guest/shader.js";
import { type ChannelType, ExportFormat } from "../../guest/stages.js";
import type { Varying } from "../../guest/varyings.js";
import { VERTEX_REGISTERS, vertexShader } from "../../guest/vertexRegisters.js";
import { InputError } from "../../isa/errors.js";
import { viewOf } from "../byteReader.js";
import type { Assumption, Contents, Dump, LoadedShader, Overrides } from "../contents.js";
import { suggest } from "../messages.js";
import { COMPUTE_REGISTERS, rawCode, rawShader } from "../rawShader.js";
import { withCallees } from "../surroundings.js";
import { type Facts, hintsOfName, type NameHints } from "./facts.js";
import { inferArchitecture } from "./inferArchitecture.js";
import { ExportTarget, inferLaunch, NGG_SYSTEM_SGPRS, stageShown, withSizes } from "./inferLaunch.js";
import { Survey } from "./survey.js";
import { unwrapCode } from "./unwrapCode.js";

const UNSUPPORTED_STAGES: Readonly<Partial<Record<Dump["stage"], string>>> = {
  geometry: "geometry shaders aren't supported",
  hull: "tessellation (hull) shaders aren't supported",
  export: "export shaders, which feed a geometry shader, aren't supported",
  local: "local shaders, which feed tessellation, aren't supported",
  fetch: "a fetch shader is only a part of a vertex shader",
};

export const STAGE_REGISTERS: Readonly<Record<Shader["stage"], readonly string[]>> = {
  compute: COMPUTE_REGISTERS,
  vertex: VERTEX_REGISTERS,
  pixel: PIXEL_REGISTERS,
};

function checkRegisterNames(registers: Dump["registers"]): void {
  const known = Object.values(STAGE_REGISTERS).flat();
  const wrong = Object.keys(registers).find((name) => !known.includes(name));
  if (wrong !== undefined) throw new InputError(`unknown register "${wrong}"; ${suggest(wrong, known)}`);
}

/** Exports outrank a footer and a name: a geometry shader's copy shader, and an NGG shader, are vertex shaders here. */
function inferStage(survey: Survey, facts: Facts, hints: NameHints): { stage: Dump["stage"]; reason?: string } {
  const shown = stageShown(survey);
  if (shown.stage !== "compute") return shown.stage === facts.stage ? { stage: facts.stage } : shown;
  if (facts.stage) return { stage: facts.stage };
  return hints.stage ? { stage: hints.stage, reason: "the file's name" } : shown;
}

function exportedVaryings({ exports }: Survey): Varying[] {
  return [...exports]
    .filter(([target]) => target >= ExportTarget.FirstParameter)
    .sort(([a], [b]) => a - b)
    .map(([target]) => {
      const parameter = target - ExportTarget.FirstParameter;
      return { location: parameter, parameter, channels: 0b1111, interpolation: "perspective", at: "center" };
    });
}

export function targetTypes({ targets, registers }: Dump): ChannelType[] {
  return Array.from({ length: targets }, (_, n) => {
    const format: ExportFormat = field(registers.SPI_SHADER_COL_FORMAT ?? 0, 4 * n + 3, 4 * n);
    return format === ExportFormat.Uint16 ? "uint" : format === ExportFormat.Sint16 ? "sint" : "float";
  });
}

function shaderOf(dump: Dump, varyings: readonly Varying[]): Shader {
  const { code, architecture, stage, userDataWords, registers } = dump;
  if (stage === "compute") return rawShader(code, architecture, dump);
  const setup = { code: rawCode(code), architecture, userDataWords, registers, corners: 3, targets: targetTypes(dump) };
  if (stage === "pixel") return pixelShader(setup);
  if (stage === "vertex") return { ...vertexShader(setup), varyings };
  throw new InputError(`${UNSUPPORTED_STAGES[stage]}`);
}

/** Links against a launch in which every pair of user SGPRs points to the fetch shader. */
function withFetch(shader: Shader, file: Uint8Array): Shader {
  const { code } = unwrapCode(file);
  const [word, start] = [0x100, 0x100 * 2 ** 32 + 0x100];
  const read = (address: number): number | undefined => {
    if (address < start || address >= start + code.length - 3) return undefined;
    return viewOf(code).getUint32(address - start, true);
  };
  return withCallees(shader, { userData: shader.sgprs.map(() => word), codeAddress: 0, read });
}

/** What the user says outranks `facts`, and those outrank inference. `earlier` is what the facts themselves assume. */
export function dumpContents(
  format: string,
  name: string,
  code: Uint8Array,
  facts: Facts,
  overrides: Overrides,
  earlier: readonly Assumption[] = [],
): Contents {
  checkRegisterNames(overrides.registers ?? {});
  const hints = hintsOfName(name);
  const known = { arch: overrides.arch ?? facts.arch, wave: overrides.wave ?? facts.wave };
  const reading = inferArchitecture(code, known, hints);
  const survey = new Survey(reading);
  const { stage, reason } = overrides.stage ? { stage: overrides.stage, reason: "" } : inferStage(survey, facts, hints);
  const launch = inferLaunch(stage, survey, {
    ...overrides,
    workgroupSize: overrides.workgroupSize ?? facts.workgroupSize,
    registers: { ...withSizes(facts.registers, overrides), ...overrides.registers },
  });
  const staged: Assumption[] = reason ? [{ key: "stage", value: `a ${stage} shader`, reason }] : [];
  const assumed = [...earlier, ...reading.assumed, ...staged, ...launch.assumed];
  const isPs5 =
    reading.architecture.processor.name === "gfx1013" && (hints.arch === "gfx1013" || facts.registers !== undefined);
  if (isPs5 && !overrides.alignment) {
    assumed.push({ key: "alignment", value: "unaligned addresses are rounded down", reason: "it comes from a PS5" });
  }
  const firstUserSgpr = stage === "vertex" && "SPI_SHADER_PGM_RSRC1_GS" in launch.registers ? NGG_SYSTEM_SGPRS : 0;
  const pointers = [...survey.pointers].map((sgpr) => sgpr - firstUserSgpr).filter((word) => word >= 0);
  const dump: Dump = { ...launch, code, architecture: reading.architecture, stage, assumed, pointers };
  const varyings = overrides.varyings ?? exportedVaryings(survey);
  const load = (): LoadedShader => {
    const shader = withChanges(shaderOf(dump, varyings), {
      alignment: overrides.alignment ?? (isPs5 ? "console" : undefined),
    });
    return { shader: overrides.fetch ? withFetch(shader, overrides.fetch) : shader, assumed, images: overrides.images };
  };
  return { format, dump, shaders: [{ load }] };
}
