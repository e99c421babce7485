/** What the registers that launch a pixel shader mean. */
import { InputError } from "../isa/errors.js";
import { field } from "./computeRegisters.js";
import { isSet, type StageSetup, stageProgram, userSgprs } from "./stageRegisters.js";
import {
  type Attribute,
  ExportFormat,
  type Interpolation,
  type Location,
  MAX_ATTRIBUTES,
  MAX_TARGETS,
  type PixelShader,
  type PixelVgpr,
} from "./stages.js";

const INPUT_CONTROLS = Array.from({ length: MAX_ATTRIBUTES }, (_, n) => `SPI_PS_INPUT_CNTL_${n}` as const);

export const PIXEL_REGISTERS = [
  "SPI_SHADER_PGM_RSRC1_PS",
  "SPI_SHADER_PGM_RSRC2_PS",
  "SPI_PS_INPUT_ENA",
  "SPI_PS_INPUT_ADDR",
  "SPI_BARYC_CNTL",
  "SPI_SHADER_COL_FORMAT",
  "SPI_SHADER_Z_FORMAT",
  "DB_SHADER_CONTROL",
  "SPI_TMPRING_SIZE",
  ...INPUT_CONTROLS,
] as const;

type PixelSetup = StageSetup<(typeof PIXEL_REGISTERS)[number]>;

/** Bits of `SPI_BARYC_CNTL`. */
const enum Barycentrics {
  UpperLeftCorner = 20,
  FrontFaceAllBits = 24,
}

/** Bits of `SPI_PS_INPUT_CNTL_n`. */
const enum Control {
  NoParameter = 5,
  Flat = 10,
  PointCoordinate = 17,
  Halves = 19,
}

/** Bits of `DB_SHADER_CONTROL`. */
const enum DepthControl {
  ExportsDepth = 0,
  ExportsMask = 8,
  DepthBeforeShader = 12,
}

const PERSPECTIVE_CENTER = 1 << 1;
const ONE = 0x3f80_0000;
const MINUS_ONE = 0xbf80_0000;
const ONE_F16 = 0x3c00;
const LOCATIONS: readonly Location[] = ["sample", "center", "centroid"];

function weights(kind: Interpolation): PixelVgpr[][] {
  return LOCATIONS.map((location) => [
    { kind, location, vertex: 1 },
    { kind, location, vertex: 2 },
  ]);
}

/** The VGPRs of each bit of `SPI_PS_INPUT_ADDR`. */
function inputsByBit(barycentrics: number): PixelVgpr[][] {
  const offset = isSet(barycentrics, Barycentrics.UpperLeftCorner) ? 0 : 0.5;
  const [front, back] = isSet(barycentrics, Barycentrics.FrontFaceAllBits) ? [1, 0] : [ONE, MINUS_ONE];
  const lineStipple: PixelVgpr = { kind: "zero" };
  return [
    ...weights("perspective"),
    [{ kind: "pull", vertex: 1 }, { kind: "pull", vertex: 2 }, { kind: "reciprocalW" }],
    ...weights("linear"),
    [lineStipple],
    [{ kind: "x", offset }],
    [{ kind: "y", offset }],
    [{ kind: "z" }],
    [{ kind: "w" }],
    [{ kind: "facing", front, back }],
    [{ kind: "ancillary" }],
    [{ kind: "coverage" }],
    [{ kind: "fixedPosition" }],
  ];
}

/** `SPI_PS_INPUT_ADDR` gives inputs their registers, and `SPI_PS_INPUT_ENA` says which of those are filled. */
function inputsOf({ registers }: PixelSetup): PixelVgpr[] {
  const placed = registers.SPI_PS_INPUT_ADDR ?? registers.SPI_PS_INPUT_ENA ?? PERSPECTIVE_CENTER;
  const enabled = registers.SPI_PS_INPUT_ENA ?? placed;
  return inputsByBit(registers.SPI_BARYC_CNTL ?? 1 << Barycentrics.FrontFaceAllBits).flatMap((inputs, bit) => {
    if (!isSet(placed, bit)) return [];
    return isSet(enabled, bit) ? inputs : inputs.map((): PixelVgpr => ({ kind: "zero" }));
  });
}

/** The two bits of `DEFAULT_VAL` say whether x, y and z are one, and whether w is. */
function defaultChannels(choice: number, one: number): number[] {
  const color = choice & 2 ? one : 0;
  return [color, color, color, choice & 1 ? one : 0];
}

function attributeOf(control: number): Attribute {
  const parameter = field(control, 4, 0);
  const noParameter = isSet(control, Control.NoParameter);
  const halves = isSet(control, Control.Halves);
  if (isSet(control, Control.Flat)) return { kind: noParameter ? "perVertex" : "flat", parameter };
  if (!noParameter) return { kind: halves ? "halves" : "smooth", parameter };
  const low = defaultChannels(field(control, 9, 8), halves ? ONE_F16 : ONE);
  const high = defaultChannels(field(control, 22, 21), halves ? ONE_F16 << 16 : 0);
  return { kind: "constant", bits: low.map((bits, channel) => bits | high[channel]) };
}

function exportFormat({ registers }: PixelSetup, name: keyof typeof registers, index: number): ExportFormat {
  const register = registers[name];
  if (register === undefined) return ExportFormat.Inferred;
  const format = field(register, 4 * index + 3, 4 * index);
  if (format > ExportFormat.Rgba32) {
    throw new InputError(`${name}: bits ${4 * index + 3}:${4 * index} are ${format}, but export formats are 0 to 9`);
  }
  return format;
}

export function pixelShader(setup: PixelSetup): PixelShader {
  const { registers } = setup;
  const { SPI_SHADER_PGM_RSRC1_PS: rsrc1, SPI_SHADER_PGM_RSRC2_PS: rsrc2, SPI_TMPRING_SIZE: tmpringSize } = registers;
  const controls = INPUT_CONTROLS.map((name, n) => registers[name] ?? n);
  const depth = registers.DB_SHADER_CONTROL ?? (1 << DepthControl.ExportsDepth) | (1 << DepthControl.ExportsMask);
  return {
    ...stageProgram(setup, { rsrc1, rsrc2, tmpringSize, overflowBit: 29, ldsGranules: field(rsrc2 ?? 0, 15, 8) }),
    stage: "pixel",
    sgprs: [...userSgprs(setup, rsrc2), { kind: "primitiveMask" }],
    inputs: inputsOf(setup),
    attributes: controls.map(attributeOf),
    pointCoordinates: controls.reduce((mask, bits, n) => mask | (Number(isSet(bits, Control.PointCoordinate)) << n), 0),
    colorFormats: Array.from({ length: MAX_TARGETS }, (_, n) => exportFormat(setup, "SPI_SHADER_COL_FORMAT", n)),
    depthFormat: exportFormat(setup, "SPI_SHADER_Z_FORMAT", 0),
    exportsDepth: isSet(depth, DepthControl.ExportsDepth),
    exportsSampleMask: isSet(depth, DepthControl.ExportsMask),
    earlyDepth: isSet(depth, DepthControl.DepthBeforeShader),
    corners: setup.corners,
    targets: setup.targets,
  };
}
