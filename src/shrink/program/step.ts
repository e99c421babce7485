import type { Instruction } from "../../isa/instruction.js";
import type { Effects } from "../effects.js";

/** One reachable instruction, as a node of the program's graph. */
export class Step {
  /** Its place in `Program.steps`. */
  index = 0;
  instruction: Instruction;
  size: number;
  /** A call leads both into its callees and to the next instruction, and a return to all its return sites. */
  next: Step[] = [];
  previous: Step[] = [];
  /** Control may come in here from code that isn't known. */
  isEntry = false;
  /** Control may go on from here to code that isn't known. */
  leaves = false;
  dropped = false;

  /** Why it must stay exactly as it is. */
  frozen: string | undefined;
  /** It may change, but must not be dropped. */
  holdsItsPlace = false;
  /** Why VCC can't be given a value here even if it is dead. */
  vccBarred: string | undefined;

  /** What was done to it, and what last stood in the way of more. */
  readonly rewrites: string[] = [];
  obstacle: string | undefined;

  constructor(
    /** With the pc and the size that it came with. */
    readonly original: Instruction,
    public effects: Effects,
  ) {
    this.instruction = original;
    this.size = original.size;
  }

  get pc(): number {
    return this.original.pc;
  }

  get end(): number {
    return this.original.pc + this.original.size;
  }

  leadTo(successor: Step): void {
    if (this.next.includes(successor)) return;
    this.next.push(successor);
    successor.previous.push(this);
  }

  /** Takes a step that only falls through out of the graph. */
  unlink(): void {
    const [successor] = this.next;
    successor.previous = successor.previous.filter((step) => step !== this);
    successor.isEntry ||= this.isEntry;
    for (const predecessor of this.previous) {
      predecessor.next = predecessor.next.filter((step) => step !== this);
      predecessor.leadTo(successor);
    }
    this.next = [];
    this.previous = [];
    this.dropped = true;
  }
}

/** All that can be reached from `start`, itself included. */
export function flood(start: Iterable<Step>, successors: (step: Step) => readonly Step[]): Set<Step> {
  const reached = new Set(start);
  for (const step of reached) for (const successor of successors(step)) reached.add(successor);
  return reached;
}
