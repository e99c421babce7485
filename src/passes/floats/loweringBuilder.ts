import { Builder } from "../../ir/builder.js";
import { NO_VALUE, type Op, type Value } from "../../ir/operations.js";
import type { HostBuilder } from "../../ir/routine.js";
import { type FloatContext, isGuestFloat, lowerFloat } from "./lowerFloat.js";

/** Lowers float operations as they are built. */
export class FloatLoweringBuilder extends Builder {
  constructor(
    private readonly host: HostBuilder,
    private readonly context: FloatContext,
  ) {
    super();
  }

  constant(bits: number): Value {
    return this.host.constant(bits);
  }

  truth(holds: boolean): Value {
    return this.host.truth(holds);
  }

  apply(op: Op, x: Value, y: Value = NO_VALUE, z: Value = NO_VALUE, w: Value = NO_VALUE): Value {
    return isGuestFloat(op) ? lowerFloat(this.host, op, x, y, z, w, this.context) : this.host.apply(op, x, y, z, w);
  }

  constantOf(value: Value): number | undefined {
    return this.host.constantOf(value);
  }

  upperBound(value: Value): number {
    return this.host.upperBound(value);
  }
}
