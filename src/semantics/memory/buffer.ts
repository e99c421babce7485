/** The `buffer_*` instructions that move bytes without converting them. */
import { Flag, type Instruction } from "../../isa/instruction.js";
import type { Opcode } from "../../isa/opcode.js";
import { plus } from "../bits.js";
import type { Machine } from "../machine.js";
import type { Support } from "../refusal.js";
import { readVgpr, readWord, writeVgpr } from "../registers.js";
import { accessBuffer, type BufferPlace, describesBuffer, readDescriptor } from "./bufferAccess.js";
import { Action, deliver, dwordsIn, requestOf, transferNamed } from "./transfer.js";

function placeOf(m: Machine, i: Instruction): BufferPlace {
  const { b } = m;
  const indexed = i.has(Flag.Idxen);
  return {
    descriptor: readDescriptor(m, i.base),
    index: indexed ? readVgpr(m, i.address) : b.constant(0),
    offset: i.has(Flag.Offen) ? plus(b, readVgpr(m, i.address + (indexed ? 1 : 0)), i.offset) : b.constant(i.offset),
    soffset: readWord(m, i, i.soffset),
  };
}

export function bufferMemory({ name }: Opcode): Support {
  if (name.includes("_format_")) return { cause: "formatted buffer access isn't supported yet" };
  const transfer = transferNamed(name);
  if (!transfer) return undefined;
  return (m, i) => {
    const { b } = m;
    const place = placeOf(m, i);
    const value = accessBuffer(m, place, m.exec(), requestOf(m, i, transfer));
    // A descriptor of another type leaves the registers as they were.
    const written = b.both(m.exec(), describesBuffer(b, place.descriptor));
    deliver(m, i, transfer, value, written);
    // All memory is resident, so the status that `tfe` asks for never reports a failure.
    if (i.has(Flag.Tfe) && transfer.action === Action.Load) {
      writeVgpr(m, i.dst + dwordsIn(transfer.bytes), b.constant(0), written);
    }
  };
}
