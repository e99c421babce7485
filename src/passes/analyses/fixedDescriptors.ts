import { isCoherent, Space, spaceOf } from "../../ir/access.js";
import { bufferFormOf } from "../../ir/bufferForms.js";
import { ALWAYS, type Fn, isArithmetic } from "../../ir/fn.js";
import { InputKind, inputKindOf } from "../../ir/inputs.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";
import { byteTable } from "../../ir/sideTables.js";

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
  const isFound = byteTable(fn.size);
  let last = NO_VALUE;
  for (const value of fn.landmarks) {
    if (!live[value] || fn.op(value) !== Op.Descriptor || fn.immediate(value) === 0) continue;
    if (markParts(fn, value, isFound)) last = value;
  }
  const found: Value[] = [];
  for (let value = NO_VALUE; value <= last; value++) if (isFound[value]) found.push(value);
  return found;
}

/** Marks none unless all of them follow from user data alone. Returns whether they do. */
function markParts(fn: Fn, descriptor: Value, isFound: Uint8Array): boolean {
  const parts = [descriptor];
  for (const part of parts) {
    if (parts.length > MAX_PARTS || !isFixed(fn, part)) {
      for (const marked of parts) isFound[marked] = 0;
      return false;
    }
    for (let index = 0; index < fn.operandCount(part); index++) {
      const operand = fn.operand(part, index);
      if (fn.isConstant(operand) || isFound[operand]) continue;
      isFound[operand] = 1;
      parts.push(operand);
    }
  }
  isFound[descriptor] = 1;
  return true;
}

function isFixed(fn: Fn, value: Value): boolean {
  const op = fn.op(value);
  if (op === Op.Input) return inputKindOf(fn.immediate(value)) === InputKind.UserData;
  // The host follows only one arm of a select, so the other may hold a load that goes astray.
  if (op !== Op.Load) return op === Op.Descriptor || op === Op.Element || (isArithmetic(op) && op !== Op.Select);
  const what = fn.access(value);
  return spaceOf(what) === Space.Global && !isCoherent(what) && !bufferFormOf(what) && fn.operand(value, 0) === ALWAYS;
}
