import { readFileSync } from "node:fs";
import { join } from "node:path";
import { median, sum } from "../support/figures.mjs";
import { inScratchFolder, timeProcess } from "../support/processes.mjs";
import { loadShaders, withWarmTimes } from "../support/shaders.mjs";

const REPEATS = 100;
const BASELINE_RUNS = 3;

/** The microseconds that llvm-mc takes to assemble an instruction. */
function baselineMicros(corpus) {
  const [, ...rows] = readFileSync(join(corpus, "opcodes/gfx1030.tsv"), "utf8").trim().split("\n");
  const text = `${rows.map((row) => row.split("\t")[3]).join("\n")}\n`.repeat(REPEATS);
  return inScratchFolder((folder) => {
    const args = [
      "-triple=amdgcn-amd-amdhsa",
      "-mcpu=gfx1030",
      "-mattr=+wavefrontsize64",
      "-filetype=obj",
      "-o",
      join(folder, "examples.o"),
    ];
    const runs = Array.from({ length: BASELINE_RUNS }, () => timeProcess("llvm-mc-22", args, text).millis);
    return (1000 * median(runs)) / (REPEATS * rows.length);
  });
}

export function measureCompile({ corpus }) {
  const baseline = baselineMicros(corpus);
  const shaders = withWarmTimes(loadShaders(join(corpus, "wild")));
  const each = (key) => median(shaders.map((entry) => entry[key] / entry.instructions));
  const overall = (key) => sum(shaders.map((entry) => entry[key])) / sum(shaders.map((entry) => entry.instructions));
  const share = each("micros") / baseline;
  return [
    {
      measure: "warm compile, median per instruction",
      figure: `${share.toFixed(2)} of the baseline: ${each("micros").toFixed(1)} µs against ${baseline.toFixed(1)}`,
      goal: "0.2",
      isMet: share <= 0.2,
      chart: { baseline, shaders },
    },
    {
      measure: "SPIR-V words per instruction",
      figure: `${overall("words").toFixed(2)} overall, ${each("words").toFixed(1)} in the median of ${shaders.length} shaders`,
      goal: "12",
      isMet: overall("words") <= 12,
    },
  ];
}
