/** MIMG and EXP. */
import { addressPartsOf, DIMENSIONS, imageAddressCount, imageDataCount } from "../image.js";
import { Flag, type Instruction } from "../instruction.js";
import { hasTrait, type Opcode, Trait } from "../opcode.js";
import { Operand } from "../operand.js";
import { type Architecture, isGcn } from "../processor.js";

import { hex } from "./constants.js";
import { DLC, dataSlot, GLC, SLC, TFE } from "./memorySyntax.js";
import { parseRange, registers, requireCount, Takes } from "./operands.js";
import { printRegister } from "./registers.js";
import { flag, named, numeric, type Reader, type Slot, type Syntax, those } from "./syntax.js";

/** Stands in `dim` until the text gives one. */
const NO_DIMENSION = -1;
const DIMENSION_NAMES = DIMENSIONS.map(({ name }) => name);

const DIMENSION = named(
  "dim",
  ({ dim }) => `SQ_RSRC_IMG_${DIMENSION_NAMES[dim]}`,
  (reader, instruction) => {
    reader.take("SQ_RSRC_IMG_");
    instruction.dim = reader.choose(DIMENSION_NAMES);
  },
);

function parseVgpr(reader: Reader): number {
  const column = reader.position;
  const range = parseRange(reader, Takes.Vgpr);
  requireCount(reader, range, 1, column);
  return range.first;
}

/** One range, or a list of single registers (NSA). GCN's text doesn't say how many are read, so any range will do. */
function addressSlot(gcn: boolean): Slot {
  return {
    print(instruction: Instruction): string {
      const { address, registers: list } = instruction;
      if (list.length > 0) return `[${list.map((register) => printRegister(register, 1, gcn)).join(", ")}]`;
      return printRegister(address, imageAddressCount(instruction), gcn);
    },
    parse(reader: Reader): void {
      const { instruction, position: column } = reader;
      const list: number[] = [];
      if (!gcn && reader.take("[")) {
        do list.push(parseVgpr(reader));
        while (reader.take(","));
        reader.expect("]");
      }
      const range = list.length > 0 ? { first: list[0], count: list.length } : parseRange(reader, Takes.Vgpr);
      instruction.address = range.first;
      if (list.length > 1) instruction.registers = list;
      reader.deferred.push(() => {
        const count = imageAddressCount(instruction);
        const padded = list.length === 0 && range.count === 8 && count >= 5 && count < 8;
        if (!gcn && !padded) requireCount(reader, range, count, column);
      });
    },
  };
}

function brokenImageRule(instruction: Instruction): string | undefined {
  const { opcode, channels, dim } = instruction;
  if (dim === NO_DIMENSION) return "dim is missing, as in dim:SQ_RSRC_IMG_2D";
  if (hasTrait(opcode, Trait.Gather) && ![1, 2, 4, 8].includes(channels)) return "a gather's dmask has exactly one bit";
  if (opcode.name === "image_msaa_load" && !DIMENSION_NAMES[dim].includes("MSAA")) return "dim must be an MSAA one";
  const { coordinates, level } = addressPartsOf(opcode);
  if (DIMENSION_NAMES[dim] === "2D_MSAA_ARRAY" && ((coordinates && level) || hasTrait(opcode, Trait.Sampler))) {
    return "a multisampled image has no levels and can't be filtered";
  }
  if (hasTrait(opcode, Trait.Gather) && imageDataCount(instruction) === 3)
    return "a gather can't have both d16 and tfe";
  if (!hasTrait(opcode, Trait.Atomic)) return undefined;
  const masks = opcode.name.endsWith("cmpswap") ? [0x3, 0xf] : [0x1, 0x3];
  return masks.includes(channels) ? undefined : `this atomic's dmask is ${masks.map(hex).join(" or ")}`;
}

export function imageSyntax(opcode: Opcode, arch: Architecture): Syntax {
  const gcn = isGcn(arch);
  const a16 = flag("a16", Flag.A16);
  const operands = those(
    dataSlot(opcode, Takes.Vgpr, arch),
    addressSlot(gcn),
    // LLVM writes eight registers even under `r128`.
    registers("base", Takes.Sgpr, hasTrait(opcode, Trait.Ray) ? 4 : 8, arch),
    hasTrait(opcode, Trait.Sampler) && registers("sampler", Takes.Sgpr, 4, arch),
  );
  if (hasTrait(opcode, Trait.Ray)) {
    const start = (instruction: Instruction): void => {
      instruction.channels = 0xf;
      instruction.flags = Flag.Unorm | Flag.R128;
    };
    return { operands, modifiers: [a16], start };
  }
  const converts = !hasTrait(opcode, Trait.Atomic) && !/_pck|_get_/.test(opcode.name);
  return {
    operands,
    modifiers: those(
      numeric("dmask", "channels", 0, 0xf, (mask) => (mask ? hex(mask) : "")),
      !gcn && DIMENSION,
      flag("unorm", Flag.Unorm),
      GLC,
      SLC,
      !gcn && DLC,
      flag("r128", Flag.R128),
      !gcn && a16,
      TFE,
      flag("lwe", Flag.Lwe),
      gcn && flag("da", Flag.Da),
      !gcn && converts && flag("d16", Flag.D16),
    ),
    start(instruction: Instruction): void {
      if (!gcn) instruction.dim = NO_DIMENSION;
    },
    check: brokenImageRule,
  };
}

function exportTargets(gcn: boolean): string[] {
  const names: string[] = [];
  const run = (first: number, prefix: string, count: number): void => {
    for (let i = 0; i < count; i++) names[first + i] = count > 1 ? prefix + i : prefix;
  };
  run(0, "mrt", 8);
  run(8, "mrtz", 1);
  run(9, "null", 1);
  run(12, "pos", gcn ? 4 : 5);
  if (!gcn) run(20, "prim", 1);
  run(32, "param", 32);
  return names;
}

/** The target and the sources are one slot, because no comma parts them. `compr` shows each register twice. */
function exportSlot(gcn: boolean): Slot {
  const targets = exportTargets(gcn);
  return {
    print(instruction: Instruction): string {
      const { target, channels, registers: list } = instruction;
      const sources = [0, 1, 2, 3].map((i) =>
        (channels >> i) & 1 ? printRegister(list[instruction.has(Flag.Compressed) ? i >> 1 : i], 1, gcn) : "off",
      );
      return `${targets[target] ?? `invalid_target_${target}`} ${sources.join(", ")}`;
    },
    parse(reader: Reader): void {
      const { instruction } = reader;
      instruction.target = reader.choose(targets, "a target, such as mrt0, mrtz, null, pos0 or param0");
      const written = [0, 1, 2, 3].map(() => {
        reader.take(",");
        return reader.takeWord("off") ? Operand.None : parseVgpr(reader);
      });
      reader.deferred.push(() => {
        const compressed = instruction.has(Flag.Compressed);
        const stored = compressed ? [written[0], written[2], Operand.None, Operand.None] : written;
        for (let i = 0; i < 4; i++) {
          if (stored[compressed ? i >> 1 : i] !== Operand.None) instruction.channels |= 1 << i;
        }
        instruction.registers = stored.map((register) => Math.max(register, Operand.FirstVgpr));
      });
    },
  };
}

export function exportSyntax(arch: Architecture): Syntax {
  return {
    operands: [exportSlot(isGcn(arch))],
    modifiers: [flag("done", Flag.Done), flag("compr", Flag.Compressed), flag("vm", Flag.ValidMask)],
  };
}
