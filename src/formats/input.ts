import { readContainer } from "./containerInput.js";
import type { Contents, InputOptions } from "./contents.js";
import { readBinary } from "./dumps/binaryInput.js";
import { readText } from "./dumps/textInput.js";
import { readJob } from "./jobInput.js";
import { kindOfFile } from "./kinds.js";

const READERS = { job: readJob, container: readContainer, text: readText, binary: readBinary };

/** What a file of any kind holds. `name` may be a path; errors don't repeat it, but for those of assembly. */
export function readInput(name: string, bytes: Uint8Array, options: InputOptions = {}): Contents {
  return READERS[kindOfFile(name, bytes)](name, bytes, options);
}
