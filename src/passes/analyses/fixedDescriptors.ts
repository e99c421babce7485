import { isCoherent, Space, spaceOf } from "../../ir/access.js";
import { bufferFormOf } from "../../ir/bufferForms.js";
import { ALWAYS, type Fn, isArithmetic } from "../../ir/fn.js";
import { InputKind, inputKindOf } from "../../ir/inputs.js";
import { Op, type Value } from "../../ir/operations.js";

/** Enough for a few levels of tables. */
const MAX_PARTS = 48;

/**
 * The values that make up the V#s which can be loaded once, as the shader starts, with operands before their users.
 *
 * Guest compilers load a V# again wherever they need it. One whose flags are built in was read by the host for this
 * launch, so loading it can't go astray, whichever path is taken.
 */
export function findFixedDescriptors(fn: Fn, live: Uint8Array): Value[] {
  if (!fn.contains(Op.Descriptor) || !fn.contains(Op.Branch)) return [];
  const found = new Set<Value>();
  for (const value of fn.landmarks) {
    if (!live[value] || fn.op(value) !== Op.Descriptor || fn.immediate(value) === 0) continue;
    for (const part of newPartsOf(fn, value, found)) found.add(part);
  }
  return [...found].sort((x, y) => x - y);
}

/** Gives none unless all of them follow from user data alone. */
function newPartsOf(fn: Fn, descriptor: Value, known: ReadonlySet<Value>): Value[] {
  const parts = [descriptor];
  for (const part of parts) {
    if (parts.length > MAX_PARTS || !isFixed(fn, part)) return [];
    for (let index = 0; index < fn.operandCount(part); index++) {
      const operand = fn.operand(part, index);
      if (!fn.isConstant(operand) && !known.has(operand) && !parts.includes(operand)) parts.push(operand);
    }
  }
  return parts;
}

function isFixed(fn: Fn, value: Value): boolean {
  const op = fn.op(value);
  if (op === Op.Input) return inputKindOf(fn.immediate(value)) === InputKind.UserData;
  // The host follows only one arm of a select, so the other may hold a load that goes astray.
  if (op !== Op.Load) return op === Op.Descriptor || op === Op.Element || (isArithmetic(op) && op !== Op.Select);
  const what = fn.access(value);
  return spaceOf(what) === Space.Global && !isCoherent(what) && !bufferFormOf(what) && fn.operand(value, 0) === ALWAYS;
}
