import type { Stage } from "../guest/shader.js";
import { formatPc, InputError } from "../isa/errors.js";

/** There is no usable device, or it can't do what was asked of it. */
export class VulkanError extends InputError {
  override readonly name: string = "VulkanError";
}

/** A module has stopped at, or skipped, something that the guest program must not do. */
export class TrapError extends InputError {
  override readonly name: string = "TrapError";

  constructor(
    readonly pc: number,
    readonly reason: string,
    readonly stage: Stage = "compute",
  ) {
    super(`${formatPc(pc)}: ${reason}`);
  }
}
