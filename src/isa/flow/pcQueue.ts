/** A set of pcs that gives up its lowest first, which for compiled code is close to reverse postorder. */
export class PcQueue {
  /** A binary heap. */
  private readonly heap: number[] = [];
  private readonly members = new Set<number>();

  get isEmpty(): boolean {
    return this.heap.length === 0;
  }

  add(pc: number): void {
    if (this.members.has(pc)) return;
    this.members.add(pc);
    const { heap } = this;
    let at = heap.length;
    for (; at > 0 && heap[(at - 1) >> 1] > pc; at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
    heap[at] = pc;
  }

  take(): number {
    const { heap } = this;
    const lowest = heap[0];
    const last = heap.pop() as number;
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && heap[child + 1] < heap[child]) child++;
      if (heap[child] >= last) break;
      heap[at] = heap[child];
      at = child;
    }
    if (heap.length > 0) heap[at] = last;
    this.members.delete(lowest);
    return lowest;
  }
}
