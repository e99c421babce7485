// Times recompiled kernels against the same source built by the device's own OpenCL compiler. See docs/performance.md.
import "./support/driverCaches.mjs";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Argument, Command, InvalidArgumentError } from "commander";
import { openDevice } from "../dist/lib/internals.js";
import { OpenCl } from "./gpu/opencl.mjs";
import { jobOf, measureRecompiled } from "./gpu/recompiled.mjs";
import { checkOutputs, WORKLOADS, workloadNamed } from "./gpu/workloads.mjs";
import { geometricMean, median, printTable } from "./support/figures.mjs";

const WAVES = [32, 64];

function positive(text) {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("It must be a positive number.");
  return Number(text);
}

function measure(name, device, openCl, { kernels, scale, runs }) {
  const workload = workloadNamed(name, scale);
  const file = (suffix) => join(kernels, name, `${name}.${suffix}`);
  const native = openCl.measure(name, readFileSync(file("cl"), "utf8"), workload, runs);
  const nativeMillis = median(native.runMillis);
  const waves = WAVES.map((wave) => {
    const job = jobOf(name, file(`w${wave}.hsaco`), workload);
    const { results, lanes, pipelineMillis, runMillis } = measureRecompiled(device, job, runs);
    checkOutputs(workload, results, native.results);
    return { wave, lanes, pipelineMillis, ratio: median(runMillis) / nativeMillis };
  });
  return { name, nativeMillis, buildMillis: native.buildMillis, waves };
}

function report(rows) {
  const byWave = (figure) => WAVES.map((_, n) => figure(rows.map(({ waves }) => waves[n].ratio)).toFixed(2));
  const blanks = ["", "", "", ""];
  printTable([
    ["kernel", "OpenCL ms", "wave32", "wave64", "lanes", "OpenCL build ms", "pipeline ms 32", "64"],
    ...rows.map(({ name, nativeMillis, buildMillis, waves }) => [
      name,
      nativeMillis.toFixed(3),
      ...waves.map(({ ratio }) => ratio.toFixed(2)),
      [...new Set(waves.map(({ lanes }) => lanes))].join(", "),
      buildMillis.toFixed(0),
      ...waves.map(({ pipelineMillis }) => pipelineMillis.toFixed(0)),
    ]),
    ["geometric mean", "", ...byWave(geometricMean), ...blanks],
    ["worst", "", ...byWave((ratios) => Math.max(...ratios)), ...blanks],
  ]);
}

function run(names, options) {
  const device = openDevice({ device: options.device });
  const openCl = new OpenCl(options.opencl ?? device.name);
  console.log(`Vulkan on ${device.name}, as a multiple of the time of OpenCL on ${openCl.name}`);
  const rows = (names.length > 0 ? names : Object.keys(WORKLOADS)).flatMap((name) => {
    try {
      return [measure(name, device, openCl, { ...options, runs: Math.ceil(options.runs) })];
    } catch (error) {
      console.error(`${name}: ${error.message}`);
      process.exitCode = 1;
      return [];
    }
  });
  device.close();
  if (rows.length > 0) report(rows);
  if (options.json) writeFileSync(options.json, `${JSON.stringify({ device: device.name, rows }, null, 2)}\n`);
}

const command = new Command("npm run bench:gpu --")
  .addArgument(new Argument("[kernel...]", "by default all").choices(Object.keys(WORKLOADS)))
  .option("--scale <share>", "do this share of the work, such as 0.001 on a CPU", positive, 1)
  .option("--runs <count>", "take the median of this many runs", positive, 25)
  .option("--device <name>", "the Vulkan device")
  .option("--opencl <name>", "the OpenCL device (default: the Vulkan device's namesake, or else the first)")
  .option("--kernels <folder>", "the corpus's", fileURLToPath(new URL("../../shared/corpus/kernels", import.meta.url)))
  .option("--json <file>", "also write the figures there")
  .action(run);
try {
  command.parse();
} catch (error) {
  command.error(error.message);
}
