import { type Job, parseJob, prepareJob } from "../formats/job.js";
import { kindOfFile } from "../formats/kinds.js";
import { InputError } from "../isa/errors.js";
import { readerBeside, readFile } from "./files.js";
import type { BatchOptions } from "./tasks.js";

/** Undefined for a job that the options leave out. */
export function loadSelectedJob(
  path: string,
  { onlyArch, onlyTag, alignment }: Pick<BatchOptions, "onlyArch" | "onlyTag" | "alignment">,
  bytes: Uint8Array = readFile(path),
): Job | undefined {
  if (kindOfFile(path, bytes) !== "job") throw new InputError("it is no job; `wavelift init` writes one for code");
  const file = parseJob(bytes);
  if (onlyArch && !onlyArch.includes(file.arch)) return undefined;
  if (onlyTag && !onlyTag.some((tag) => file.tags.includes(tag))) return undefined;
  return prepareJob({ ...file, alignment: alignment ?? file.alignment }, readerBeside(path));
}
