import { type Access, AtomicKind, atomicKindOf, bytesOf, withUpdate } from "../../ir/access.js";
import { atomicUpdate } from "../../ir/atomicUpdate.js";
import { Type } from "../../ir/operations.js";
import { defineRoutine, type Routine } from "../../ir/routine.js";
import { DEFAULT_TARGET } from "../../ir/target.js";
import type { FloatContext } from "../floats/lowerFloat.js";
import { FloatLoweringBuilder } from "../floats/loweringBuilder.js";

/** Update routines are shared by all modules, so they assume the least of the host. */
const ANY_HOST: FloatContext = {
  level: "exact",
  target: {
    ...DEFAULT_TARGET,
    float64: false,
    fusedFma32: false,
    fusedFma64: false,
    denormals32: false,
    denormals64: false,
  },
  approximate: (): void => {},
};

const updates: Routine[] = [];

/** From what memory held, the data and the extra operand, to what an atomic leaves there. */
export function updateRoutine(kind: AtomicKind, wide: boolean): Routine {
  const type = wide ? Type.Wide : Type.Word;
  const index = 2 * kind + Number(wide);
  updates[index] ??= defineRoutine(`atomicUpdate${index}`, [type, type, type], type, (b, old, data, extra) =>
    atomicUpdate(new FloatLoweringBuilder(b, ANY_HOST), kind, wide, old, data, extra),
  );
  return updates[index];
}

/** Gives an atomic that Vulkan lacks the routine for its compare-and-swap loop. */
export function hostAtomic(what: Access): Access {
  const kind = atomicKindOf(what);
  return kind <= AtomicKind.Xor ? what : withUpdate(what, updateRoutine(kind, bytesOf(what) === 8).id);
}
