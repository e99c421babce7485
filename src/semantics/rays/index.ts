/** `image_bvh_intersect_ray` and its 64-bit form: one step of a walk through a bounding volume hierarchy. */
import { BVH_FIELDS, NO_NODE, NodeKind } from "../../guest/bvh.js";
import { access, Space } from "../../ir/access.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { imageAddressCount } from "../../isa/image.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import type { Opcode } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { halfOf, isNonzero, masked } from "../bits.js";
import type { Handler, Machine } from "../machine.js";
import { readDescriptor } from "../memory/bufferAccess.js";
import { fieldOf } from "../memory/bufferAddress.js";
import { widenHalf } from "../memory/channels.js";
import { displaced } from "../memory/flat.js";
import { readVgpr, writeVgpr } from "../registers.js";
import { intersectBoxes } from "./boxes.js";
import type { Ray } from "./floats.js";
import { intersectTriangle } from "./triangle.js";

export const MODELLED_RAYS: string =
  "ray intersection rounds as our own model does, since the hardware's isn't published";

const NODE_BYTES = 64;
/** A node of f32 boxes takes the room of two, and leaves the end of that unused. */
const BOXES_BYTES = 112;

function readAddress(m: Machine, i: Instruction): Value[] {
  return Array.from({ length: imageAddressCount(i) }, (_, index) =>
    readVgpr(m, i.registers.length > 0 ? (i.registers[index] ?? Operand.FirstVgpr) : i.address + index),
  );
}

/** With `a16`, the direction and its inverse are six f16s. */
function rayIn(b: Builder, words: readonly Value[], a16: boolean): Ray {
  const widenBoth = (word: Value): Value[] => [false, true].map((high) => widenHalf(b, halfOf(b, word, high)));
  const directions = a16 ? words.slice(4).flatMap(widenBoth) : words.slice(4);
  return {
    extent: words[0],
    origin: words.slice(1, 4),
    direction: directions.slice(0, 3),
    inverseDirection: directions.slice(3),
  };
}

function loadWords(m: Machine, enabled: Value, address: Value, start: number, end: number): Value[] {
  const words: Value[] = [];
  for (let offset = start; offset < end; offset += 16) {
    const tuple = m.load(access(Space.Global, 16), enabled, displaced(m, address, offset));
    for (let index = 0; index < 4; index++) words.push(m.element(tuple, index));
  }
  return words;
}

/** A node past the descriptor's last, or of a kind that is left to software, gives four `NO_NODE`s. */
export function rayIntersection({ name }: Opcode): Handler {
  const pointerWords = name.includes("bvh64") ? 2 : 1;
  return (m, i) => {
    const { b } = m;
    m.approximate(MODELLED_RAYS);
    const descriptor = readDescriptor(m, i.base);
    const field = (key: keyof typeof BVH_FIELDS): Value => fieldOf(b, descriptor, BVH_FIELDS[key]);
    const words = readAddress(m, i);
    const ray = rayIn(b, words.slice(pointerWords), i.has(Flag.A16));

    const kind = masked(b, words[0], 7);
    const index = b.shr64(b.pack(words[0], pointerWords === 2 ? words[1] : b.constant(0)), b.constant(3));
    const isPastEnd = b.ltU64(b.pack(descriptor[2], field("lastNodeHigh")), index);
    const isTested = b.both(b.invert(isPastEnd), b.leU(kind, b.constant(NodeKind.Boxes)));
    const base = b.shl64(b.pack(descriptor[0], field("baseHigh")), b.constant(8));
    const address = b.add64(base, b.shl64(index, b.constant(Math.log2(NODE_BYTES))));
    const reads = b.both(m.exec(), isTested);
    const node = [
      ...loadWords(m, reads, address, 0, NODE_BYTES),
      ...loadWords(m, b.both(reads, b.eq(kind, b.constant(NodeKind.Boxes))), address, NODE_BYTES, BOXES_BYTES),
    ];

    const children = intersectBoxes(b, ray, node, {
      halves: b.eq(kind, b.constant(NodeKind.HalfBoxes)),
      growth: field("boxGrowth"),
      sorts: isNonzero(b, field("sortsBoxes")),
    });
    const hit = intersectTriangle(b, ray, node, kind, isNonzero(b, field("givesBarycentrics")));
    const isTriangle = b.ltU(kind, b.constant(NodeKind.HalfBoxes));
    for (const [n, child] of children.entries()) {
      writeVgpr(m, i.dst + n, b.select(isTested, b.select(isTriangle, hit[n], child), b.constant(NO_NODE)), m.exec());
    }
  };
}
