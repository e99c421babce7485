import { readFileSync } from "node:fs";
import { join } from "node:path";
import { median, sum, withRange } from "../support/figures.mjs";
import { inScratchFolder, timeProcess } from "../support/processes.mjs";
import { loadShaders, warmUp, withTimes } from "../support/shaders.mjs";

const REPEATS = 100;
const ROUNDS = 21;
const PASSES = 3;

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
    return (1000 * timeProcess("llvm-mc-22", args, text).millis) / (REPEATS * rows.length);
  });
}

function perInstruction(shaders, key) {
  return median(shaders.map((entry) => entry[key] / entry.instructions));
}

export function measureCompile({ corpus }) {
  const loaded = loadShaders(join(corpus, "wild"));
  warmUp(loaded);
  // A shared machine's speed changes within seconds, so each round has a baseline of its own.
  const rounds = Array.from({ length: ROUNDS }, () => ({
    baseline: baselineMicros(corpus),
    shaders: withTimes(loaded, PASSES),
  }));
  const shareOf = ({ baseline, shaders }) => perInstruction(shaders, "micros") / baseline;
  const { baseline, shaders } = rounds.toSorted((x, y) => shareOf(x) - shareOf(y))[ROUNDS >> 1];
  const each = (key) => perInstruction(shaders, key);
  const overall = (key) => sum(shaders.map((entry) => entry[key])) / sum(shaders.map((entry) => entry.instructions));
  return [
    {
      measure: "warm compile, median per instruction",
      figure: `${withRange(rounds.map(shareOf), 3, "of the baseline")}: ${each("micros").toFixed(1)} µs against ${baseline.toFixed(1)}`,
      goal: "0.2",
      isMet: each("micros") / baseline <= 0.2,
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
