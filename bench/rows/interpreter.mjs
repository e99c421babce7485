import { join } from "node:path";
import { execute, interpret } from "../../dist/lib/internals.js";

import { jobOf } from "../gpu/recompiled.mjs";
import { WORKLOADS, workloadNamed } from "../gpu/workloads.mjs";
import { geometricMean, median } from "../support/figures.mjs";

/** The kernels that do little for each byte get a larger share, so that all run for millions of lane-instructions. */
const SCALES = { saxpy: 5e-3, reduce: 5e-3, scan: 1e-3, histogram: 5e-3, stencil: 1e-3 };
const OTHER_SCALE = 5e-5;
const ROUNDS = 3;
const BUDGET = 1e12;
/** Its place among the scalar registers. */
const EXEC = 126;

function onesIn(word) {
  let count = 0;
  for (let rest = word; rest !== 0; rest &= rest - 1) count++;
  return count;
}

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
      jobOf(
        name,
        join(corpus, "kernels", name, `${name}.w${wave}.hsaco`),
        workloadNamed(name, SCALES[name] ?? OTHER_SCALE),
      ),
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
