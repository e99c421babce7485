/** What a load, store or atomic does, packed into the operation's immediate. */
export type Access = number & { readonly brand: "Access" };

export const enum Space {
  /** Guest memory, by a wide address whose bits above 47 are ignored. A stray access is reported. */
  Global,
  /** The workgroup's LDS, by a word. Each dword or smaller piece out of range reads as zero and isn't written. */
  Lds,
  /** The lane's own scratch, by a word, with the same rule. */
  Scratch,
  /** After lowering: the host's memory, by device address. */
  Device,
  /** After lowering: the host's workgroup array, by word index. */
  Workgroup,
  /** After lowering: the invocation's own array, by word index. */
  Private,
  /** After lowering: the address table, by row. */
  Table,
  /** An image, by a bundle: the guest's request until resources are bound, and then a `HostImageAccess`. */
  Image,
}

/** `atomicUpdate` says what each one leaves in memory. */
export const enum AtomicKind {
  Swap,
  /** Stores `data` where memory equals `extra`. */
  CompareSwap,
  Add,
  Sub,
  MinS,
  MinU,
  MaxS,
  MaxU,
  And,
  Or,
  Xor,
  Increment,
  Decrement,
  ReverseSub,
  ClampedSub,
  /** Clears the bits of `data`, then sets those of `extra`. */
  MaskOr,
  Wrap,
  ConditionalSwap,
  FloatAdd,
  FloatMin,
  FloatMax,
  FloatCompareSwap,
}

const COHERENT = 1 << 8;
/** Only for a load, which has no `AtomicKind` here. */
const ACROSS_QUAD = 1 << 9;
/** Only for a load or store on the device. */
const ALIGNED_AS_WHOLE = 1 << 10;
/** Only for a load from an image. */
const GIVES_FLOATS = 1 << 11;
const FURTHER_PIECE = 1 << 14;
/** Only until lowering, which needs these bits for `withUpdate`. */
const UNSEEN = 1 << 15;

/**
 * `bytes` is 1, 2, 4, 8, 12 or 16; for an atomic, 4 or 8. Loads and stores may be unaligned.
 * A coherent access sees other waves' writes without a fence, as with `glc`.
 */
export function access(space: Space, bytes: number, coherent: boolean = false): Access {
  return (space | (bytes << 3) | (coherent ? COHERENT : 0)) as Access;
}

export function atomicAccess(space: Space, bytes: number, kind: AtomicKind): Access {
  return (access(space, bytes) | (kind << 9)) as Access;
}

export function spaceOf(what: Access): Space {
  return what & 7;
}

export function bytesOf(what: Access): number {
  return (what >> 3) & 31;
}

export function isCoherent(what: Access): boolean {
  return (what & COHERENT) !== 0;
}

export function atomicKindOf(what: Access): AtomicKind {
  return (what >> 9) & 31;
}

/** Marks a store that follows another of the same instruction, so that no order lies between them. */
export function asFurtherPiece(what: Access): Access {
  return (what | FURTHER_PIECE) as Access;
}

export function isFurtherPiece(what: Access): boolean {
  return (what & FURTHER_PIECE) !== 0;
}

/** Marks a load from an image that reads its coordinates in all lanes of a quad, enabled or not. */
export function acrossQuad(what: Access): Access {
  return (what | ACROSS_QUAD) as Access;
}

export function isAcrossQuad(what: Access): boolean {
  return (what & ACROSS_QUAD) !== 0;
}

/** Marks an access whose address is a multiple of its size. Others are aligned for each dword. */
export function alignedAsWhole(what: Access): Access {
  return (what | ALIGNED_AS_WHOLE) as Access;
}

export function alignmentOf(what: Access): number {
  return what & ALIGNED_AS_WHOLE ? bytesOf(what) : Math.min(bytesOf(what), 4);
}

export function givingFloats(what: Access): Access {
  return (what | GIVES_FLOATS) as Access;
}

export function givesFloats(what: Access): boolean {
  return (what & GIVES_FLOATS) !== 0;
}

export function inSpace(what: Access, space: Space): Access {
  return ((what & ~7 & ~FURTHER_PIECE & ~UNSEEN) | space) as Access;
}

/** For an atomic that the host lacks: the routine that a compare-and-swap loop repeats. */
export function withUpdate(what: Access, routineId: number): Access {
  return (what | ((routineId + 1) << 15)) as Access;
}

/** The id of that routine, or -1 for an atomic that the host has. */
export function updateOf(what: Access): number {
  return (what >> 15) - 1;
}

/** The rows of the address table that are indexed by an address's bits 47:32. */
export const DIRECTORY_ROWS = 0x1_0000;

/** How far a `Fence` reaches. */
export const enum FenceScope {
  Device,
  Wave,
  /** As `Device`, and for the scalar cache too. */
  Scalars,
  Workgroup,
}

/** After lowering, in the immediate of a `Barrier` or a `Fence`: no access to an image needs it. */
export const SKIPS_IMAGES = 1 << 8;

export const enum TrapKind {
  StrayAddress = 1,
  /** A jump through registers to a place that wasn't among its known targets. The detail is the target's pc. */
  UnknownTarget,
  /** `s_trap`, a halt or an illegal instruction. */
  GuestTrap,
  /** The host ended a loop early. */
  CutLoop,
}

/** An access to a debugger's log, which no guest code reads, so it needs no order. */
export function asUnseen(what: Access): Access {
  return (what | UNSEEN) as Access;
}

export function isUnseen(what: Access): boolean {
  return (what & UNSEEN) !== 0;
}
