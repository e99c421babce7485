/** The descriptor and the nodes of a bounding volume hierarchy, as RDNA 2's ray instructions read them. */
import type { DescriptorField } from "./descriptorField.js";

export const BVH_FIELDS = {
  /** Word 0 and these bits are the base, in units of 256 bytes. */
  baseHigh: { word: 1, offset: 0, width: 8 },
  /** Boxes are taken to end later by this many 2^-24ths of their distance. */
  boxGrowth: { word: 1, offset: 23, width: 8 },
  sortsBoxes: { word: 1, offset: 31, width: 1 },
  /** Word 2 and these bits are the number of the last node, in units of 64 bytes. */
  lastNodeHigh: { word: 3, offset: 0, width: 10 },
  givesBarycentrics: { word: 3, offset: 24, width: 1 },
} as const satisfies Record<string, DescriptorField>;

/** A node pointer's three low bits; the rest count 64 bytes. The first four kinds are the triangles of one node. */
export const enum NodeKind {
  HalfBoxes = 4,
  Boxes = 5,
}

export const NO_NODE: number = -1;

/** A node of boxes starts with a pointer for each. Their corners follow: the least x, y and z, then the greatest. */
export const BOXES_PER_NODE: number = 4;

/** A node of triangles holds five vertices, of which each kind takes three. */
export const TRIANGLE_VERTICES: readonly (readonly number[])[] = [
  [0, 1, 2],
  [1, 3, 2],
  [2, 3, 4],
  [2, 4, 0],
];

/** This word follows the vertices. With barycentrics, its byte for each kind names the vertices whose weights are given. */
export const TRIANGLE_ID_WORD: number = 15;
