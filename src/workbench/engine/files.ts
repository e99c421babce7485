/** Reads a project's files as the command line reads those on disk. */

import { findCodeObjects, isKnownProcessor, processorsOf } from "../../formats/bundle.js";
import type { Contents } from "../../formats/contents.js";
import { readInput } from "../../formats/input.js";
import { isContainer } from "../../formats/kinds.js";
import { InputError } from "../../isa/errors.js";
import { formatJson } from "../../library/formatJson.js";
import { PARTNERS, type Source, starterJob } from "../../library/starterJob.js";
import type { NamedFile, Project } from "../protocol.js";

export function baseName(path: string): string {
  return path.replace(/.*[/\\]/s, "");
}

export function stemOf(path: string): string {
  return baseName(path).replace(/(?<=.)(\.job\.jsonc?|\.[^.]*)$/i, "");
}

export function textFile(name: string, text: string): NamedFile {
  return { name, bytes: new TextEncoder().encode(text) };
}

/** A browser tells no folders, so a path matches by its last part too. */
export function fileNamed({ files }: Project, path: string): NamedFile {
  const file = files.find(({ name }) => name === path) ?? files.find(({ name }) => name === baseName(path));
  if (file === undefined) throw new InputError(`${path} isn't open; drop it here too`);
  return file;
}

/** Of a bundle's processors, the first that is known is taken unless one is chosen. */
export function readProject(project: Project): Contents {
  const { main, settings, files } = project;
  const { bytes } = fileNamed(project, main);
  const bundled = isContainer(bytes) ? processorsOf(findCodeObjects(bytes)).find(isKnownProcessor) : undefined;
  return readInput(main, bytes, {
    arch: settings.arch ?? bundled,
    wave: settings.wave,
    stage: settings.stage,
    header: files.find(({ name }) => name !== main && name === `${stemOf(main)}.agc`)?.bytes,
    readFile: (path) => fileNamed(project, path).bytes,
  });
}

/** The job comes first. A vertex or a pixel shader gets a partner. */
export function starterFiles({ main }: Project, contents: Contents, index: number): NamedFile[] {
  const sources: Source[] = [{ file: main, contents: { ...contents, shaders: [contents.shaders[index]] } }];
  const added: NamedFile[] = [];
  const { dump } = contents;
  if (dump?.stage === "vertex" || dump?.stage === "pixel") {
    const stage = dump.stage === "vertex" ? "pixel" : "vertex";
    const { name, bytes } = textFile(`${stemOf(main)}.${stage}.s`, PARTNERS[stage]);
    const partner = { file: name, contents: readInput(name, bytes, { arch: dump.architecture.processor.name }) };
    sources.splice(stage === "pixel" ? 1 : 0, 0, partner);
    added.push({ name, bytes });
  }
  return [textFile(`${stemOf(main)}.job.json`, `${formatJson({ version: 1, ...starterJob(sources) })}\n`), ...added];
}
