import { expect, test } from "vitest";
import { architectureNamed } from "../../src/guest/architecture.js";
import { assemble } from "../../src/isa/assemble.js";
import { shrinkRawCode } from "../../src/shrink/rawCode.js";
import { shrinkText } from "../../src/shrink/text.js";
import { runProgram } from "../support/program.js";
import { Generator, ROWS } from "./randomProgram.js";

/** Set these to search further: `RANDOM_FIRST=1000 RANDOM_COUNT=500 npx vitest run test/shrink/random`. */
const FIRST = Number(process.env.RANDOM_FIRST ?? 0);
const COUNT = Number(process.env.RANDOM_COUNT ?? 16);
const SETTINGS = { keepNans: true };

const TARGETS = [
  ["gfx700", 64],
  ["gfx1013", 32],
  ["gfx1013", 64],
  ["gfx1030", 32],
  ["gfx1030", 64],
] as const;

test.each(TARGETS)("random programs for %s in waves of %i leave the same memory", { timeout: 0 }, (processor, wave) => {
  const arch = architectureNamed(processor, wave);
  let [before, after] = [0, 0];
  for (let seed = FIRST; seed < FIRST + COUNT; seed++) {
    const generator = new Generator(seed, arch);
    const text = generator.program();
    const input = Array.from({ length: 512 }, () => (generator.below(2) ? generator.word() : generator.below(2 ** 32)));
    const run = (source: string) => runProgram(source, { processor, wave, input, output: 64 * ROWS, ldsBytes: 512 });
    const expected = run(text);

    const asText = shrinkText(text, arch, SETTINGS);
    const about = `seed ${seed}`;
    expect(asText.warnings.join(), about).not.toMatch(/left as it is/);
    expect(run(asText.output).join() === expected.join(), about).toBe(true);
    expect(shrinkText(asText.output, arch, SETTINGS).output, about).toBe(asText.output);

    const raw = shrinkRawCode(assemble(text, arch), arch, SETTINGS);
    expect(raw.warnings.join(), about).not.toMatch(/left as it is/);
    expect(run(`.byte ${raw.output.join()}`).join() === expected.join(), about).toBe(true);
    expect(shrinkRawCode(raw.output, arch, SETTINGS).output.join(), about).toBe(raw.output.join());
    expect(raw.bytesAfter).toBeLessThanOrEqual(raw.bytesBefore);
    before += raw.bytesBefore;
    after += raw.bytesAfter;
  }
  expect(after).toBeLessThan(0.96 * before);
});
