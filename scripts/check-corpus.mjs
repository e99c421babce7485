// Runs the corpus through the built command line.
// Usage: node scripts/check-corpus.mjs [--conda PREFIX] [--corpus DIR] [--dist DIR] [--every N] [--list] [PART...]
// A PART is a name from --list, or its beginning; by default all run. PREFIX holds conda-forge's mesa-lavapipe and
// spirv-tools. corpus-exceptions.json lists `{ "parts": [...], "reason": "...", "jobs": [paths below DIR] }`. Those jobs
// must fail in those parts, so that the list cannot go stale; with `"endless": true` they aren't run.
// With --every, the parts that run jobs take only each Nth.
import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, homedir, tmpdir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { shrinkParts } from "./shrink-checks.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const { values: options, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    conda: { type: "string", default: join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "wavelift/conda") },
    corpus: { type: "string", default: join(root, "../shared/corpus") },
    dist: { type: "string", default: join(root, "dist") },
    every: { type: "string", default: "1" },
    list: { type: "boolean" },
  },
});
const every = Number(options.every);
if (!Number.isInteger(every) || every < 1) {
  console.error(`--every takes a whole number from 1 up, not "${options.every}"`);
  process.exit(2);
}
const exceptions = JSON.parse(readFileSync(new URL("corpus-exceptions.json", import.meta.url), "utf8"));
const endless = exceptions.filter((entry) => entry.endless).flatMap((entry) => entry.jobs);

const RUNNABLE = ["piglit", "kernels", "rocm"];
const GAMES = ["aco", "hard"];
const PREFIXES = { debian: "/usr", conda: options.conda };
const PIPELINE_SECONDS = 300;

function wavelift(args, inputs, env = {}) {
  const paths = inputs.map((input) => resolve(options.corpus, input));
  const { stdout, stderr, status } = spawnSync(
    process.execPath,
    [join(options.dist, "cli/start.cjs"), ...args, "--json", ...paths],
    { env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 1 << 30 },
  );
  if (!/^\d+ \w+, \d+ failed$/m.test(stderr)) throw new Error(`wavelift ended with status ${status}:\n${stderr}`);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

function run(args, folders, env) {
  const jobs = folders.flatMap((folder) =>
    readdirSync(join(options.corpus, folder), { recursive: true }).map((path) => join(folder, path)),
  );
  const runnable = jobs.filter((path) => path.endsWith(".job.json") && !endless.includes(path)).sort();
  const taken = runnable.filter((_, index) => index % every === 0);
  return wavelift(["run", ...args], taken, env);
}

function lavapipe(source, subgroupSize = 8) {
  const folder = join(PREFIXES[source], "share/vulkan/icd.d");
  const manifest = readdirSync(folder).find((name) => name.startsWith("lvp_icd"));
  return {
    VK_DRIVER_FILES: join(folder, manifest),
    LP_NATIVE_VECTOR_WIDTH: String(subgroupSize * 32),
    // Lavapipe 26 has crashed on sampling code from a disk cache that runs of other widths had filled.
    MESA_SHADER_CACHE_DISABLE: "true",
  };
}

function onLavapipe(source, args, inputs, subgroupSize) {
  return run(["--backend", "vulkan", "--validate", ...args], inputs, lavapipe(source, subgroupSize));
}

/** A job with no workgroups or vertices creates its pipeline, and runs nothing. */
function withoutWork(path) {
  const emptied = { workgroups: [0, 1, 1], vertexCount: 0 };
  return JSON.parse(readFileSync(path, "utf8"), (key, value) =>
    key === "file" ? resolve(dirname(path), value) : (emptied[key] ?? value),
  );
}

/** Each job has a process of its own, so its time includes the start of that. */
function createPipelines(source) {
  const out = mkdtempSync(join(tmpdir(), "wavelift-"));
  const folder = resolve(options.corpus, "wild");
  const args = ["run", "--backend", "vulkan", "--workers", "1", "--timeout", String(PIPELINE_SECONDS)];
  const create = (input) => {
    const copy = join(out, basename(input));
    writeFileSync(copy, JSON.stringify(withoutWork(input)));
    const start = performance.now();
    const [outcome] = wavelift(args, [copy], lavapipe(source));
    console.log(`${((performance.now() - start) / 1000).toFixed(1).padStart(6)} s  ${basename(input)}`);
    return { ...outcome, input };
  };
  try {
    const names = readdirSync(folder).filter((name) => name.endsWith(".job.json"));
    return names.map((name) => create(join(folder, name)));
  } finally {
    rmSync(out, { recursive: true });
  }
}

async function validateModules(args, inputs) {
  const out = mkdtempSync(join(tmpdir(), "wavelift-"));
  const validator = join(options.conda, "bin/spirv-val");
  try {
    // Jobs of different folders may have one name.
    const outcomes = inputs.flatMap((input, index) =>
      wavelift(["compile", "--out", join(out, `${index}`), ...args], [input]),
    );
    const queue = outcomes.filter(({ ok }) => ok).values();
    const work = async () => {
      for (const outcome of queue) {
        await promisify(execFile)(validator, ["--target-env", "vulkan1.3", outcome.spirv]).catch((error) =>
          Object.assign(outcome, { ok: false, error: `${outcome.input}: ${error.stderr || error.message}` }),
        );
      }
    };
    await Promise.all(Array.from({ length: availableParallelism() }, work));
    return outcomes;
  } finally {
    rmSync(out, { recursive: true });
  }
}

const parts = new Map([["interpreter", () => run(["--backend", "interpreter"], [...RUNNABLE, ...GAMES])]]);
for (const float of ["fast", "exact"]) {
  parts.set(`spirv-${float}`, () =>
    validateModules(["--float", float], [...RUNNABLE, "rocm/rocrand/rocrand.gfx1030.hsaco"]),
  );
}
parts.set("spirv-wave", () => validateModules(["--lanes", "wave"], ["kernels"]));
parts.set("spirv-games", () => validateModules([], [...GAMES, "wild"]));
for (const source of Object.keys(PREFIXES)) {
  parts.set(`games-${source}`, () => onLavapipe(source, [], GAMES));
  parts.set(`pipelines-${source}`, () => createPipelines(source));
  for (const float of ["fast", "exact"]) {
    parts.set(`${float}-${source}`, () => onLavapipe(source, ["--float", float], RUNNABLE));
  }
  for (const size of [4, 8, 16]) {
    parts.set(`wave${size}-${source}`, () => onLavapipe(source, ["--lanes", "wave"], ["kernels"], size));
  }
}
for (const [name, part] of shrinkParts(options, endless)) parts.set(name, part);

/** Returns whether the part went as expected. */
async function check(part) {
  const start = performance.now();
  const outcomes = await parts.get(part)();
  const applicable = exceptions.filter((entry) => entry.parts.some((start) => part.startsWith(start)));
  const known = new Set(applicable.flatMap((entry) => entry.jobs));
  const isKnown = ({ input }) => known.has(relative(options.corpus, input));
  const surprises = outcomes.filter((outcome) => outcome.ok === isKnown(outcome));
  for (const { input, error } of surprises) console.log(error ?? `${input}: passes, but is listed as an exception`);
  const passed = outcomes.filter(({ ok }) => ok).length;
  const seconds = Math.round((performance.now() - start) / 1000);
  console.log(`${part}: ${passed} of ${outcomes.length} passed, ${surprises.length} unexpected, ${seconds} s`);
  return surprises.length === 0;
}

const names = [...parts.keys()];
const unknown = wanted.filter((start) => !names.some((name) => name.startsWith(start)));
if (options.list || unknown.length > 0) {
  console.log(`The parts are: ${names.join(" ")}`);
  process.exit(options.list ? 0 : 2);
}
for (const part of names.filter((name) => wanted.length === 0 || wanted.some((start) => name.startsWith(start)))) {
  if (!(await check(part))) process.exitCode = 1;
}
