import { type Access, bytesOf } from "../../ir/access.js";
import { InputKind } from "../../ir/inputs.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";
import { atomicOnDevice, hostAddress, storeDevice, translate } from "./deviceMemory.js";

/**
 * A debugger's log takes a store for nearly every instruction, and a driver would spend minutes on translating each. So
 * only the first access is translated. It must lie in the entry, and all must be aligned and within one region.
 */
export class LogAccess {
  private distance: Value = NO_VALUE;

  constructor(private readonly b: IrBuilder) {}

  lower(op: Op, what: Access, enabled: Value, address: Value, data: Value): Value {
    const { b } = this;
    if (this.distance === NO_VALUE)
      this.distance = b.sub64(translate(b, bytesOf(what), true, b.truth(true), address), address);
    const pointer = b.select(enabled, b.add64(address, this.distance), hostAddress(b, InputKind.Sink));
    if (op === Op.Atomic) return atomicOnDevice(b, what, pointer, data, data);
    storeDevice(b, what, pointer, data, true);
    return NO_VALUE;
  }
}
