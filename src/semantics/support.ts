/** How faithfully each instruction is carried out, read from the tables that carry it out. */
import { hasTrait, type Opcode, Trait } from "../isa/opcode.js";
import { instructionSetOf } from "../isa/opcodes.js";
import type { Processor } from "../isa/processor.js";
import { supportFor } from "./execute.js";
import { TRANSCENDENTALS } from "./floats/transcendentals.js";
import { UNORDERED } from "./memory/gds.js";
import { MODELLED_RAYS } from "./rays/index.js";
import { APPROXIMATED_REGISTERS } from "./scalar/hardwareRegisters.js";

export const FIDELITIES = ["exact", "approximate", "refused"] as const;
export type Fidelity = (typeof FIDELITIES)[number];

export interface OpcodeSupport {
  /** The processor's own mnemonic. */
  readonly name: string;
  readonly status: Fidelity;
  /** How it is approximated, or why it is refused. */
  readonly detail?: string;
}

function approximationOf(opcode: Opcode): string | undefined {
  const { name } = opcode;
  if (name in TRANSCENDENTALS) return "follows the true function, since the hardware's approximation isn't published";
  if (name === "ds_ordered_count") return UNORDERED;
  if (hasTrait(opcode, Trait.Ray)) return MODELLED_RAYS;
  if (/_(by|pck)[24]$|4h_pck$/.test(name)) return "the order of its texels is assumed, since AMD gives no layout";
  if (hasTrait(opcode, Trait.Sampler)) return "filters and levels of detail follow a model of the texture unit";
  if (/^v_interp_p/.test(name)) return "the attribute's terms come from our own rasteriser, and the sum is fused";
  return APPROXIMATED_REGISTERS[name];
}

function describe(name: string, opcode: Opcode): OpcodeSupport {
  const support = supportFor(opcode);
  if (typeof support !== "function") return { name, status: "refused", detail: support.cause };
  const detail = approximationOf(opcode);
  return detail ? { name, status: "approximate", detail } : { name, status: "exact" };
}

/** Every instruction of a processor, by name. */
export function supportTable(processor: Processor): OpcodeSupport[] {
  const rows = instructionSetOf(processor).placements.map(({ name, opcode }) => describe(name, opcode));
  return rows.sort((left, right) => (left.name < right.name ? -1 : 1));
}
