/** How many registers an image instruction's address and data take. */
import { Flag, type Instruction } from "./instruction.js";
import { hasTrait, type Opcode, Trait } from "./opcode.js";

export interface Dimension {
  readonly name: string;
  /** With the layer, the face or the sample. */
  readonly coordinates: number;
  /** The coordinates that have derivatives. */
  readonly axes: number;
}

/** By `Instruction.dim`. */
export const DIMENSIONS: readonly Dimension[] = [
  { name: "1D", coordinates: 1, axes: 1 },
  { name: "2D", coordinates: 2, axes: 2 },
  { name: "3D", coordinates: 3, axes: 3 },
  { name: "CUBE", coordinates: 3, axes: 2 },
  { name: "1D_ARRAY", coordinates: 2, axes: 1 },
  { name: "2D_ARRAY", coordinates: 3, axes: 2 },
  { name: "2D_MSAA", coordinates: 3, axes: 2 },
  { name: "2D_MSAA_ARRAY", coordinates: 4, axes: 2 },
];

/** What an address holds, in the order of its registers. */
export interface AddressParts {
  readonly offset: boolean;
  readonly bias: boolean;
  readonly compare: boolean;
  readonly derivatives: "none" | "f32" | "f16";
  readonly coordinates: boolean;
  /** A level of detail, its lower limit, or a mip level. */
  readonly level: boolean;
}

const partsById: (AddressParts | undefined)[] = [];

/** The mnemonic spells the parts out. */
export function addressPartsOf(opcode: Opcode): AddressParts {
  const known = partsById[opcode.id];
  if (known) return known;
  const words = opcode.name.split("_");
  const has = (...names: string[]): boolean => names.some((name) => words.includes(name));
  const parts: AddressParts = {
    offset: has("o"),
    bias: has("b"),
    compare: has("c"),
    derivatives: !has("d", "cd") ? "none" : has("g16") ? "f16" : "f32",
    coordinates: !has("resinfo"),
    level: has("l", "cl", "mip", "resinfo"),
  };
  partsById[opcode.id] = parts;
  return parts;
}

/** GCN has no `dim` and leaves the count to the T#, so there this is the least that the opcode can read. */
export function imageAddressCount(instruction: Instruction): number {
  const { opcode } = instruction;
  const a16 = instruction.has(Flag.A16);
  if (hasTrait(opcode, Trait.Ray)) return (opcode.name.includes("bvh64") ? 2 : 1) + (a16 ? 7 : 10);
  const parts = addressPartsOf(opcode);
  const { coordinates, axes } = DIMENSIONS[instruction.dim];
  const position = (parts.coordinates ? coordinates : 0) + Number(parts.level);
  const perDirection = parts.derivatives === "none" ? 0 : parts.derivatives === "f16" ? (axes + 1) >> 1 : axes;
  const extras = Number(parts.offset) + Number(parts.bias) + Number(parts.compare);
  return extras + 2 * perDirection + (a16 ? (position + 1) >> 1 : position);
}

/** With the status word of `tfe`. */
export function imageDataCount(instruction: Instruction): number {
  const { opcode, channels } = instruction;
  if (hasTrait(opcode, Trait.Ray)) return 4;
  const enabled = (channels & 1) + ((channels >> 1) & 1) + ((channels >> 2) & 1) + (channels >> 3);
  const values = hasTrait(opcode, Trait.Gather) ? 4 : Math.max(enabled, 1);
  return (instruction.has(Flag.D16) ? (values + 1) >> 1 : values) + (instruction.has(Flag.Tfe) ? 1 : 0);
}
