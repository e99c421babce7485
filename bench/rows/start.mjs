import { join } from "node:path";
import { median, withRange } from "../support/figures.mjs";
import { inScratchFolder, timeProcess, WAVELIFT } from "../support/processes.mjs";
import { loadShaders } from "../support/shaders.mjs";

const INSTRUCTIONS = 500;
const RUNS = 61;

export function measureStart({ corpus }) {
  const distance = ({ instructions }) => Math.abs(instructions - INSTRUCTIONS);
  const [{ path, instructions }] = loadShaders(join(corpus, "wild"))
    .filter(({ shader }) => shader.stage === "compute")
    .sort((x, y) => distance(x) - distance(y));
  const node = (...args) => timeProcess(process.execPath, args).millis;
  const runs = Array.from({ length: RUNS }, () =>
    inScratchFolder((out) => ({
      idle: node("-e", "0"),
      busy: node(WAVELIFT, "compile", path, "--out", out, "--cache-dir", join(out, "cache")),
    })),
  );
  const extras = runs.map(({ busy, idle }) => busy - idle);
  return [
    {
      measure: "a new process that compiles one shader",
      figure: `${withRange(extras, 0, "ms more than `node -e 0`")}, for ${instructions} instructions`,
      goal: "100",
      isMet: median(extras) <= 100,
    },
  ];
}
