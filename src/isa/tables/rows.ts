/**
 * The tables are text, one instruction a row:
 *
 *     RDNA's number, GCN's number, the mnemonic, `dst sdst = src0 src1 src2`, notes
 *
 * Numbers are hexadecimal, and `-` says that the family lacks the instruction. Types left off the end are `none`.
 * A note is one of `TRAITS`, of `IMMEDIATES` or of `Feature` (which RDNA processors have it), or:
 *
 * - `gcn=NAME`: GCN has the same instruction under another name.
 * - `gcn-vop2`: GCN numbers it in VOP2, though RDNA has it in VOP3 alone.
 */
import { Encoding, Immediate, type OperandType, Trait } from "../opcode.js";
import type { Feature } from "../processor.js";

export const ABSENT = -1;

/** VOP3's numbers are the widest. */
const NUMBER_BITS = 10;

export const SLOT_COUNT: number = (Encoding.Exp + 1) << NUMBER_BITS;

/** An encoding and a number as one index, which is negative for `ABSENT`. */
export function slotOf(encoding: Encoding, number: number): number {
  return (encoding << NUMBER_BITS) | number;
}

export interface Row {
  readonly name: string;
  readonly encoding: Encoding;
  readonly rdna: number;
  readonly gcn: number;
  readonly shape: Shape;
}

/** A row from its types on. Most rows share theirs with others, and each is parsed once. */
export interface Shape {
  results: OperandType[];
  sources: OperandType[];
  traits: number;
  immediate: Immediate;
  feature: Feature | undefined;
  gcnName: string | undefined;
  gcnEncoding: Encoding | undefined;
}

const TRAITS: Record<string, Trait | undefined> = {
  accumulates: Trait.Accumulates,
  constant0: Trait.Constant0,
  constant1: Trait.Constant1,
  constant2: Trait.Constant2,
  short: Trait.ShortOnly,
  "no-dpp": Trait.NoDpp,
  "no-omod": Trait.NoOmod,
  clamp: Trait.IntegerClamp,
  "op-sel": Trait.OpSel,
  "sign-bits": Trait.SignBits,
  "scalar-dst": Trait.ScalarDst,
  "vector-src0": Trait.VectorSrc0,
  "lane-select": Trait.LaneSelect,
  "writes-exec": Trait.WritesExec,
  mix: Trait.Mix,
  interpolates: Trait.Interpolates,
  atomic: Trait.Atomic,
  "no-address": Trait.NoAddress,
  "two-offsets": Trait.TwoOffsets,
  gds: Trait.GdsOnly,
  descriptor: Trait.Descriptor,
  sampler: Trait.Sampler,
  gather: Trait.Gather,
  ray: Trait.Ray,
};

const IMMEDIATES: Record<string, Immediate | undefined> = {
  decimal: Immediate.Decimal,
  hex: Immediate.Hex,
  optional: Immediate.Optional,
  branch: Immediate.Branch,
  hwreg: Immediate.HardwareRegister,
  waitcnt: Immediate.WaitCounts,
  depctr: Immediate.DependencyCounts,
  sendmsg: Immediate.Message,
  version: Immediate.Version,
};

const shapes = new Map<string, Shape>();

/** A key is the engine's one copy of its text, which compares with a literal in one step. */
function interned(word: string): string {
  return Object.keys({ [word]: true })[0];
}

function parseShape(text: string): Shape {
  const shape: Shape = {
    results: [],
    sources: [],
    traits: 0,
    immediate: Immediate.None,
    feature: undefined,
    gcnName: undefined,
    gcnEncoding: undefined,
  };
  let types = shape.results;
  for (const word of text.trim().split(/ +/)) {
    if (word === "=") types = shape.sources;
    else if (/^(none|mask|(pk)?[bfi]\d+)$/.test(word)) types.push(interned(word) as OperandType);
    else if (/^(gfx10\.[13]|dot|bvh|ps5)$/.test(word)) shape.feature = word as Feature;
    else if (word === "gcn-vop2") shape.gcnEncoding = Encoding.Vop2;
    else if (word.startsWith("gcn=")) shape.gcnName = word.slice("gcn=".length);
    else if (IMMEDIATES[word] !== undefined) shape.immediate = IMMEDIATES[word];
    else if (TRAITS[word] !== undefined) shape.traits |= TRAITS[word];
    else throw new Error(`unknown note in an instruction table: ${word}`);
  }
  shapes.set(text, shape);
  return shape;
}

export function row(encoding: Encoding, rdna: number, gcn: number, name: string, rest: string): Row {
  return { name, encoding, rdna, gcn, shape: shapes.get(rest) ?? parseShape(rest) };
}

function parseNumber(text: string): number {
  return text === "-" ? ABSENT : Number.parseInt(text, 16);
}

export function rows(encoding: Encoding, table: string): Row[] {
  return Array.from(table.matchAll(/(\S+) +(\S+) +(\S+) +(.*)/g), (columns) =>
    row(encoding, parseNumber(columns[1]), parseNumber(columns[2]), columns[3], columns[4]),
  );
}
