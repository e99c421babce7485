/** For each operation, the loop that runs its evaluator over the lanes of a wave. */
import { type Evaluator, type Op, operation, Type, wideResult } from "../ir/operations.js";

/**
 * The operands and the result are positions in `words`, each after its lane mask (see `WaveBuilder`).
 * It computes the lanes from `first` up to `end`.
 */
export type LaneLoop = (
  words: Int32Array,
  result: number,
  x: number,
  y: number,
  z: number,
  w: number,
  first: number,
  end: number,
) => void;

/** From one word of a wide value or tuple to the next: room for the widest wave. */
export const PART: number = 64;

interface Shape {
  readonly evaluate: Evaluator;
  readonly operands: number;
  /** `PART`, or zero where no value is wide. */
  readonly part: number;
  /** Where the evaluator leaves a wide result's high word. Null if it gives none, as the engine folds no `undefined`. */
  readonly wide: typeof wideResult | null;
}

/** It is copied as text, so it must use nothing from outside. */
function makeLoop(shape: Shape): LaneLoop {
  const { evaluate, operands, part, wide } = shape;
  return (words, result, x, y, z, w, first, end) => {
    const xMask = words[x - 1];
    const yMask = words[y - 1];
    const zMask = words[z - 1];
    const wMask = words[w - 1];
    for (let lane = first; lane < end; lane++) {
      const xAt = x + (lane & xMask);
      const yAt = y + (lane & yMask);
      const zAt = z + (lane & zMask);
      words[result + lane] = evaluate(
        words[xAt],
        words[yAt],
        operands > 2 ? words[zAt] : 0,
        operands > 3 ? words[w + (lane & wMask)] : 0,
        part === 0 ? 0 : words[xAt + part],
        part === 0 ? 0 : words[yAt + part],
        part === 0 ? 0 : words[zAt + part],
      );
      if (wide !== null) words[result + part + lane] = wide.high;
    }
  };
}

/**
 * A JIT inlines a call only where it has always seen the same callee, and all closures of one function share that
 * record. So each operation gets a copy of the function, unless the host forbids code from strings.
 */
function copyOfMakeLoop(name: string): typeof makeLoop {
  try {
    return new Function(`/* ${name} */ return ${makeLoop}`)();
  } catch {
    return makeLoop;
  }
}

const loops: (LaneLoop | undefined)[] = [];

function buildLoop(op: Op): LaneLoop {
  const { name, evaluate, operands = [], result } = operation(op);
  const wide = result === Type.Wide ? wideResult : null;
  const part = wide || operands.includes(Type.Wide) ? PART : 0;
  const loop = copyOfMakeLoop(name)({ evaluate: evaluate as Evaluator, operands: operands.length, part, wide });
  loops[op] = loop;
  return loop;
}

export function laneLoopOf(op: Op): LaneLoop {
  return loops[op] ?? buildLoop(op);
}
