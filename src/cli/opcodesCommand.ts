/** `opcodes`. */

import { processorNamed } from "../isa/processor.js";
import { FIDELITIES, supportTable } from "../semantics/support.js";
import { printLine } from "./output.js";

interface OpcodesOptions {
  readonly arch: string;
  readonly json?: boolean;
}

export function opcodesCommand({ arch, json }: OpcodesOptions): void {
  const opcodes = supportTable(processorNamed(arch));
  const counts = FIDELITIES.map((status) => [status, opcodes.filter((row) => row.status === status).length] as const);
  if (json) {
    printLine(JSON.stringify({ arch, totals: Object.fromEntries(counts), opcodes }));
    return;
  }
  const nameWidth = Math.max(...opcodes.map(({ name }) => name.length));
  const lines = opcodes.map(
    ({ name, status, detail }) => `${name.padEnd(nameWidth)}  ${status}${detail ? `: ${detail}` : ""}`,
  );
  const totals = counts.map(([status, count]) => `${count} ${status}`).join(", ");
  printLine(`${lines.join("\n")}\n\n${arch}: ${opcodes.length} instructions, ${totals}`);
}
