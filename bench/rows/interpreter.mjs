import { join } from "node:path";
import { execute, interpret } from "../../dist/lib/internals.js";

import { jobOf } from "../gpu/recompiled.mjs";
import { WORKLOADS, workloadNamed } from "../gpu/workloads.mjs";
import { geometricMean, median } from "../support/figures.mjs";

const SCALE = 1e-4;
const ROUNDS = 3;
const BUDGET = 1e12;
/** Its place among the scalar registers. */
const EXEC = 126;

const onesIn = (word) => (word >>> 0).toString(2).replaceAll("0", "").length;

/** An instruction counts once for each lane in EXEC. */
function countLaneInstructions({ shader, dispatch, regions }) {
  let count = 0;
  const observer = {
    start() {},
    execute({ scalars }, machine, instruction) {
      count += onesIn(scalars[EXEC]) + (shader.wave === 64 ? onesIn(scalars[EXEC + 1]) : 0);
      execute(machine, instruction);
    },
  };
  interpret(shader, dispatch, regions, { observer, budget: BUDGET });
  return count;
}

function microsOf({ shader, dispatch, regions }) {
  const start = performance.now();
  interpret(shader, dispatch, regions, { budget: BUDGET });
  return 1000 * (performance.now() - start);
}

export function measureInterpreter({ corpus }) {
  const jobs = Object.keys(WORKLOADS).flatMap((name) =>
    [32, 64].map((wave) =>
      jobOf(name, join(corpus, "kernels", name, `${name}.w${wave}.hsaco`), workloadNamed(name, SCALE)),
    ),
  );
  const rounds = Array.from({ length: ROUNDS }, () => jobs.map(microsOf));
  const rates = jobs.map((job, index) => countLaneInstructions(job) / median(rounds.map((round) => round[index])));
  const mean = geometricMean(rates);
  const [least, most] = [Math.min(...rates), Math.max(...rates)].map((rate) => rate.toFixed(0));
  return [
    {
      measure: "the interpreter",
      figure: `${mean.toFixed(0)} million lane-instructions a second (${least} to ${most})`,
      goal: "50",
      isMet: mean >= 50,
    },
  ];
}
