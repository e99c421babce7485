import type { Target } from "../../ir/target.js";
import { InputError } from "../../isa/errors.js";
import type { ListedDevice } from "../../vulkan/survey.js";
import type { Outcome } from "../outcome.js";
import { printLine } from "../output.js";
import { Pool } from "../pool.js";
import type { DebugAction } from "./debugTask.js";
import type { DiffOptions } from "./options.js";

const TIMEOUT_SECONDS = 60;

function describeTarget(target: Target): string[] {
  const entries = Object.entries(target);
  const names = (wanted: boolean): string =>
    entries.flatMap(([key, value]) => (value === wanted ? [key] : [])).join(", ");
  const numbers = entries.filter(([, value]) => typeof value !== "boolean").map(([key, value]) => `${key} ${value}`);
  return [numbers.join(", "), `yes: ${names(true) || "-"}`, `no:  ${names(false) || "-"}`];
}

function describeDevice(device: ListedDevice, { target, error }: Outcome): string {
  const title = `${device.number}: ${device.name}`;
  if ("lacks" in device) return `${title}\n   can't be used: it lacks ${device.lacks}`;
  const { kind, isDefault, draws, subgroupSizes } = device;
  const summary = `${kind}, ${draws ? "computes and draws" : "only computes"}, subgroups of ${[...new Set(subgroupSizes)].join(" to ")}`;
  const probed = error === undefined ? describeTarget(target as Target) : [`probing failed: ${error}`];
  return [`${title}${isDefault ? " (the default)" : ""}`, summary, ...probed].join("\n   ");
}

/** Each device is probed on its own, so that a driver which crashes hides no other. Succeeds if one can be used. */
export async function devicesCommand(options: DiffOptions): Promise<boolean> {
  const pool = new Pool(1, TIMEOUT_SECONDS);
  const ask = async (action: DebugAction, path: string): Promise<Outcome> =>
    (await pool.perform({ kind: "debug", action, path, name: "", options })) as Outcome;
  try {
    const { devices, error } = await ask("listDevices", "Vulkan");
    if (error !== undefined) throw new InputError(error);
    if ((devices as ListedDevice[]).length === 0) throw new InputError("Vulkan's loader lists no device");
    let isAnyUsable = false;
    for (const device of devices as ListedDevice[]) {
      const probe =
        "lacks" in device
          ? { input: "", ok: false, error: `it lacks ${device.lacks}` }
          : await ask("probeDevice", String(device.number));
      isAnyUsable ||= probe.ok;
      printLine(
        options.json ? JSON.stringify({ ...device, ...probe, input: undefined }) : describeDevice(device, probe),
      );
    }
    return isAnyUsable;
  } finally {
    pool.close();
  }
}
