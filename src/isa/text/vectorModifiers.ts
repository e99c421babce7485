/** What follows a vector ALU instruction's operands. */
import { isDppControl } from "../binary/vector.js";
import { Flag, type Instruction } from "../instruction.js";
import { hex } from "./constants.js";
import { flag, type Modifier, named, numeric, parseList, printList, type Reader } from "./syntax.js";

export const CLAMP = flag("clamp", Flag.Clamp);

const OMODS = ["", "mul:2", "mul:4", "div:2"];

export const OMOD: Modifier = {
  print: ({ omod }) => OMODS[omod],
  parse(reader: Reader): boolean {
    const column = reader.position;
    const name = ["mul", "div"].find((candidate) => reader.takeWordAnd(candidate, ":"));
    if (!name) return false;
    const factor = reader.integer(1, 4, name);
    reader.instruction.omod = factor === 1 ? 0 : OMODS.indexOf(`${name}:${factor}`);
    if (reader.instruction.omod < 0) reader.fail("the output modifiers are mul:2, mul:4 and div:2", column);
    return true;
  },
};

/** VOP3's `op_sel`: a bit for each source, and then the destination's. */
export function halfSelect(sources: number, withDestination: boolean): Modifier {
  const count = sources + Number(withDestination);
  const mask = (1 << sources) - 1;
  return named(
    "op_sel",
    ({ opSel }) => (opSel ? printList((opSel & mask) | ((opSel >> 3) << sources), count, 1) : ""),
    (reader, instruction) => {
      const list = parseList(reader, 1, 4, 1) & ((1 << count) - 1);
      instruction.opSel = (list & mask) | ((list >> sources) << 3);
    },
  );
}

/** One of VOP3P's lists, with a bit for each source. The bits of absent sources keep their default. */
export function sourceBits(
  name: string,
  field: "opSel" | "opSelHi" | "neg" | "abs",
  sources: number,
  preset: boolean,
): Modifier {
  const mask = (1 << sources) - 1;
  return named(
    name,
    (instruction) =>
      (instruction[field] & mask) === (preset ? mask : 0) ? "" : printList(instruction[field], sources, 1),
    (reader, instruction) => {
      instruction[field] = (instruction[field] & ~mask) | (parseList(reader, 1, 4, 1) & mask);
    },
  );
}

function choice(
  name: string,
  field: "dstSelect" | "dstUnused" | "src0Select" | "src1Select",
  names: readonly string[],
): Modifier {
  return named(
    name,
    (instruction) => names[instruction[field]],
    (reader, instruction) => {
      (instruction[field] as number) = reader.choose(names);
    },
  );
}

const SELECTS = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];

export const DST_SELECT = choice("dst_sel", "dstSelect", SELECTS);
export const DST_UNUSED = choice("dst_unused", "dstUnused", ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"]);
export const SRC0_SELECT = choice("src0_sel", "src0Select", SELECTS);
export const SRC1_SELECT = choice("src1_sel", "src1Select", SELECTS);

/** Stands in `dppControl` until the text gives one. */
export const NO_DPP_CONTROL = -1;

const ROW_CONTROLS = { row_shl: 0x100, row_shr: 0x110, row_ror: 0x120, row_share: 0x150, row_xmask: 0x160 };
const MIRRORS = { row_mirror: 0x140, row_half_mirror: 0x141 };

function rowControl(name: string, first: number): Modifier {
  return named(
    name,
    ({ dppControl }) => ((dppControl & ~0xf) === first ? String(dppControl & 0xf) : ""),
    (reader, instruction) => {
      instruction.dppControl = first + reader.integer(isDppControl(first) ? 0 : 1, 15, name);
    },
  );
}

function mirror(name: string, control: number): Modifier {
  return {
    print: ({ dppControl }) => (dppControl === control ? name : ""),
    parse(reader: Reader): boolean {
      if (!reader.takeWord(name)) return false;
      reader.instruction.dppControl = control;
      return true;
    },
  };
}

function laneList(name: string, count: number, size: number): Modifier {
  return named(
    name,
    ({ dppControl }) => (dppControl >> (count * size) ? "" : printList(dppControl, count, size)),
    (reader, instruction) => {
      instruction.dppControl = parseList(reader, count, count, size);
    },
  );
}

function valuedFlag(name: string, bit: Flag, isSet: (value: number) => boolean): Modifier {
  return named(
    name,
    (instruction: Instruction) => (instruction.has(bit) ? "1" : ""),
    (reader, instruction) => {
      if (isSet(reader.integer(0, 1, name))) instruction.flags |= bit;
    },
  );
}

const FETCH_INACTIVE = valuedFlag("fi", Flag.FetchInactive, (value) => value === 1);

export const DPP16_MODIFIERS: readonly Modifier[] = [
  laneList("quad_perm", 4, 2),
  ...Object.entries(ROW_CONTROLS).map(([name, first]) => rowControl(name, first)),
  ...Object.entries(MIRRORS).map(([name, control]) => mirror(name, control)),
  numeric("row_mask", "rowMask", 0, 15, hex),
  numeric("bank_mask", "bankMask", 0, 15, hex),
  // AMD's own syntax sets the bit with `bound_ctrl:0`, and LLVM takes both.
  valuedFlag("bound_ctrl", Flag.BoundCtrl, () => true),
  FETCH_INACTIVE,
];

export const DPP8_MODIFIERS: readonly Modifier[] = [laneList("dpp8", 8, 3), FETCH_INACTIVE];
