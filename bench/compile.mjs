// Measures warm compile time and module size. docs/performance.md explains the figures.
// Usage: node bench/compile.mjs [--dist DIR] [FOLDER_OF_JOBS...]
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { median, printTable, sum } from "./support/figures.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { dist: { type: "string", default: join(root, "dist") } },
});
const built = (path) => import(pathToFileURL(resolve(values.dist, path)));
const { compile } = await built("compile.js");
const { parseJob, prepareJob } = await built("formats/job.js");
const { readerBeside } = await built("cli/files.js");
const { memoryInputs } = await built("resources/inputs.js");
const { InputError } = await built("isa/errors.js");

const WARM_UP_MILLIS = 3000;
const ROUNDS = 7;

/** The folder's shaders that compile, and how many of its jobs don't. */
function load(folder) {
  const shaders = [];
  let refused = 0;
  for (const name of readdirSync(folder, { recursive: true }).sort()) {
    if (!name.endsWith(".job.json")) continue;
    const path = join(folder, name);
    try {
      const { shader, dispatch, regions } = prepareJob(parseJob(readFileSync(path)), readerBeside(path));
      if (shader === undefined) throw new InputError("not a compute job");
      const inputs = memoryInputs(dispatch, regions);
      const { instructions, spirv } = compile(shader, { inputs });
      shaders.push({ name: basename(name, ".job.json"), shader, inputs, instructions, words: spirv.length });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      refused++;
    }
  }
  return { shaders, refused };
}

/** One compile: its microseconds in all and by step, and the IR's size after each step that made any. */
function timeOnce({ shader, inputs }) {
  const micros = new Map();
  const sizes = new Map();
  const start = performance.now();
  let last = start;
  compile(shader, {
    inputs,
    observe(step, fn) {
      const now = performance.now();
      micros.set(step, (micros.get(step) ?? 0) + 1000 * (now - last));
      if (fn) sizes.set(step, fn.size);
      last = now;
    },
  });
  return { total: 1000 * (performance.now() - start), micros, sizes };
}

/** Compiles all the shaders in turn, so that none is timed with the caches to itself, and keeps each one's median. */
function measure(shaders) {
  const end = performance.now() + WARM_UP_MILLIS;
  while (performance.now() < end) for (const entry of shaders) timeOnce(entry);
  const rounds = Array.from({ length: ROUNDS }, () => shaders.map(timeOnce));
  return shaders.map((entry, index) => {
    const runs = rounds.map((round) => round[index]).sort((x, y) => x.total - y.total);
    return { ...entry, ...runs[ROUNDS >> 1] };
  });
}

function reportPasses(folder) {
  const { shaders, refused } = load(folder);
  const instructions = sum(shaders.map((entry) => entry.instructions));
  console.log(
    `\n${basename(folder)}: ${shaders.length} shaders, ${instructions} instructions, ${refused} jobs refused`,
  );
  if (shaders.length === 0) return;
  const results = measure(shaders);
  const rows = [["per guest instruction", "µs", "IR values after"]];
  for (const step of new Set(results.flatMap((result) => [...result.micros.keys()]))) {
    const changed = results.filter((result) => result.sizes.has(step));
    const size =
      sum(changed.map((result) => result.sizes.get(step))) / sum(changed.map((result) => result.instructions));
    const micros = sum(results.map((result) => result.micros.get(step) ?? 0)) / instructions;
    rows.push([step, micros.toFixed(2), changed.length > 0 ? size.toFixed(2) : ""]);
  }
  printTable(rows);
  const both = (key) =>
    [
      sum(results.map((result) => result[key])) / instructions,
      median(results.map((result) => result[key] / result.instructions)),
    ].map((figure) => figure.toFixed(2));
  printTable([
    ["per guest instruction", "overall", "median shader"],
    ["µs", ...both("total")],
    ["SPIR-V words", ...both("words")],
  ]);
}

/** Compares each `NAME-50k` with its `NAME-5k`. */
function reportScale(folder) {
  const results = measure(load(folder).shaders);
  const rows = [["ten times the instructions", "µs each at 5k", "at 50k", "time", "words"]];
  for (const small of results.filter(({ name }) => name.endsWith("-5k"))) {
    const large = results.find(({ name }) => name === small.name.replace("-5k", "-50k"));
    const each = [small, large].map(({ total, instructions }) => (total / instructions).toFixed(2));
    const growth = ["total", "words"].map((key) => `${(large[key] / small[key]).toFixed(1)}x`);
    rows.push([small.name.replace("-5k", ""), ...each, ...growth]);
  }
  console.log("\nscale:");
  printTable(rows);
}

const corpus = join(root, "../shared/corpus");
const defaults = existsSync(corpus)
  ? ["kernels", "piglit", "wild", "scale"].map((name) => join(corpus, name))
  : [join(root, "examples")];
console.log(`Node ${process.versions.node} on ${cpus()[0].model}`);
for (const folder of positionals.length > 0 ? positionals : defaults) {
  if (basename(folder) === "scale") reportScale(folder);
  else reportPasses(folder);
}
