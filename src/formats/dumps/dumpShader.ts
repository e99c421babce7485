/** Makes a shader of raw code, from what is known about it and what the code shows. */

import { field } from "../../guest/computeRegisters.js";
import { pixelShader } from "../../guest/pixelRegisters.js";
import type { Shader } from "../../guest/shader.js";
import { type ChannelType, ExportFormat } from "../../guest/stages.js";
import type { Varying } from "../../guest/varyings.js";
import { vertexShader } from "../../guest/vertexRegisters.js";
import { InputError } from "../../isa/errors.js";
import type { Assumption, Contents, Dump, Overrides } from "../contents.js";
import { rawCode, rawShader } from "../rawShader.js";
import { type Facts, hintsOfName, type NameHints } from "./facts.js";
import { inferArchitecture } from "./inferArchitecture.js";
import { ExportTarget, inferLaunch, stageShown } from "./inferLaunch.js";
import { Survey } from "./survey.js";

const UNSUPPORTED_STAGES: Readonly<Partial<Record<Dump["stage"], string>>> = {
  geometry: "geometry shaders aren't supported",
  hull: "tessellation (hull) shaders aren't supported",
  export: "export shaders, which feed a geometry shader, aren't supported",
  local: "local shaders, which feed tessellation, aren't supported",
  fetch: "a fetch shader is only a part of a vertex shader",
};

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

/** What the user says outranks `facts`, and those outrank inference. `earlier` is what the facts themselves assume. */
export function dumpContents(
  format: string,
  name: string,
  code: Uint8Array,
  facts: Facts,
  overrides: Overrides,
  earlier: readonly Assumption[] = [],
): Contents {
  const hints = hintsOfName(name);
  const known = { arch: overrides.arch ?? facts.arch, wave: overrides.wave ?? facts.wave };
  const reading = inferArchitecture(code, known, hints);
  const survey = new Survey(reading);
  const { stage, reason } = overrides.stage ? { stage: overrides.stage, reason: "" } : inferStage(survey, facts, hints);
  const launch = inferLaunch(stage, survey, {
    ...overrides,
    workgroupSize: overrides.workgroupSize ?? facts.workgroupSize,
    registers: { ...facts.registers, ...overrides.registers },
  });
  const staged: Assumption[] = reason ? [{ key: "stage", value: `a ${stage} shader`, reason }] : [];
  const assumed = [...earlier, ...reading.assumed, ...staged, ...launch.assumed];
  const dump: Dump = { ...launch, code, architecture: reading.architecture, stage, assumed };
  const varyings = overrides.varyings ?? exportedVaryings(survey);
  return { format, dump, shaders: [{ load: () => ({ shader: shaderOf(dump, varyings), assumed }) }] };
}
