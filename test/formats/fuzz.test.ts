/** Damaged input of every kind gives a result or an `InputError`. FUZZ_SEED and FUZZ_RUNS search further. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { encodeFrame, readFrames } from "../../src/cli/serve/frames.js";
import { Server } from "../../src/cli/serve/server.js";
import { readInput } from "../../src/formats/input.js";
import { listInput } from "../../src/formats/listing.js";
import { InputError } from "../../src/isa/errors.js";
import { compileLoaded } from "../../src/library/compileInput.js";
import { agcHeader, COMPUTE, code, GCN_PIXEL, hexWords, PIXEL, RADV_LOG, VERTEX, withOrbisFooter } from "./dumps.js";
import { bundle, codeObject, compilerText, compressed, hostElf, rawJob, STORE_IDS, scaleJob } from "./fixtures.js";

const seed = Number(process.env.FUZZ_SEED ?? 7);
const numRuns = Number(process.env.FUZZ_RUNS ?? 120);

const TOKENS = [
  "0",
  "-1",
  "4294967296",
  "1e400",
  '"',
  "[",
  "]",
  "{",
  "}",
  ",",
  ":",
  "\n",
  "null",
  "/*",
  "0x",
  "\xff",
  ".",
];
const bytesOf = (text: string) => Buffer.from(text, "latin1");
const place = fc.noBias(fc.nat(1 << 20));
const insertion = fc.oneof(
  fc.uint8Array({ maxLength: 4 }),
  fc.constantFrom(...TOKENS, "\0\0\0\0", "\xff\xff\xff\xff", "\xff\xff\xff\x7f").map(bytesOf),
);
const edits = fc.array(fc.tuple(place, fc.nat(9), insertion), { minLength: 1, maxLength: 4 });

/** Most edits overwrite, which keeps offsets valid for longer; some insert, delete or cut. */
function damaged(original: Uint8Array): fc.Arbitrary<Uint8Array> {
  return edits.map((list) =>
    list.reduce<Uint8Array>((bytes, [where, kind, added]) => {
      const at = where % (bytes.length + 1);
      const removed = kind === 9 ? bytes.length : kind === 8 ? 4 : kind === 7 ? 0 : added.length;
      return new Uint8Array(Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]));
    }, original),
  );
}

const NUMBERS = [0, 1, 2, 3, 31, 33, 64, 104, 255, 256, 1025, 65536, 2 ** 31, 2 ** 32, 2 ** 53, -1, 0.5];

/** Text that is still well-formed gets past the syntax. */
function renumbered(original: Uint8Array): fc.Arbitrary<Uint8Array> {
  const text = Buffer.from(original).toString("latin1");
  const numbers = [...text.matchAll(/\d+/g)];
  return fc.tuple(place, fc.constantFrom(...NUMBERS)).map(([where, number]) => {
    const { index = 0, 0: old = "" } = numbers[where % numbers.length] ?? {};
    return bytesOf(text.slice(0, index) + number + text.slice(index + old.length));
  });
}

/** Both ways must be seen, or the damage reaches nothing. */
async function fuzz(original: Uint8Array, use: (bytes: Uint8Array) => unknown) {
  await use(original);
  const isText = !original.includes(0);
  let refused = 0;
  const property = fc.asyncProperty(
    isText ? fc.oneof(damaged(original), renumbered(original)) : damaged(original),
    async (bytes) => {
      try {
        await use(bytes);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        refused++;
      }
    },
  );
  await fc.assert(property, { seed, numRuns });
  expect(refused).toBeGreaterThan(0);
  expect(refused).toBeLessThan(numRuns);
}

const compute = code(COMPUTE, "gfx1030", 32);
const draw = {
  version: 1,
  arch: "gfx1030",
  memory: [{ name: "c", address: "0x1000", size: 64, base64: "AAAA" }],
  draw: {
    vertex: { file: "code.s" },
    pixel: { file: "code.s" },
    vertexCount: 3,
    targets: [{ memory: "c", format: "rgba8unorm", width: 4, height: 4 }],
  },
};
const dumped = `a.o: file format elf64-amdgpu\n\n0000000000000000 <a>:
\ts_branch 3 // 000000000000: BF820003 <a+0x10>\n\t\t...\n\ts_endpgm // 000000000010: BF810000\n`;

describe("damage", () => {
  test.each<[string, () => Uint8Array | string]>([
    ["pixel.bin", () => code(PIXEL)],
    ["vertex.bin", () => code(VERTEX)],
    ["footer.sb", () => withOrbisFooter(GCN_PIXEL, 0)],
    [
      "header.bin",
      () =>
        agcHeader(
          0,
          [
            [0x207, 64],
            [0x213, 0x8a],
          ],
          [[0x1b3, 2]],
          compute,
        ),
    ],
    ["words.txt", () => `raw=[${hexWords(compute).join(" ")}] at 0000: in a log line`],
    ["assembly.s", () => `${PIXEL.toUpperCase()}\n.SET A, (1 + 2) * 3 ; a comment\n.LONG A`],
    ["radv.log", () => RADV_LOG],
    ["objdump.txt", () => dumped],
    ["clang.s", () => compilerText("kernel void a(global int *out) { *out = 1; }")],
    ["k.hsaco", () => codeObject()],
    ["k.hipfb", () => compressed(bundle("gfx1030"))],
    ["k.so", () => hostElf([bundle("gfx1030")])],
    ["kernel.job.json", () => JSON.stringify(scaleJob())],
    ["raw.job.json", () => `// a comment, of which no harm comes\n${JSON.stringify(rawJob(), null, 8)}`],
    ["draw.job.json", () => JSON.stringify(draw, null, 8)],
  ])("to %s", (name, make) => {
    const made = make();
    const options = { readFile: (path: string) => (path === "k.hsaco" ? codeObject() : bytesOf(STORE_IDS)) };
    return fuzz(typeof made === "string" ? bytesOf(made) : made, (bytes) => {
      const { shaders, dump } = readInput(name, bytes, options);
      const loaded = shaders.map((shader) => shader.load());
      if (!dump) return;
      listInput(name, bytes, options);
      compileLoaded(loaded[0]);
    });
  });

  test("to a request", () => {
    const server = new Server(undefined);
    const launch = { userData: [64, 0], memory: [{ address: 64, size: 48 }], unmapped: [0] };
    return fuzz(encodeFrame(1, 2, { wave: 32, launch }, [code(PIXEL), new Uint8Array(48)]), async (bytes) => {
      const inPieces = async function* () {
        for (let at = 0; at < bytes.length; at += 7) yield bytes.subarray(at, at + 7);
      };
      for await (const frame of readFrames(inPieces())) if (!("error" in frame)) server.answer(frame);
    });
  });
});

const regions = (length: number, size: number) =>
  JSON.stringify(scaleJob({}, { memory: Array.from({ length }, (_, n) => ({ name: `${n}`, size })) }));

test.each<[string, () => Uint8Array | string, RegExp]>([
  ["a.bin", () => new Uint8Array((16 << 20) + 4), /over the limit of 16 MiB/],
  ["a.s", () => ".zero 0x1000000\n".repeat(1000), /^a.s:\d:1: the code is over the limit of 16 MiB/],
  ["a.log", () => `s_nop 0 ; bf800000\n${"(then repeated 999999 times)\n".repeat(1000)}`, /over the limit of 16 MiB/],
  ["a.s", () => `.long ${"(".repeat(100_000)}`, /nested too deeply/],
  ["a.hipfb", () => compressed(new Uint8Array(8)).fill(1, 20, 21), /more than the limit of 2 GiB/],
  ["a.json", () => "[".repeat(100_000), /^line 1, column 65: JSON may be nested at most 64 deep/],
  ["a.json", () => '{"arch": "a",\n"arch": "b"}', /^line 2, column 1: the key "arch" is given twice/],
  ["a.json", () => '{"arch": 1, "arch": "\\u003a"}', /^line 1, column 13: the key "arch" is given twice/],
  ["a.json", () => "[".repeat(65) + "]".repeat(65), /^line 1, column 65: JSON may be nested at most 64 deep/],
  ["a.json", () => regions(5, 2 ** 30), /at most 4 GiB in all/],
  ["a.json", () => regions(20_000, 4), /at most 16384 regions/],
  ["a.json", () => new Uint8Array((256 << 20) + 1), /over the limit of 256 MiB/],
])("%s over a limit (%#) is refused", (name, make, message) => {
  const made = make();
  expect(() => readInput(name, typeof made === "string" ? bytesOf(made) : made)).toThrow(message);
});
