export interface DeviceOptions {
  /** A device's number, or a part of its name. By default the best one: a GPU before a CPU. */
  readonly device?: string;
  /** Turns Khronos' validation layer on. Whatever it reports becomes an error of the call that caused it. */
  readonly validate?: boolean;
}
