/** The `buffer_*` instructions that move bytes without converting them. */
import { Flag } from "../../isa/instruction.js";
import type { Opcode } from "../../isa/opcode.js";
import type { Support } from "../refusal.js";
import { writeVgpr } from "../registers.js";
import { accessBuffer, placeOf, writtenLanes } from "./bufferAccess.js";
import { formattedBuffer } from "./formatted.js";
import { Action, deliver, dwordsIn, requestOf, transferNamed } from "./transfer.js";

export function bufferMemory(opcode: Opcode): Support {
  const { name } = opcode;
  if (name.includes("_format_")) return formattedBuffer(opcode);
  const transfer = transferNamed(name);
  if (!transfer) return undefined;
  return (m, i) => {
    const { b } = m;
    const place = placeOf(m, i);
    const value = accessBuffer(m, place, m.exec(), requestOf(m, i, transfer));
    if (transfer.action === Action.Store && !i.has(Flag.Lds)) return;
    const written = writtenLanes(m, place);
    deliver(m, i, transfer, value, written);
    // All memory is resident, so the status that `tfe` asks for never reports a failure.
    if (i.has(Flag.Tfe) && transfer.action === Action.Load) {
      writeVgpr(m, i.dst + dwordsIn(transfer.bytes), b.constant(0), written);
    }
  };
}
