// Reads each raw shader of the corpus without its job, and counts how often inference agrees with the job.
// Usage: node scripts/check-inference.mjs [CORPUS]
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { readInput } from "../dist/formats/input.js";

const corpus = process.argv[2] ?? fileURLToPath(new URL("../../shared/corpus", import.meta.url));
const tally = new Map();
const seen = new Set();

function count(what, isRight) {
  const { right, of } = tally.get(what) ?? { right: 0, of: 0 };
  tally.set(what, { right: right + Number(isRight), of: of + 1 });
}

function compare(job, stage, entry, path) {
  const { dump } = readInput("shader.bin", new Uint8Array(readFileSync(path)));
  const isShown = (key, reason) => dump.assumed.some((one) => one.key === key && reason.test(one.reason));
  const shown = (key, reason) => `${key}, where the code ${isShown(key, reason) ? "shows it" : "doesn't"}`;
  count("stage", dump.stage === stage);
  count("GCN or RDNA", (dump.architecture.processor.name === "gfx700") === (job.arch === "gfx700"));
  if (job.arch !== "gfx700") count(shown("wave", /width/), dump.architecture.wave === entry.wave);
  if (stage === "compute") {
    count(shown("workgroupSize", /multiplies/), `${dump.workgroupSize}` === `${job.compute.workgroupSize}`);
    count("a compute shader's user SGPRs", dump.userDataWords === entry.userData.length);
  } else if (stage === "pixel") {
    count("a pixel shader's inputs", dump.registers.SPI_PS_INPUT_ENA === Number(entry.registers.SPI_PS_INPUT_ADDR));
  }
}

for (const folder of ["aco", "wild"].map((name) => join(corpus, name))) {
  for (const name of readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".job.json"))) {
    const job = JSON.parse(readFileSync(join(folder, name), "utf8"));
    const entries = job.draw ? { vertex: job.draw.vertex, pixel: job.draw.pixel } : { compute: job.compute.shader };
    for (const [stage, entry] of Object.entries(entries)) {
      const path = join(folder, dirname(name), entry.file);
      if (!seen.has(path)) compare(job, stage, entry, path);
      seen.add(path);
    }
  }
}
console.table(Object.fromEntries([...tally].sort()));
