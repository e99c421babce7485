/** The host's own float operations. They have no evaluator, because hosts differ in what they compute. */
import { defineOperation, type Op, Type } from "../operations.js";

const HOST_ARITIES = {
  add: 2,
  sub: 2,
  mul: 2,
  div: 2,
  fma: 3,
  min: 2,
  max: 2,
  clamp: 3,
  floor: 1,
  ceil: 1,
  trunc: 1,
  roundEven: 1,
  sqrt: 1,
  rsq: 1,
  sin: 1,
  cos: 1,
} as const;

const HOST_COMPARISONS = ["less", "lessEqual", "equal", "lessGreater"] as const;

export type HostOperationName =
  | keyof typeof HOST_ARITIES
  | (typeof HOST_COMPARISONS)[number]
  | "fromSigned"
  | "fromUnsigned"
  | "toSigned"
  | "toUnsigned"
  | "fromOtherWidth";

export type HostOperations = Readonly<Record<HostOperationName, Op>>;

function defineHostOperations(prefix: string, float: Type, otherWidth: Type): HostOperations {
  const table: Record<string, Op> = {};
  const define = (name: string, operands: Type[], result: Type): void => {
    table[name] = defineOperation({ name: `${prefix}.${name}`, operands, result });
  };
  for (const [name, arity] of Object.entries(HOST_ARITIES)) define(name, Array(arity).fill(float), float);
  for (const name of HOST_COMPARISONS) define(name, [float, float], Type.Bool);
  define("fromSigned", [Type.Word], float);
  define("fromUnsigned", [Type.Word], float);
  define("toSigned", [float], Type.Word);
  define("toUnsigned", [float], Type.Word);
  define("fromOtherWidth", [otherWidth], float);
  return table as HostOperations;
}

export const HOST32: HostOperations = defineHostOperations("host32", Type.Word, Type.Wide);
export const HOST64: HostOperations = defineHostOperations("host64", Type.Wide, Type.Word);
