/** What a path on the command line stands for. */

import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hintsOfName } from "../formats/dumps/facts.js";
import { InputError } from "../isa/errors.js";
import { attempt, type Input } from "./files.js";

const JOB = /\.job\.jsonc?$/i;
const CODE = /\.(bin|sb|s|asm|hex|hsaco|co|hipfb)$/i;
const HEADER_SUFFIX = ".agc";

/** Paths below the folder, in order. Links to folders aren't followed. */
function filesBelow(folder: string, below: string = "", found: string[] = []): string[] {
  const path = join(folder, below);
  const entries = attempt(`read ${path}`, () => readdirSync(path, { withFileTypes: true }));
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const relative = join(below, entry.name);
    if (entry.isDirectory()) filesBelow(folder, relative, found);
    else found.push(relative);
  }
  return found;
}

/** Without its extension, unless that would leave no name. */
export function stemOf(path: string): string {
  const stem = basename(path).replace(/(\.job\.jsonc?|\.[^.]*)$/i, "");
  return /^\.*$/.test(stem) ? path : join(dirname(path), stem);
}

export function inputAt(path: string): Input {
  const header = stemOf(path) + HEADER_SUFFIX;
  return { path, name: basename(stemOf(path)), ...(existsSync(header) && { header }) };
}

/**
 * Beside jobs, files of code are what those jobs name, so only an emulator's dumps count, and of those only the ones
 * that have no job of their own name.
 */
function codeAmong(files: readonly string[], jobs: readonly string[]): string[] {
  const code = files.filter((file) => CODE.test(file));
  if (jobs.length === 0) return code;
  const covered = new Set(jobs.map(stemOf));
  return code.filter((file) => hintsOfName(file).emulator && !covered.has(stemOf(file)));
}

/** A folder stands for every job under it and, if `takesCode`, for its dumps. */
export function findInputs(path: string, takesCode: boolean = false): Input[] {
  if (!attempt("read it", () => statSync(path)).isDirectory()) return [inputAt(path)];
  const files = filesBelow(path);
  const jobs = files.filter((file) => JOB.test(file));
  const chosen = takesCode ? [...jobs, ...codeAmong(files, jobs)] : jobs;
  if (chosen.length === 0) {
    throw new InputError(`the folder holds no *.job.json${takesCode ? ", and no code such as *.bin" : ""}`);
  }
  const headers = new Set(files.filter((file) => file.endsWith(HEADER_SUFFIX)));
  const stems = new Set<string>();
  return chosen.map((file) => {
    const stem = stemOf(file);
    const name = stems.has(stem) ? file : stem;
    stems.add(stem);
    const header = stem + HEADER_SUFFIX;
    return { path: join(path, file), name, ...(headers.has(header) && { header: join(path, header) }) };
  });
}
