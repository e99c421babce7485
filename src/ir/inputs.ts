/** What an `Input` reads. Its immediate holds the kind and, for some kinds, an index or axis. */
export const enum InputKind {
  UserData,
  /** The low or high word of the guest address of pc 0. */
  CodeAddress,
  WorkgroupId,
  /** The low or high word of a device address that the host provides. */
  ZeroPage,
  Sink,
  WorkgroupBuffer,
  WaveIndex,
  ThreadId,
  LaneId,
  /** Whether the lane holds a thread: the last wave of a workgroup may have lanes that don't. */
  HasThread,

  /** From here on the kinds are the host's built-ins. */
  HostWorkgroupId,
  HostWorkgroupCount,
  HostLocalId,
  HostLocalIndex,
  SubgroupId,
  SubgroupInvocation,

  /** From here on the kinds are those of vertex and pixel shaders. */
  VertexIndex,
  InstanceIndex,
  /** An NGG shader's, which no host has. */
  Primitive,
  PrimitiveIndex,
  /** Whether the lane holds a pixel that is no helper. Helpers count as threads. */
  Covered,
  FrontFacing,
  /** The pixel's centre, its depth and the reciprocal of its w. */
  PixelPosition,
  PointCoordinate,
  Coverage,
  /** The index is a `varyingWord`. */
  Varying,
}

export function inputImmediate(kind: InputKind, index: number): number {
  return kind | (index << 8);
}

export function inputKindOf(immediate: number): InputKind {
  return immediate & 0xff;
}

export function inputIndexOf(immediate: number): number {
  return immediate >> 8;
}

export function differsByLane(kind: InputKind): boolean {
  return kind > InputKind.WaveIndex;
}

export function isStageInput(kind: InputKind): boolean {
  return kind >= InputKind.VertexIndex;
}

export function isBoolean(kind: InputKind): boolean {
  return kind === InputKind.HasThread || kind === InputKind.Covered || kind === InputKind.FrontFacing;
}
