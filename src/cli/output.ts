/** Standard output. Node's stream for it takes a tenth of a short command's time to load, so files and pipes do without. */

import { fstatSync, writeSync } from "node:fs";

const STDOUT = 1;
const RETRY_MS = 1;

let isDevice: boolean | undefined;

/** A reader such as `head` may go away before the output ends. */
export function stopOnOutputError(error: NodeJS.ErrnoException): never {
  if (error.code !== "EPIPE") console.error(`wavelift: can't write the output: ${error.message}`);
  process.exit(error.code === "EPIPE" ? process.exitCode : 1);
}

export function print(text: string): void {
  if (isDevice === undefined) {
    isDevice = fstatSync(STDOUT).isCharacterDevice();
    if (isDevice) process.stdout.on("error", stopOnOutputError);
  }
  // Only the stream knows a terminal's encoding.
  if (isDevice) process.stdout.write(text);
  else writeAll(Buffer.from(text));
}

export function printLine(line: string): void {
  print(`${line}\n`);
}

function writeAll(bytes: Buffer): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(STDOUT, bytes, written);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") stopOnOutputError(error as NodeJS.ErrnoException);
      // The pipe is full, and another of its users has told it not to block.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}
