import { expect, test } from "vitest";
import { instructionSetOf } from "../../src/isa/opcodes.js";
import { processorNamed } from "../../src/isa/processor.js";
import { NO_MEANING, supportFor } from "../../src/semantics/execute.js";

test.each(["gfx1013", "gfx1030", "gfx700"])("every opcode of %s has a meaning, or a reason for having none", (name) => {
  const opcodes = instructionSetOf(processorNamed(name)).placements.map(({ opcode }) => opcode);
  expect(opcodes.length).toBeGreaterThan(name === "gfx700" ? 800 : 1000);
  expect(opcodes.filter((opcode) => supportFor(opcode) === NO_MEANING).map((opcode) => opcode.name)).toEqual([]);
});
