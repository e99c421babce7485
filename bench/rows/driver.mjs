import "../support/driverCaches.mjs";
import { join } from "node:path";
import { openDevice } from "../../dist/lib/internals.js";
import { jobOf, measureRecompiled } from "../gpu/recompiled.mjs";
import { WORKLOADS, workloadNamed } from "../gpu/workloads.mjs";
import { median } from "../support/figures.mjs";

/** Each benchmark runs too, at its smallest. */
export function measureDriver({ corpus }) {
  const device = openDevice();
  const millis = Object.keys(WORKLOADS).map((name) => {
    const job = jobOf(name, join(corpus, "kernels", name, `${name}.w32.hsaco`), workloadNamed(name, 0));
    return measureRecompiled(device, job, 1).pipelineMillis;
  });
  device.close();
  const figure = `${median(millis).toFixed(0)} ms in the median, ${Math.max(...millis).toFixed(0)} at most, on ${device.name}`;
  return [{ measure: "the driver's pipeline creation", figure }];
}
