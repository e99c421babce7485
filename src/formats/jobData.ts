import { InputError } from "../isa/errors.js";
import { ELEMENT_TYPES, type ElementType, sizeOf } from "./elements.js";
import type { DataEntry } from "./jobSchema.js";

/** Gives the bytes of a file that a job names, by the path as the job has it. It throws `InputError` where it can't. */
export type ReadFile = (path: string) => Uint8Array;

export interface Data {
  readonly bytes: Uint8Array;
  readonly type: ElementType | undefined;
}

const DATA_KEYS = [...ELEMENT_TYPES, "base64", "file"] as const;

function decodeBase64(text: string): Uint8Array {
  try {
    return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  } catch {
    throw new InputError("base64: not valid Base64");
  }
}

/** The bytes that a region, an argument or an expectation gives, if it gives any. */
export function readData(entry: DataEntry, readFile: ReadFile): Data | undefined {
  const keys = DATA_KEYS.filter((key) => entry[key] !== undefined);
  if (keys.length === 0) return undefined;
  if (keys.length > 1) throw new InputError(`give the data with one key, not with ${keys.join(" and ")}`);
  const [key] = keys;
  const { type } = entry;
  if (key !== "base64" && key !== "file") {
    if (type && type !== key) throw new InputError(`the type is ${type}, but the data is given as ${key}`);
    return { bytes: entry[key] as Uint8Array, type: key };
  }
  const bytes = (key === "file" ? readFile : decodeBase64)(entry[key] as string);
  if (type && bytes.length % sizeOf(type) !== 0) {
    throw new InputError(`${bytes.length} bytes aren't a whole number of ${type} elements`);
  }
  return { bytes, type };
}
