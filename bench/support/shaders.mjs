import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { compile, inputsOf, loadLinked, readerBeside, readJob } from "../../dist/lib/internals.js";

export const DEFAULT_CORPUS = fileURLToPath(new URL("../../../shared/corpus", import.meta.url));

const WARM_UP_MILLIS = 10_000;

/** Every shader of the folder's jobs, a draw's two included, with its launch and its module. One that fails is an error. */
export function loadShaders(folder, isWanted = () => true) {
  const paths = readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".job.json") && isWanted(name))
    .sort()
    .map((name) => join(folder, name));
  return paths.flatMap((path) => {
    const contents = readJob(path, readFileSync(path), { readFile: readerBeside(path) });
    return contents.shaders.map((_, index) => {
      const loaded = loadLinked(contents, index);
      const { shader } = loaded;
      const inputs = inputsOf(loaded);
      const { instructions, spirv, info } = compile(shader, { inputs });
      return { path, name: basename(path, ".job.json"), shader, inputs, instructions, words: spirv.length, info };
    });
  });
}

export function warmUp(shaders, timeOnce = timeCompile) {
  const end = performance.now() + WARM_UP_MILLIS;
  while (performance.now() < end) for (const entry of shaders) timeOnce(entry);
}

/** Times all the shaders in turn, so that none has the caches to itself, and adds each one's median run to it. */
export function withTimes(shaders, passes, timeOnce = timeCompile) {
  const rounds = Array.from({ length: passes }, () => shaders.map((entry) => timeOnce(entry)));
  return shaders.map((entry, index) => {
    const runs = rounds.map((round) => round[index]).sort((x, y) => x.micros - y.micros);
    return { ...entry, ...runs[passes >> 1] };
  });
}

export function timeCompile({ shader, inputs }, observe) {
  const start = performance.now();
  compile(shader, { inputs, observe });
  return { micros: 1000 * (performance.now() - start) };
}
