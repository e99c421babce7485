/** The meanings of SOPK's and SOPP's 16 bits. A value that its symbolic form can't express is printed as a number. */
import { bits } from "../binary/fields.js";
import type { Instruction } from "../instruction.js";
import { Immediate } from "../opcode.js";
import type { Family } from "../processor.js";
import { hex, smallDecimal } from "./constants.js";
import type { Labels, Reader, Slot } from "./syntax.js";

/** Prints and parses a value symbolically, or gives `undefined` to fall back to a number. */
interface Notation {
  print(value: number): string | undefined;
  parse(reader: Reader): number | undefined;
}

function slotFor(notation: Notation): Slot {
  return {
    print: ({ immediate }) => notation.print(immediate) ?? hex(immediate),
    parse(reader: Reader): void {
      reader.instruction.immediate = notation.parse(reader) ?? reader.integer(-0x8000, 0xffff, "the operand") & 0xffff;
    },
  };
}

function plain(print: (value: number) => string): Notation {
  return { print, parse: () => undefined };
}

/** A name from `names`, or a number up to `most`. */
function nameOrNumber(reader: Reader, names: readonly string[], prefix: RegExp, most: number, what: string): number {
  return names.length > 0 && prefix.test(reader.peekWord()) ? reader.choose(names) : reader.integer(0, most, what);
}

/** Each counter is a mask of bits, which need not be adjacent. One that isn't named stays at its maximum. */
function counters(masks: Record<string, number>): Notation {
  const entries = Object.entries(masks);
  const all = entries.reduce((union, [, mask]) => union | mask, 0);
  const positions = (mask: number): number[] => Array.from({ length: 16 }, (_, i) => i).filter((i) => (mask >> i) & 1);
  return {
    print(value: number): string | undefined {
      if (value & ~all) return undefined;
      const shown = entries.filter(([, mask]) => value === all || (value & mask) !== mask);
      const count = (mask: number): number => positions(mask).reduce((n, bit, i) => n | (bits(value, bit, 1) << i), 0);
      return shown.map(([name, mask]) => `${name}(${count(mask)})`).join(" ");
    },
    parse(reader: Reader): number | undefined {
      if (!reader.peek(/\w+\s*\(/y)) return undefined;
      let value = all;
      do {
        const [name, mask] = entries[reader.choose(Object.keys(masks))];
        const places = positions(mask);
        reader.expect("(");
        const count = reader.integer(0, (1 << places.length) - 1, name);
        reader.expect(")");
        value = places.reduce((word, bit, i) => word | (bits(count, i, 1) << bit), value & ~mask);
      } while (reader.take("&") || reader.take(",") || !reader.atEnd);
      return value;
    },
  };
}

function waitCounts(family: Family): Notation {
  if (family === "gfx7") return counters({ vmcnt: 0x000f, expcnt: 0x0070, lgkmcnt: 0x0f00 });
  return counters({ vmcnt: 0xc00f, expcnt: 0x0070, lgkmcnt: 0x3f00 });
}

function dependencyCounts(family: Family): Notation {
  return counters({
    ...(family === "gfx10.3" && { depctr_hold_cnt: 0x0080 }),
    depctr_sa_sdst: 0x0001,
    depctr_va_vdst: 0xf000,
    depctr_va_sdst: 0x0e00,
    depctr_va_ssrc: 0x0100,
    depctr_va_vcc: 0x0002,
    depctr_vm_vsrc: 0x001c,
  });
}

/** Names by number, from groups that each start at a number. */
function numbered(prefix: string, groups: Record<number, string | undefined>): string[] {
  const names: string[] = [];
  for (const [first, words = ""] of Object.entries(groups)) {
    for (const [i, word] of words.split(" ").entries()) names[Number(first) + i] = prefix + word;
  }
  return names;
}

function hardwareRegister(family: Family): Notation {
  const names = numbered("HW_REG_", {
    1: "MODE STATUS TRAPSTS",
    5: "GPR_ALLOC LDS_ALLOC IB_STS",
    ...(family === "gfx7"
      ? { 4: "HW_ID" }
      : { 15: "SH_MEM_BASES TBA_LO TBA_HI TMA_LO TMA_HI FLAT_SCR_LO FLAT_SCR_HI", 23: "HW_ID1 HW_ID2 POPS_PACKER" }),
    ...(family === "gfx10.1" && { 22: "XNACK_MASK" }),
    ...(family === "gfx10.3" && { 29: "SHADER_CYCLES" }),
  });
  return {
    print(value: number): string {
      const [id, offset, size] = [bits(value, 0, 6), bits(value, 6, 5), bits(value, 11, 5) + 1];
      return `hwreg(${names[id] ?? id}${offset === 0 && size === 32 ? "" : `, ${offset}, ${size}`})`;
    },
    parse(reader: Reader): number | undefined {
      if (!reader.takeWordAnd("hwreg", "(")) return undefined;
      const id = nameOrNumber(reader, names, /^HW_REG_/, 63, "the register");
      let [offset, size] = [0, 32];
      if (reader.take(",")) {
        offset = reader.integer(0, 31, "the offset");
        reader.expect(",");
        size = reader.integer(1, 32, "the width");
      }
      reader.expect(")");
      return id | (offset << 6) | ((size - 1) << 11);
    },
  };
}

function message(family: Family): Notation {
  const gcn = family === "gfx7";
  const rdnaOnly = {
    4: "SAVEWAVE STALL_WAVE_GEN HALT_WAVES ORDERED_PS_DONE EARLY_PRIM_DEALLOC GS_ALLOC_REQ GET_DOORBELL GET_DDID",
  };
  const names = numbered("MSG_", { 1: "INTERRUPT GS GS_DONE", 15: "SYSMSG", ...(!gcn && rdnaOnly) });
  const operations: Record<string, string[] | undefined> = {
    MSG_GS: numbered("GS_OP_", { 1: "CUT EMIT EMIT_CUT" }),
    MSG_GS_DONE: numbered("GS_OP_", { 0: "NOP CUT EMIT EMIT_CUT" }),
    MSG_SYSMSG: numbered("SYSMSG_OP_", {
      1: `ECC_ERR_INTERRUPT REG_RD${gcn ? " HOST_TRAP_ACK" : ""}`,
      4: "TTRACE_PC",
    }),
  };
  return {
    print(value: number): string {
      const [id, operation, stream] = [bits(value, 0, 4), bits(value, 4, 3), bits(value, 8, 2)];
      if (value & ~0x37f) return String(value);
      const operationName = operations[names[id]]?.[operation];
      if (operationName?.startsWith("GS") && operation !== 0)
        return `sendmsg(${names[id]}, ${operationName}, ${stream})`;
      if (operationName && stream === 0) return `sendmsg(${names[id]}, ${operationName})`;
      if (names[id] && !operations[names[id]] && value === id) return `sendmsg(${names[id]})`;
      return `sendmsg(${id}, ${operation}, ${stream})`;
    },
    parse(reader: Reader): number | undefined {
      if (!reader.takeWordAnd("sendmsg", "(")) return undefined;
      const id = nameOrNumber(reader, names, /^MSG_/, 15, "the message");
      const known = operations[names[id]];
      const operation = reader.take(",") ? nameOrNumber(reader, known ?? [], /_OP_/, 7, "the operation") : 0;
      const stream = reader.take(",") ? reader.integer(0, 3, "the stream") : 0;
      reader.expect(")");
      return id | (operation << 4) | (stream << 8);
    },
  };
}

const VERSIONS = numbered("UC_VERSION_", { 0: "GFX7", 4: "GFX10", 6: "GFX11", 9: "GFX12" });
const VERSION_BITS = numbered("UC_VERSION_", { 13: "W64_BIT W32_BIT MDP_BIT" });

const VERSION: Notation = {
  print(value: number): string | undefined {
    if (value & 0x1f00) return undefined;
    const set = VERSION_BITS.filter((_, bit) => bits(value, bit, 1));
    const version = VERSIONS[value & 0xff] ?? String(value & 0xff);
    return set.reduce((text, name, index) => `${index > 0 ? `(${text})` : text}|${name}`, version);
  },
  parse(reader: Reader): number | undefined {
    if (!reader.line.includes("UC_VERSION_")) return undefined;
    reader.match(/\(*/y);
    let value = reader.sees("UC_VERSION_") ? reader.choose(VERSIONS) : Number(reader.term().number & 0xffffn);
    while (reader.match(/\)?\s*\|/y)) value |= 1 << reader.choose(VERSION_BITS);
    return value;
  },
};

/** A label is where the branch leads; a plain number is the encoded count of words. */
const BRANCH: Slot = {
  print: (instruction: Instruction, labels?: Labels) =>
    labels?.get(instruction.branchTarget) ?? String(instruction.immediate),
  parse(reader: Reader): void {
    const column = reader.position;
    const value = reader.expression();
    if (reader.isPlaceholder(value)) return;
    const words = value.symbolic ? (Number(value.number) - reader.scope.pc - 4) / 4 : Number(value.number);
    if (!Number.isInteger(words)) reader.fail("the target is not on a word boundary", column);
    if (words < -0x8000 || words > (value.symbolic ? 0x7fff : 0xffff)) {
      reader.fail(`the target is ${words} words away, and a branch reaches from -32768 to 32767`, column);
    }
    reader.instruction.immediate = words & 0xffff;
  },
};

export function immediateSlot(kind: Immediate, family: Family): Slot {
  switch (kind) {
    case Immediate.Branch:
      return BRANCH;
    case Immediate.WaitCounts:
      return slotFor(waitCounts(family));
    case Immediate.DependencyCounts:
      return slotFor(dependencyCounts(family));
    case Immediate.HardwareRegister:
      return slotFor(hardwareRegister(family));
    case Immediate.Message:
      return slotFor(message(family));
    case Immediate.Version:
      return slotFor(VERSION);
    case Immediate.Optional:
      return slotFor(plain(String));
    default:
      return slotFor(plain(kind === Immediate.Hex ? hex : smallDecimal));
  }
}
