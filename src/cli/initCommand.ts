import { existsSync } from "node:fs";
import { basename, dirname, relative, sep } from "node:path";
import type { Contents } from "../formats/contents.js";
import { readText } from "../formats/dumps/textInput.js";
import { withPlace } from "../formats/messages.js";
import { InputError } from "../isa/errors.js";
import { formatJson } from "../library/formatJson.js";
import { PARTNERS, type Source, starterJob } from "../library/starterJob.js";
import { writeFile } from "./files.js";
import { inputAt, stemOf } from "./findInputs.js";
import { describeAssumption, type InputFlags, readContents } from "./inputFile.js";
import { printLine } from "./output.js";
import { report } from "./textCommands.js";

interface InitOptions extends InputFlags {
  readonly out?: string;
  readonly force?: boolean;
  readonly json?: boolean;
}

const SCHEMA = new URL("../../job.schema.json", import.meta.url);

async function readAll(paths: readonly string[], options: InitOptions): Promise<Contents[]> {
  const all: Contents[] = [];
  for (const path of paths) {
    // Both shaders of a draw are for one processor.
    const arch = options.arch ?? all[0]?.dump?.architecture.processor.name;
    try {
      const contents = await readContents(inputAt(path), { ...options, arch });
      if (!contents || contents.job) throw new InputError("it is a job already");
      all.push(contents);
    } catch (error) {
      throw error instanceof InputError && all.length > 0 ? new InputError(withPlace(path, error.message)) : error;
    }
  }
  return all;
}

export function initCommand(paths: readonly string[], options: InitOptions): Promise<boolean> {
  return report(paths[0], options, async () => {
    const out = options.out ?? `${basename(stemOf(paths[0]))}.job.json`;
    const fromJob = (path: string): string => relative(dirname(out), path).split(sep).join("/");
    const given = await readAll(paths, options);
    const fetch = options.fetch && fromJob(options.fetch);
    const setup = { dynamicLds: options.dynamicLds, stackBytes: options.stack };
    const sources = given.map((contents, index): Source => ({ file: fromJob(paths[index]), contents, fetch, setup }));
    const files = new Map<string, string>();

    const stages = given.map(({ dump }) => dump?.stage);
    if (stages.length === 1 && (stages[0] === "vertex" || stages[0] === "pixel")) {
      const lacking = stages[0] === "vertex" ? "pixel" : "vertex";
      const path = `${stemOf(out)}.${lacking}.s`;
      const arch = given[0].dump?.architecture.processor.name;
      files.set(path, PARTNERS[lacking]);
      sources.push({ file: fromJob(path), contents: readText(path, Buffer.from(PARTNERS[lacking]), { arch }) });
    } else if (stages.length > 1 && stages.toSorted().join() !== "pixel,vertex") {
      throw new InputError("a job takes one file, or a vertex and a pixel shader");
    }
    if (stages[0] === "pixel") sources.reverse();

    const about = `Made by wavelift init from ${paths.map((path) => basename(path)).join(" and ")}`;
    files.set(out, `${formatJson({ $schema: SCHEMA.href, version: 1, about, ...starterJob(sources) })}\n`);
    const taken = [...files.keys()].find((path) => existsSync(path));
    if (taken && !options.force) throw new InputError(`${taken} is there already; --force replaces it`);
    for (const [path, text] of files) writeFile(path, text);

    const assumed = given.flatMap(({ shaders }) => shaders[0].load().assumed).filter(({ key }) => key !== "varyings");
    const notes = assumed.map((one) => `\n      assumed ${describeAssumption(one)}`);
    if (!options.json) printLine(`wrote ${[...files.keys()].join(" and ")}${notes.join("")}`);
    return { output: out, assumed };
  });
}
