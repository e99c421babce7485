/** Reading and writing files, with every failure an input error. */

import { lstatSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import type { ReadFile } from "../formats/jobData.js";
import { InputError } from "../isa/errors.js";

const MAX_FILE_BYTES = 2 ** 31 - 1;

type Content = Uint8Array | Uint32Array | string;

export function systemMessage(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

export function attempt<T>(what: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw new InputError(`can't ${what}: ${systemMessage(error)}`);
  }
}

export function readFile(path: string, shownAs: string = "it"): Uint8Array {
  const { buffer, byteOffset, length } = attempt(`read ${shownAs}`, () => {
    const stats = statSync(path);
    if (stats.size > MAX_FILE_BYTES) throw new Error("it is over the limit of 2 GiB");
    // Such as /dev/zero, which never ends.
    if (stats.isCharacterDevice() || stats.isBlockDevice()) throw new Error("it is a device");
    return readFileSync(path);
  });
  return new Uint8Array(buffer, byteOffset, length);
}

/** Readers see the old file or the whole new one, whatever happens to this process or the disk. */
export function replaceFile(path: string, data: Content, scratchFolder: string = dirname(path)): void {
  const partial = join(scratchFolder, `.wavelift-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  try {
    writeFileSync(partial, data, { flag: "wx" });
    renameSync(partial, path);
  } catch (error) {
    rmSync(partial, { force: true });
    throw error;
  }
}

/** A file that already holds the data is left alone, which keeps its date for build tools. */
export function writeFile(path: string, data: Content): void {
  attempt(`write ${path}`, () => {
    const bytes =
      typeof data === "string" ? Buffer.from(data) : Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    const old = lstatSync(path, { throwIfNoEntry: false });
    if (!old) mkdirSync(dirname(path), { recursive: true });
    // A link, a pipe or a device must be written through, not replaced.
    if (old && !old.isFile()) writeFileSync(path, bytes);
    else if (old?.size !== bytes.length || !bytes.equals(readFileSync(path))) replaceFile(path, bytes);
  });
}

/** Reads the files that a job names. */
export function readerBeside(jobPath: string): ReadFile {
  return (path) => readFile(resolve(dirname(jobPath), path), path);
}

export interface Input {
  readonly path: string;
  /** What its output is called. For a file that was found in a folder, it holds the path below that folder. */
  readonly name: string;
  /** The AGC header that lies beside it. */
  readonly header?: string;
}
