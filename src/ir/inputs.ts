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
