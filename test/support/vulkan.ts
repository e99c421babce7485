import { spawnSync } from "node:child_process";
import { type Device, openDevice } from "../../src/vulkan/device.js";

let device: Device | undefined;

/** The device that a test file shares. The validation layer is on, so any message of its makes `run` throw. */
export function testDevice(): Device {
  device ??= openDevice({ validate: true });
  return device;
}

/** Throws what `spirv-val` finds wrong with a module. */
export function validateSpirv(spirv: Uint32Array): void {
  const input = new Uint8Array(spirv.buffer, spirv.byteOffset, spirv.byteLength);
  const { error, status, stderr } = spawnSync("spirv-val", ["--target-env", "vulkan1.3", "-"], { input });
  if (status === null) throw new Error(`spirv-val can't be run (Debian: spirv-tools): ${error?.message}`);
  if (status !== 0) throw new Error(`spirv-val: ${stderr}`);
}
