import type { Encoding, Opcode } from "./opcode.js";
import type { Processor } from "./processor.js";
import { rowWithId, SLOTS } from "./tables/index.js";
import { ABSENT, SLOT_COUNT, slotOf } from "./tables/rows.js";

/** Of all processors together. Ids lie below it. */
export const OPCODE_COUNT: number = SLOTS.rdna.length;

/** By id, as they are met. */
const opcodes: (Opcode | undefined)[] = new Array(OPCODE_COUNT).fill(undefined);

export function opcodeWithId(id: number): Opcode {
  opcodes[id] ??= makeOpcode(id);
  return opcodes[id];
}

export function allOpcodes(): Opcode[] {
  return opcodes.map((_, id) => opcodeWithId(id));
}

function makeOpcode(id: number): Opcode {
  const { name, encoding, shape } = rowWithId(id);
  return {
    id,
    name,
    encoding,
    dst: shape.results[0] ?? "none",
    sdst: shape.results[1] ?? "none",
    src0: shape.sources[0] ?? "none",
    src1: shape.sources[1] ?? "none",
    src2: shape.sources[2] ?? "none",
    traits: shape.traits,
    immediate: shape.immediate,
  };
}

/** How one processor names and numbers an opcode. */
export interface Placement {
  readonly opcode: Opcode;
  readonly name: string;
  readonly encoding: Encoding;
  readonly number: number;
}

/** The opcodes that one processor has. Each is looked up when it is first met, and null stands for one that it lacks. */
export class InstructionSet {
  readonly gcn: boolean;
  private readonly byId: (Placement | null | undefined)[] = new Array(OPCODE_COUNT).fill(undefined);
  private readonly bySlot: (Opcode | null | undefined)[] = new Array(SLOT_COUNT).fill(undefined);
  private byName: Map<string, Placement> | undefined = undefined;

  constructor(readonly processor: Processor) {
    this.gcn = processor.family === "gfx7";
  }

  get placements(): Placement[] {
    return allOpcodes().flatMap((opcode) => this.find(opcode) ?? []);
  }

  numbered(encoding: Encoding, number: number): Opcode | undefined {
    const slot = slotOf(encoding, number);
    const known = this.bySlot[slot];
    return (known === undefined ? this.fill(slot) : known) ?? undefined;
  }

  named(name: string): Placement | undefined {
    this.byName ??= new Map(this.placements.map((placement) => [placement.name, placement]));
    return this.byName.get(name);
  }

  has(opcode: Opcode): boolean {
    return this.find(opcode) !== null;
  }

  placementOf(opcode: Opcode): Placement {
    const placement = this.find(opcode);
    if (!placement) throw new Error(`${this.processor.name} has no ${opcode.name}`);
    return placement;
  }

  /** Several rows have the slot if RDNA's processors use it for different instructions. */
  private fill(slot: number): Opcode | null {
    const slots = this.gcn ? SLOTS.gcn : SLOTS.rdna;
    let id = slots.indexOf(slot);
    while (id >= 0 && !this.has(opcodeWithId(id))) id = slots.indexOf(slot, id + 1);
    this.bySlot[slot] = id < 0 ? null : opcodeWithId(id);
    return this.bySlot[slot];
  }

  private find(opcode: Opcode): Placement | null {
    const { byId } = this;
    if (byId[opcode.id] === undefined) byId[opcode.id] = place(opcode, this.processor) ?? null;
    return byId[opcode.id] as Placement | null;
  }
}

function place(opcode: Opcode, processor: Processor): Placement | undefined {
  const { name, encoding, rdna, gcn, shape } = rowWithId(opcode.id);
  if (processor.family === "gfx7") {
    if (gcn === ABSENT) return undefined;
    return { opcode, name: shape.gcnName ?? name, encoding: shape.gcnEncoding ?? encoding, number: gcn };
  }
  if (rdna === ABSENT || (shape.feature && !processor.features.includes(shape.feature))) return undefined;
  return { opcode, name, encoding, number: rdna };
}

const instructionSets = new Map<string, InstructionSet>();
let latest: InstructionSet | undefined;

/** Cheap enough to call for each instruction. */
export function instructionSetOf(processor: Processor): InstructionSet {
  return latest !== undefined && latest.processor.name === processor.name ? latest : turnTo(processor);
}

function turnTo(processor: Processor): InstructionSet {
  latest = instructionSets.get(processor.name) ?? new InstructionSet(processor);
  instructionSets.set(processor.name, latest);
  return latest;
}

/** By id, as they are met. */
const consoleOnly: boolean[] = new Array(OPCODE_COUNT);

/** Whether this is one of the PS5's instructions that LLVM doesn't know. */
export function isConsoleOnly(opcode: Opcode): boolean {
  consoleOnly[opcode.id] ??= rowWithId(opcode.id).shape.feature === "ps5";
  return consoleOnly[opcode.id];
}
