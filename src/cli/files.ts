/** Reading and writing files, with every failure an input error. */

import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import type { ReadFile } from "../formats/jobData.js";
import { InputError } from "../isa/errors.js";

const JOB_SUFFIX = ".job.json";

function attempt<T>(what: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { errno = 0, message } = error as NodeJS.ErrnoException;
    throw new InputError(`can't ${what}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`);
  }
}

export function readFile(path: string, shownAs: string = "it"): Uint8Array {
  const { buffer, byteOffset, length } = attempt(`read ${shownAs}`, () => readFileSync(path));
  return new Uint8Array(buffer, byteOffset, length);
}

export function writeFile(path: string, data: Uint8Array | Uint32Array | string): void {
  attempt(`write ${path}`, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, data);
  });
}

/** Reads the files that a job names. */
export function readerBeside(jobPath: string): ReadFile {
  return (path) => readFile(resolve(dirname(jobPath), path), path);
}

export interface Input {
  readonly path: string;
  /** What its output is called. For a job that was found in a folder, it holds the path below that folder. */
  readonly name: string;
}

function jobsBelow(folder: string, below: string): Input[] {
  const path = join(folder, below);
  const entries = attempt(`read ${path}`, () => readdirSync(path, { withFileTypes: true }));
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const relative = join(below, entry.name);
      if (entry.isDirectory()) return jobsBelow(folder, relative);
      if (!entry.name.endsWith(JOB_SUFFIX)) return [];
      return [{ path: join(folder, relative), name: join(below, stemOf(entry.name)) }];
    });
}

function stemOf(fileName: string): string {
  const stem = fileName.replace(/(\.job\.json|\.[^.]*)$/, "");
  return /^\.*$/.test(stem) ? fileName : stem;
}

/** A folder stands for every job under it. */
export function findInputs(path: string): Input[] {
  if (!attempt("read it", () => statSync(path)).isDirectory()) return [{ path, name: stemOf(basename(path)) }];
  const jobs = jobsBelow(path, "");
  if (jobs.length === 0) throw new InputError(`the folder holds no *${JOB_SUFFIX}`);
  return jobs;
}
