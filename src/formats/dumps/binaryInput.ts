import { InputError } from "../../isa/errors.js";
import type { Contents, Overrides } from "../contents.js";
import { within } from "../messages.js";
import { isAgcHeader, readAgcHeader } from "./agcHeader.js";
import { dumpContents } from "./dumpShader.js";
import { splitOrbisFooter } from "./orbisFooter.js";

/** Raw code, alone or with a console's header or footer. `format` says how the bytes were written down. */
export function readBinary(name: string, bytes: Uint8Array, overrides: Overrides, format = "machine code"): Contents {
  if (isAgcHeader(bytes)) {
    const header = readAgcHeader(bytes);
    const code = header.code();
    if (!code) throw new InputError("this AGC header comes without its code; give it as the header of the code's file");
    return dumpContents(`${format} with an AGC header`, name, code, header.facts, overrides);
  }
  const { header } = overrides;
  if (header) {
    const { facts } = within("its header", () => readAgcHeader(header));
    return dumpContents(`${format} with an AGC header`, name, bytes, facts, overrides);
  }
  const footed = splitOrbisFooter(bytes);
  if (footed) return dumpContents(`${format} with an OrbShdr footer`, name, footed.code, footed.facts, overrides);
  return dumpContents(format, name, bytes, {}, overrides);
}
