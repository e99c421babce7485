import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { inScratchFolder, timeProcess, WAVELIFT } from "../support/processes.mjs";
import { loadShaders, withWarmTimes } from "../support/shaders.mjs";

const REPORTER = fileURLToPath(new URL("../support/peakMemory.cjs", import.meta.url));

function peakMegabytes(...args) {
  const { stderr } = timeProcess(process.execPath, ["--require", REPORTER, ...args]);
  return (Number(/^peak (\d+)$/m.exec(stderr)[1]) * 1024) / 1e6;
}

export function measureScale({ corpus }) {
  const idle = peakMegabytes("-e", "0");
  const shaders = withWarmTimes(loadShaders(join(corpus, "scale"))).map((entry) => ({
    ...entry,
    megabytes:
      inScratchFolder((out) => peakMegabytes(WAVELIFT, "compile", entry.path, "--no-cache", "--out", out)) - idle,
  }));
  const pairs = shaders
    .filter(({ name }) => name.endsWith("-5k"))
    .map((small) => [small, shaders.find(({ name }) => name === small.name.replace("-5k", "-50k"))]);
  const [time, memory] = ["micros", "megabytes"].map((key) =>
    Math.max(...pairs.map(([small, large]) => large[key] / small[key])),
  );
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
