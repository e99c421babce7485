import { join } from "node:path";
import { analyseShader } from "../../dist/lib/internals.js";
import { median } from "../support/figures.mjs";
import { loadShaders } from "../support/shaders.mjs";

const RESOURCES = 10;
const SHADERS = 5;
const ROUNDS = 15;
const LAUNCHES = 10_000;

function resourcesOf({ info }) {
  const { images = [], samplers = [], buffers = [] } = info.resources?.plan ?? {};
  return [...images, ...samplers, ...buffers].reduce((total, { count }) => total + count, 0);
}

function microsPerLaunch({ prepare }, inputs) {
  const start = performance.now();
  for (let launch = 0; launch < LAUNCHES; launch++) prepare(inputs);
  return (1000 * (performance.now() - start)) / LAUNCHES;
}

export function measurePlan({ corpus }) {
  const shaders = loadShaders(join(corpus, "wild"))
    .filter((entry) => resourcesOf(entry) >= RESOURCES)
    .sort((x, y) => resourcesOf(x) - resourcesOf(y))
    .slice(0, SHADERS);
  const analyses = shaders.map(({ shader }) => analyseShader(shader, {}));
  const rounds = Array.from({ length: ROUNDS }, () =>
    shaders.map(({ inputs }, index) => microsPerLaunch(analyses[index], inputs)),
  );
  const micros = median(
    shaders.map((entry, index) => (median(rounds.map((round) => round[index])) * RESOURCES) / resourcesOf(entry)),
  );
  return [
    {
      measure: "evaluating a plan and finding its variant",
      figure: `${micros.toFixed(1)} µs for ten resources`,
      goal: "5",
      isMet: micros < 5,
    },
  ];
}
