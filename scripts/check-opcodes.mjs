// Holds the instruction tables against the corpus: its lists of LLVM's opcodes, and its assembly with known bytes.
// Usage: node scripts/check-opcodes.mjs [CORPUS], after `npm run build`.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { assemble } from "../dist/isa/assemble.js";
import { disassemble } from "../dist/isa/disassemble.js";
import { instructionSetOf, isConsoleOnly } from "../dist/isa/opcodes.js";
import { processorNamed } from "../dist/isa/processor.js";

const corpus = process.argv[2] ?? fileURLToPath(new URL("../../shared/corpus", import.meta.url));
const faults = [];

function expectBytes(text, arch, bytes, place) {
  try {
    const ours = Buffer.from(assemble(text, arch, place));
    if (!ours.equals(bytes)) faults.push(`${place}: assembles to other bytes`);
  } catch (error) {
    faults.push(error.message);
  }
}

function checkList(file) {
  const arch = { processor: processorNamed(file.replace(".tsv", "")), wave: 64 };
  const lines = readFileSync(join(corpus, "opcodes", file), "utf8")
    .trim()
    .split("\n")
    .slice(1);
  const ours = instructionSetOf(arch.processor).placements.filter(({ opcode }) => !isConsoleOnly(opcode));
  const unlisted = new Set(ours.map(({ name }) => name));
  for (const line of lines) {
    const [name, , , example, hex] = line.split("\t");
    const place = `${file}: ${name}`;
    const bytes = Buffer.from(hex, "hex");
    const text = disassemble(bytes, arch);
    unlisted.delete(name);
    if (!new RegExp(`^ +${name}(_e32|_e64)?\\s`, "m").test(text))
      faults.push(`${place}: disassembles to ${text.trim()}`);
    expectBytes(example, arch, bytes, place);
    expectBytes(text, arch, bytes, place);
  }
  for (const name of unlisted) faults.push(`${file}: ${name} is in our table but not in the list`);
  console.log(`${file}: ${lines.length} opcodes`);
}

function checkSource(file) {
  const read = (name) => readFileSync(join(corpus, "hard", name));
  const job = read(`${file.split(".")[0]}.job.json`).toString();
  const arch = { processor: processorNamed(JSON.parse(job).arch), wave: /"wave":\s*32/.test(job) ? 32 : 64 };
  expectBytes(read(file).toString(), arch, read(file.replace(/s$/, "bin")), file);
}

const filesIn = (folder, ending) => readdirSync(join(corpus, folder)).filter((file) => file.endsWith(ending));
for (const file of filesIn("opcodes", ".tsv")) checkList(file);
const sources = filesIn("hard", ".s");
for (const file of sources) checkSource(file);
console.log(`hard: ${sources.length} sources`);

for (const fault of faults) console.error(fault);
console.log(`${faults.length} faults`);
process.exitCode = faults.length > 0 ? 1 : 0;
