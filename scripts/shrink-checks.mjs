// The parts of check-corpus.mjs that check the shrinker. They use the built library, since `shrink` takes one file a run.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";

function insist(condition, failure) {
  if (!condition) throw new Error(failure);
}

function outcomeOf(input, check) {
  try {
    check();
    return { input, ok: true };
  } catch (error) {
    return { input, ok: false, error: `${input}: ${error.message}` };
  }
}

/** The size of a code object's instructions as LLVM's tools see them, counted as in the corpus's sizes.tsv. */
function bytesByLlvm(object, { arch, tags }) {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-"));
  try {
    const path = join(folder, "shrunk.hsaco");
    writeFileSync(path, object);
    const tool = (name, ...args) => execFileSync(name, [...args, path], { encoding: "utf8", maxBuffer: 1 << 28 });
    tool("llvm-readelf-22", "--all");
    const wave = tags.includes("wave32") ? 32 : 64;
    const listing = tool("llvm-objdump-22", "-d", `--mcpu=${arch}`, `--mattr=+wavefrontsize${wave}`);
    insist(!/\.long|invalid|error/i.test(listing), "llvm-objdump can't read all of the output");
    const rows = [...listing.matchAll(/^\s+(\w+).*\/\/ \w+:((?: [\dA-F]{8})+)/gm)];
    const counted = rows.filter(([, name]) => !["s_nop", "s_code_end", "v_illegal"].includes(name));
    return counted.reduce((sum, [, , words]) => sum + (4 * words.length) / 9, 0);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** `skipped` lists the jobs that never end. */
export function shrinkParts({ corpus, dist }, skipped) {
  const library = () => import(pathToFileURL(join(dist, "index.js")));

  function jobsIn(folders) {
    return folders
      .flatMap((folder) =>
        readdirSync(join(corpus, folder), { recursive: true }).map((path) => join(corpus, folder, path)),
      )
      .filter((path) => path.endsWith(".job.json"))
      .sort()
      .map((path) => ({ path, job: JSON.parse(readFileSync(path, "utf8")) }));
  }

  /** A job's files of code, each shrunk once for all jobs, and checked to be no larger and to shrink no further. */
  function shrunkCode(shrink, { path, job }, known) {
    const entries = [job.kernel, job.compute?.shader, job.draw?.vertex, job.draw?.pixel].filter(Boolean);
    return entries.map(({ file, wave }) => {
      const full = resolve(dirname(path), file);
      if (!known.has(full)) {
        const bytes = new Uint8Array(readFileSync(full));
        const result = shrink(bytes, { arch: job.arch, wave });
        insist(result.bytesAfter <= result.bytesBefore && result.output.length <= bytes.length, `${file} grew`);
        const again = shrink(result.output, { arch: job.arch, wave }).output;
        insist(isDeepStrictEqual(again, result.output), `a second run changes ${file}`);
        known.set(full, result);
      }
      return { file, ...known.get(full) };
    });
  }

  function printTotal(folder, known) {
    const results = [...known.values()];
    const [before, after] = ["bytesBefore", "bytesAfter"].map((key) =>
      results.reduce((sum, result) => sum + result[key], 0),
    );
    const refused = results.filter(({ warnings }) => warnings.some((warning) => warning.startsWith("left as it is")));
    const saved = (100 * (1 - after / before)).toFixed(1);
    console.log(
      `${folder}: ${before} to ${after} bytes (${saved}%) in ${results.length} files, ${refused.length} left as they are`,
    );
    return after;
  }

  async function sizes() {
    const { shrink } = await library();
    const known = new Map();
    const outcomes = jobsIn(["shrink"]).map((entry) =>
      outcomeOf(entry.path, () => {
        const [{ output, bytesAfter }] = shrunkCode(shrink, entry, known);
        const seen = bytesByLlvm(output, entry.job);
        insist(seen === bytesAfter, `LLVM sees ${seen} bytes of code, not ${bytesAfter}`);
      }),
    );
    const table = join(corpus, "shrink/sizes.tsv");
    const rows = readFileSync(table, "utf8").trim().split("\n").slice(1);
    const byLlvm = rows.reduce((sum, row) => sum + Number(row.split("\t")[2]), 0);
    const total = printTotal("shrink", known);
    return [
      ...outcomes,
      outcomeOf(table, () => insist(total <= byLlvm, `${total} bytes is more than LLVM's ${byLlvm}`)),
    ];
  }

  /** With `runs`, each job whose code changes must leave the same memory on the interpreter. */
  async function sweep(folders, runs) {
    const { shrink, loadJob, interpret } = await library();
    const memoryAfter = ({ path, job }, code) => {
      const read = (name) =>
        code.find(({ file }) => file === name)?.output ?? readFileSync(resolve(dirname(path), name));
      const { memory } = interpret(loadJob(job, read));
      return job.memory.map(({ name }) => memory.get(name));
    };
    return folders.flatMap((folder) => {
      const known = new Map();
      const outcomes = jobsIn([folder]).map((entry) =>
        outcomeOf(entry.path, () => {
          const code = shrunkCode(shrink, entry, known);
          if (!runs || skipped.includes(relative(corpus, entry.path))) return;
          const isSame = ({ file, output }) => readFileSync(resolve(dirname(entry.path), file)).equals(output);
          if (code.every(isSame)) return;
          insist(isDeepStrictEqual(memoryAfter(entry, code), memoryAfter(entry, [])), "it leaves other memory");
        }),
      );
      printTotal(folder, known);
      return outcomes;
    });
  }

  return new Map([
    ["shrink-sizes", sizes],
    ["shrink-kernels", () => sweep(["shrink", "kernels", "rocm"], true)],
    ["shrink-games", () => sweep(["aco", "hard"], true)],
    ["shrink-piglit", () => sweep(["piglit"], true)],
    ["shrink-wild", () => sweep(["wild", "scale"], false)],
  ]);
}
