// Measures all that needs no GPU. docs/performance.md explains the figures.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { Argument, Command } from "commander";
import { measureCompile } from "./rows/compile.mjs";
import { measureDriver } from "./rows/driver.mjs";
import { measureInterpreter } from "./rows/interpreter.mjs";
import { measureLanes } from "./rows/lanes.mjs";
import { measurePlan } from "./rows/plan.mjs";
import { measureScale } from "./rows/scale.mjs";
import { measureStart } from "./rows/start.mjs";
import { chartOf } from "./support/chart.mjs";
import { DEFAULT_CORPUS } from "./support/shaders.mjs";

const PARTS = {
  compile: measureCompile,
  scale: measureScale,
  start: measureStart,
  plan: measurePlan,
  lanes: measureLanes,
  interpreter: measureInterpreter,
  driver: measureDriver,
};
const MACHINE = `Node ${process.versions.node} on ${availableParallelism()} cores of ${cpus()[0].model.trim()}`;
const PAGE = new URL("../docs/performance.md", import.meta.url);
const FIGURES = /(<!-- figures -->\n).*(<!-- end of figures -->)/s;

function verdict({ goal, isMet }) {
  return goal === undefined ? "" : `${goal}${isMet ? "" : ", missed"}`;
}

function updateDocs(rows) {
  const lines = rows.map((row) => `| ${row.measure} | ${row.figure} | ${verdict(row)} |`);
  const table = [`With ${MACHINE}:`, "", "| measure | figure | goal |", "| --- | --- | --- |", ...lines, ""].join("\n");
  writeFileSync(
    PAGE,
    readFileSync(PAGE, "utf8").replace(FIGURES, (_, start, end) => start + table + end),
  );
  writeFileSync(new URL("performance.svg", PAGE), chartOf(rows.find(({ chart }) => chart).chart));
}

function run(names, options, command) {
  if (options.docs && names.length > 0) command.error("--docs needs all the parts");
  console.log(MACHINE);
  const rows = [];
  for (const name of names.length > 0 ? names : Object.keys(PARTS)) {
    try {
      for (const row of PARTS[name](options)) {
        console.log(`  ${row.measure}: ${row.figure}${row.goal ? ` (goal: ${verdict(row)})` : ""}`);
        rows.push(row);
      }
    } catch (error) {
      console.error(`  ${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
  if (options.docs && !process.exitCode) updateDocs(rows);
}

new Command("npm run bench --")
  .addArgument(new Argument("[part...]", "by default all").choices(Object.keys(PARTS)))
  .option("--corpus <folder>", "where the corpus is", DEFAULT_CORPUS)
  .option("--docs", "write the figures and the chart into docs/performance.md")
  .action(run)
  .parse();
