import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { median } from "../support/figures.mjs";
import { inScratchFolder, timeProcess, WAVELIFT } from "../support/processes.mjs";
import { loadShaders, timeCompile, warmUp } from "../support/shaders.mjs";

const ROUNDS = 21;
const REPORTER = fileURLToPath(new URL("../support/peakMemory.cjs", import.meta.url));

function peakMegabytes(...args) {
  const { stderr } = timeProcess(process.execPath, ["--require", REPORTER, ...args]);
  return (Number(/^peak (\d+)$/m.exec(stderr)[1]) * 1024) / 1e6;
}

/** Each large compile is set against the small one just before it, which the machine ran at the same speed. */
function timeRatio([small, large]) {
  const ratios = Array.from({ length: ROUNDS }, () => {
    const before = timeCompile(small).micros;
    return timeCompile(large).micros / before;
  });
  return median(ratios);
}

export function measureScale({ corpus }) {
  const idle = peakMegabytes("-e", "0");
  const loaded = loadShaders(join(corpus, "scale"));
  warmUp(loaded);
  const shaders = loaded.map((entry) => ({
    ...entry,
    megabytes:
      inScratchFolder((out) => peakMegabytes(WAVELIFT, "compile", entry.path, "--no-cache", "--out", out)) - idle,
  }));
  const pairs = shaders
    .filter(({ name }) => name.endsWith("-5k"))
    .map((small) => [small, shaders.find(({ name }) => name === small.name.replace("-5k", "-50k"))]);
  const time = Math.max(...pairs.map(timeRatio));
  const memory = Math.max(...pairs.map(([small, large]) => large.megabytes / small.megabytes));
  const megabytes = Math.max(...pairs.map(([, large]) => large.megabytes));
  return [
    {
      measure: "ten times the instructions",
      figure: `at worst ${time.toFixed(1)} times the time and ${memory.toFixed(1)} times the memory`,
      goal: "15",
      isMet: Math.max(time, memory) <= 15,
    },
    {
      measure: "50,000 instructions",
      figure: `at worst ${megabytes.toFixed(0)} MB above an idle Node`,
      goal: "150",
      isMet: megabytes < 150,
    },
  ];
}
