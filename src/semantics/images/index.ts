/** The MIMG instructions. Each turns its registers into one `ImageRequest`, and the answer back into registers. */
import { AtomicKind } from "../../ir/access.js";
import type { Value } from "../../ir/operations.js";
import { addressPartsOf } from "../../isa/image.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { hasTrait, type Opcode, Trait } from "../../isa/opcode.js";
import type { Handler, Machine } from "../machine.js";
import { type DataRegisters, readComponent, writeComponents } from "../memory/components.js";
import { atomicTransfer, compares, Part, requestOf, transferNamed, writeLoaded } from "../memory/transfer.js";
import { writeVgpr } from "../registers.js";
import { type Address, Numbers, readAddress } from "./address.js";
import { readImageDescriptor, readSamplerDescriptor, resultKindOf, sizesOf } from "./descriptor.js";
import type { LevelOfDetail, LoadRequest, SampleRequest } from "./request.js";
import { gatherBitsOfRow, loadBitsOfRow, loadComponentsOfRow } from "./rows.js";

const COMPONENTS: readonly number[] = [0, 1, 2, 3];

/** An empty `dmask` counts as x. */
function enabledComponents({ channels }: Instruction): number[] {
  return COMPONENTS.filter((component) => ((channels || 1) >> component) & 1);
}

function dataRegisters(m: Machine, i: Instruction, image: readonly Value[], first: number): DataRegisters {
  if (!i.has(Flag.D16)) return { first, part: Part.Whole, kind: m.b.constant(0) };
  return { first, part: Part.LowHalf, kind: resultKindOf(m.b, image) };
}

/** `result` has all four components. All memory is resident, so the status that may follow them reports no failure. */
function deliver(m: Machine, i: Instruction, image: readonly Value[], result: readonly Value[]): void {
  const values = hasTrait(i.opcode, Trait.Gather) ? result : enabledComponents(i).map((index) => result[index]);
  const registers = writeComponents(m, dataRegisters(m, i, image, i.dst), values, m.exec());
  if (i.has(Flag.Tfe | Flag.Lwe)) writeVgpr(m, i.dst + registers, m.b.constant(0), m.exec());
}

function fetch(m: Machine, i: Instruction, request: SampleRequest | LoadRequest): void {
  const tuple = m.image(request);
  const result = COMPONENTS.map((index) => m.element(tuple, index));
  deliver(m, i, request.image, result);
}

function fetchBitsOfRow(m: Machine, i: Instruction, request: SampleRequest): void {
  deliver(m, i, request.image, gatherBitsOfRow(m, request));
}

function levelOfDetail(m: Machine, kind: LevelOfDetail["kind"], { alongX, alongY, level }: Address): LevelOfDetail {
  if (kind === "given") return { kind, lod: level ?? m.b.constant(0) };
  return kind === "derivatives" ? { kind, alongX, alongY } : { kind };
}

/** The PS5's `_a` forms differ only in how they read a word of the S# that isn't modelled. */
function sample(opcode: Opcode, kind: SampleRequest["kind"], perform: typeof fetchBitsOfRow = fetch): Handler {
  const parts = addressPartsOf(opcode);
  const given = /_lz?(_|$)/.test(opcode.name) || kind === "gatherRow";
  const source = given ? "given" : parts.derivatives === "none" ? "quad" : "derivatives";
  return (m, i) => {
    const address = readAddress(m, i, parts, source === "quad" ? Numbers.QuadFloats : Numbers.Floats);
    perform(m, i, {
      kind,
      image: readImageDescriptor(m, i),
      sampler: readSamplerDescriptor(m, i),
      enabled: m.exec(),
      coordinates: address.coordinates,
      unnormalised: i.has(Flag.Unorm),
      level: levelOfDetail(m, source, address),
      bias: address.bias,
      minLod: given ? undefined : address.level,
      reference: address.reference,
      offsets: address.offsets,
      component: enabledComponents(i)[0],
    });
  };
}

function texelOf(m: Machine, i: Instruction): Omit<LoadRequest, "kind" | "gives"> {
  const { coordinates, level } = readAddress(m, i, addressPartsOf(i.opcode), Numbers.Integers);
  return { image: readImageDescriptor(m, i), enabled: m.exec(), coordinates, level: level ?? m.b.constant(0) };
}

function load(gives: LoadRequest["gives"]): Handler {
  return (m, i) => fetch(m, i, { kind: "load", gives, ...texelOf(m, i) });
}

function loadSeveral(gives: "components" | "bits", count: number): Handler {
  const row = gives === "bits" ? loadBitsOfRow : loadComponentsOfRow;
  return (m, i) => {
    const texel = texelOf(m, i);
    deliver(m, i, texel.image, row(m, { kind: "load", gives, ...texel }, count));
  };
}

/** The components that `dmask` leaves out are written too, as zeros. */
function store(takes: "components" | "bits"): Handler {
  return (m, i) => {
    const texel = texelOf(m, i);
    const from = dataRegisters(m, i, texel.image, i.src0);
    const data: Value[] = new Array(4).fill(m.b.constant(0));
    for (const [index, component] of enabledComponents(i).entries()) data[component] = readComponent(m, from, index);
    m.image({ kind: "store", takes, data, ...texel });
  };
}

/** `dmask` counts the data's registers, and so gives the width. */
function atomic(kind: AtomicKind): Handler {
  const widestNarrowMask = compares(kind) ? 0x3 : 0x1;
  return (m, i) => {
    const transfer = atomicTransfer(kind, i.channels > widestNarrowMask ? 8 : 4);
    const { what, data, extra } = requestOf(m, i, transfer);
    writeLoaded(m, transfer, i.dst, m.image({ kind: "atomic", what, data, extra, ...texelOf(m, i) }), m.exec());
  };
}

const querySizes: Handler = (m, i) => {
  const { image, level } = texelOf(m, i);
  deliver(m, i, image, sizesOf(m.b, image, level));
};

export function imageMemory(opcode: Opcode): Handler {
  const { name } = opcode;
  const [, packing, count] = /_(by|pck)([24])$/.exec(name) ?? [];
  if (packing) return loadSeveral(packing === "by" ? "components" : "bits", Number(count));
  if (name === "image_gather4h_pck") return sample(opcode, "gatherRow", fetchBitsOfRow);
  if (name === "image_get_resinfo") return querySizes;
  if (name === "image_get_lod") return sample(opcode, "lod");
  if (name === "image_gather4h") return sample(opcode, "gatherRow");
  if (name === "image_msaa_load") return load("samples");
  if (hasTrait(opcode, Trait.Sampler)) return sample(opcode, hasTrait(opcode, Trait.Gather) ? "gather" : "sample");
  if (hasTrait(opcode, Trait.Atomic)) return atomic(transferNamed(name)?.atomic ?? AtomicKind.ReverseSub);
  const form = name.includes("_pck") ? "bits" : "components";
  return name.startsWith("image_store") ? store(form) : load(name.endsWith("_sgn") ? "signedBits" : form);
}
