import { InputError } from "../isa/errors.js";

/** There is no usable device, or it can't do what was asked of it. */
export class VulkanError extends InputError {
  override readonly name: string = "VulkanError";
}
