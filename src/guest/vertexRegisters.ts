/** What the registers that launch a vertex shader mean. */
import { InputError } from "../isa/errors.js";
import { isGcn } from "../isa/processor.js";
import { field } from "./computeRegisters.js";
import { isSet, type StageSetup, stageProgram, userSgprs } from "./stageRegisters.js";
import type { PositionVector, VertexSgpr, VertexShader, VertexVgpr } from "./stages.js";

const LEGACY_REGISTERS = ["SPI_SHADER_PGM_RSRC1_VS", "SPI_SHADER_PGM_RSRC2_VS"] as const;
const NGG_REGISTERS = ["SPI_SHADER_PGM_RSRC1_GS", "SPI_SHADER_PGM_RSRC2_GS"] as const;
export const VERTEX_REGISTERS = [
  ...LEGACY_REGISTERS,
  ...NGG_REGISTERS,
  "VGT_SHADER_STAGES_EN",
  "PA_CL_VS_OUT_CNTL",
  "SPI_TMPRING_SIZE",
] as const;

type VertexSetup = StageSetup<(typeof VERTEX_REGISTERS)[number]>;

/** Bits of `VGT_SHADER_STAGES_EN`. */
const enum Stages {
  Hull = 2,
  Geometry = 5,
  PrimitiveShader = 13,
  Passthrough = 25,
}

/** Bits of `PA_CL_VS_OUT_CNTL`. */
const enum Uses {
  PointSize = 16,
  MiscVector = 21,
}

const ZERO: VertexSgpr = { kind: "constant", bits: 0 };
const NGG_SYSTEM_SGPRS: readonly VertexSgpr[] = [
  ZERO,
  ZERO,
  { kind: "groupCounts" },
  { kind: "waveCounts" },
  ZERO,
  ZERO,
  ZERO,
  ZERO,
];

const GCN_INPUTS: readonly VertexVgpr[] = ["vertexIndex", "instanceIndex", "zero", "instanceIndex"];
const LEGACY_INPUTS: readonly VertexVgpr[] = ["vertexIndex", "zero", "zero", "instanceIndex"];
const NGG_INPUTS: readonly VertexVgpr[] = ["primitive", "zero", "primitiveIndex", "zero", "zero", ...LEGACY_INPUTS];

/** In the order of their enable bits. Those that are enabled are exported without gaps. */
const OPTIONAL_VECTORS: readonly PositionVector[] = ["misc", "distances0", "distances1"];

function isNgg({ registers, architecture }: VertexSetup): boolean {
  const stages = registers.VGT_SHADER_STAGES_EN;
  const given = (name: keyof typeof registers): boolean => registers[name] !== undefined;
  const ngg = stages === undefined ? NGG_REGISTERS.some(given) : isSet(stages, Stages.PrimitiveShader);
  if (stages !== undefined) {
    if (isSet(stages, Stages.Hull) || isSet(stages, Stages.Geometry)) {
      throw new InputError("VGT_SHADER_STAGES_EN: tessellation and geometry shaders aren't supported yet");
    }
    if (ngg && !isSet(stages, Stages.Passthrough)) {
      throw new InputError("VGT_SHADER_STAGES_EN: NGG is supported only with PRIMGEN_PASSTHRU_EN (bit 25)");
    }
  }
  if (ngg && isGcn(architecture)) throw new InputError(`${architecture.processor.name} has no NGG`);
  const [own, other] = ngg ? [NGG_REGISTERS, LEGACY_REGISTERS] : [LEGACY_REGISTERS, NGG_REGISTERS];
  if (other.some(given) && (stages === undefined || !own.some(given))) {
    const stage = ngg ? "an NGG" : "a legacy vertex";
    throw new InputError(`${other.find(given)}: ${stage} shader has ${own.join(" and ")} instead`);
  }
  return ngg;
}

export function vertexShader(setup: VertexSetup): VertexShader {
  const { registers, architecture } = setup;
  const ngg = isNgg(setup);
  const [rsrc1, rsrc2] = (ngg ? NGG_REGISTERS : LEGACY_REGISTERS).map((name) => registers[name]);
  const ldsGranules = ngg ? field(rsrc2 ?? 0, 26, 19) : 0;
  const uses = registers.PA_CL_VS_OUT_CNTL ?? 0;
  const legacyInputs = isGcn(architecture) ? GCN_INPUTS : LEGACY_INPUTS;
  return {
    ...stageProgram(setup, { rsrc1, rsrc2, tmpringSize: registers.SPI_TMPRING_SIZE, overflowBit: 31, ldsGranules }),
    stage: "vertex",
    ngg,
    sgprs: [...(ngg ? NGG_SYSTEM_SGPRS : []), ...userSgprs(setup, rsrc2)],
    inputs: ngg ? NGG_INPUTS : legacyInputs,
    positions: ["position", ...OPTIONAL_VECTORS.filter((_, n) => isSet(uses, Uses.MiscVector + n))],
    clipDistances: field(uses, 7, 0),
    cullDistances: field(uses, 15, 8),
    hasPointSize: isSet(uses, Uses.PointSize),
    corners: setup.corners,
    varyings: [],
  };
}
