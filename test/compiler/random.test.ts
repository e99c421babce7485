import { describe, expect, it } from "vitest";
import { type Feature, RandomProgram, STATE_WORDS } from "./randomProgram.js";
import { lanes, runBoth } from "./support.js";

/** Set these to search further: `RANDOM_FIRST=1000 RANDOM_COUNT=500 npx vitest run test/compiler/random`. */
const FIRST = Number(process.env.RANDOM_FIRST ?? 0);
const SEEDS = lanes(Number(process.env.RANDOM_COUNT ?? 12), (index) => FIRST + index);

function check(seed: number, features: Feature[], shape: "structured" | "graph") {
  const wave = seed % 2 ? 64 : 32;
  const generator = new RandomProgram(seed, wave, features);
  const text = shape === "graph" ? generator.graph(2 + (seed % 7)) : generator.structured();
  const isRagged = seed % 3 === 0 && !features.includes("barriers");
  const workgroupSize = 2 * wave - (isRagged ? 9 : 0);
  const { info } = runBoth(text, {
    wave,
    workgroupSize,
    workgroups: 3,
    output: 3 * 256 * STATE_WORDS,
    ldsBytes: 512,
    scratchBytes: 16,
  });
  return info;
}

describe("a random program leaves the interpreter's memory", () => {
  it.each(SEEDS)("with masked ifs and loops, as threads (%i)", (seed) => {
    expect(check(seed, [], "structured").lanesReason).toBe("no lane's result depends on who shares its wave");
  });

  it.each(SEEDS)("where scalars, masks and writes leak out of masked code (%i)", (seed) => {
    check(seed, ["leaks", "votes"], "structured");
  });

  it.each(SEEDS)("with spills to lanes and to scratch (%i)", (seed) => {
    check(seed, ["spills"], seed & 2 ? "graph" : "structured");
  });

  it.each(SEEDS)("in any graph (%i)", (seed) => {
    check(seed, [], "graph");
  });

  it.each(SEEDS)("in any graph, with votes and reads across lanes (%i)", (seed) => {
    check(seed, ["votes", "crossLane", "leaks"], "graph");
  });

  it.each(SEEDS)("in any graph, with barriers that waves disagree about (%i)", (seed) => {
    check(seed, ["votes", "barriers"], "graph");
  });
});
