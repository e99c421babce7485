import type { Contents, Overrides } from "../contents.js";
import { dumpContents } from "./dumpShader.js";
import { unwrapCode } from "./unwrapCode.js";

/** `format` says how the bytes were written down. */
export function readBinary(name: string, bytes: Uint8Array, overrides: Overrides, format = "machine code"): Contents {
  const { code, facts, wrapping } = unwrapCode(bytes, overrides.header);
  return dumpContents(format + wrapping, name, code, facts, overrides);
}
