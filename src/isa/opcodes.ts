import { Encoding, type Opcode } from "./opcode.js";
import type { Processor } from "./processor.js";
import { dataShareRows } from "./tables/dataShare.js";
import { imageRows } from "./tables/image.js";
import { memoryRows } from "./tables/memory.js";
import { ABSENT, type Row } from "./tables/rows.js";
import { scalarRows } from "./tables/scalar.js";
import { vectorRows } from "./tables/vector.js";

const ROWS: readonly Row[] = [...scalarRows(), ...vectorRows(), ...dataShareRows(), ...memoryRows(), ...imageRows()];

/** The opcodes of all processors, by id. */
export const OPCODES: readonly Opcode[] = ROWS.map(({ name, encoding, shape }, id) => ({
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
}));

/** How one processor names and numbers an opcode. */
export interface Placement {
  readonly opcode: Opcode;
  readonly name: string;
  readonly encoding: Encoding;
  readonly number: number;
}

/** VOP3's numbers are the widest. */
const NUMBER_BITS = 10;

/** The opcodes that one processor has. */
export class InstructionSet {
  readonly gcn: boolean;
  readonly placements: Placement[] = [];
  private readonly byId: (Placement | undefined)[] = new Array(OPCODES.length).fill(undefined);
  private readonly byNumber: (Opcode | undefined)[] = new Array((Encoding.Exp + 1) << NUMBER_BITS).fill(undefined);
  private byName: Map<string, Placement> | undefined = undefined;

  constructor(readonly processor: Processor) {
    this.gcn = processor.family === "gfx7";
    for (const opcode of OPCODES) {
      const placement = place(opcode, processor);
      if (!placement) continue;
      this.placements.push(placement);
      this.byId[opcode.id] = placement;
      this.byNumber[(placement.encoding << NUMBER_BITS) | placement.number] = opcode;
    }
  }

  numbered(encoding: Encoding, number: number): Opcode | undefined {
    return this.byNumber[(encoding << NUMBER_BITS) | number];
  }

  named(name: string): Placement | undefined {
    this.byName ??= new Map(this.placements.map((placement) => [placement.name, placement]));
    return this.byName.get(name);
  }

  has(opcode: Opcode): boolean {
    return this.byId[opcode.id] !== undefined;
  }

  placementOf(opcode: Opcode): Placement {
    const placement = this.byId[opcode.id];
    if (!placement) throw new Error(`${this.processor.name} has no ${opcode.name}`);
    return placement;
  }
}

function place(opcode: Opcode, processor: Processor): Placement | undefined {
  const { name, encoding, rdna, gcn, shape } = ROWS[opcode.id];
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

/** Whether this is one of the PS5's instructions that LLVM doesn't know. */
export function isConsoleOnly(opcode: Opcode): boolean {
  return ROWS[opcode.id].shape.feature === "ps5";
}
