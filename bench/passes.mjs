// Shows where a warm compile spends its time, pass by pass.
// Usage: node bench/passes.mjs [FOLDER_OF_JOBS...]
import { basename, join } from "node:path";
import { median, printTable, sum } from "./support/figures.mjs";
import { DEFAULT_CORPUS, loadShaders, timeCompile, warmUp, withTimes } from "./support/shaders.mjs";

const PASSES = 7;

/** Also gives the microseconds of each step, and the IR's size after each step that made any. */
function timeSteps(entry) {
  const times = new Map();
  const sizes = new Map();
  let last = performance.now();
  const { micros } = timeCompile(entry, (step, fn) => {
    const now = performance.now();
    times.set(step, (times.get(step) ?? 0) + 1000 * (now - last));
    if (fn) sizes.set(step, fn.size);
    last = now;
  });
  return { micros, times, sizes };
}

function report(folder) {
  const shaders = loadShaders(folder);
  warmUp(shaders, timeSteps);
  const results = withTimes(shaders, PASSES, timeSteps);
  const perInstruction = (some, figure) =>
    (sum(some.map(figure)) / sum(some.map(({ instructions }) => instructions))).toFixed(2);
  console.log(`${basename(folder)}: ${results.length} shaders`);
  const rows = [["per guest instruction", "µs", "IR values after"]];
  for (const step of new Set(results.flatMap(({ times }) => [...times.keys()]))) {
    const changed = results.filter(({ sizes }) => sizes.has(step));
    const size = changed.length > 0 ? perInstruction(changed, ({ sizes }) => sizes.get(step)) : "";
    rows.push([step, perInstruction(results, ({ times }) => times.get(step) ?? 0), size]);
  }
  printTable(rows);
  const both = (key) => [
    perInstruction(results, (result) => result[key]),
    median(results.map((result) => result[key] / result.instructions)).toFixed(2),
  ];
  printTable([
    ["per guest instruction", "overall", "median shader"],
    ["µs", ...both("micros")],
    ["SPIR-V words", ...both("words")],
  ]);
}

const folders = process.argv.slice(2);
for (const folder of folders.length > 0 ? folders : [join(DEFAULT_CORPUS, "wild")]) report(folder);
