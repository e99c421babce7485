import { InputError } from "../../isa/errors.js";
import { within } from "../messages.js";
import { isAgcHeader, readAgcHeader } from "./agcHeader.js";
import type { Facts } from "./facts.js";
import { splitOrbisFooter } from "./orbisFooter.js";

export interface Unwrapped {
  readonly code: Uint8Array;
  readonly facts: Facts;
  /** Such as " with an AGC header". Empty for bare code. */
  readonly wrapping: string;
}

/** Raw code without a console's header or footer, and what that says. `header` is one from another file. */
export function unwrapCode(bytes: Uint8Array, header?: Uint8Array): Unwrapped {
  const wrapping = " with an AGC header";
  if (isAgcHeader(bytes)) {
    const own = readAgcHeader(bytes);
    const code = own.code();
    if (!code) throw new InputError("this AGC header comes without its code; give it as the header of the code's file");
    return { code, facts: own.facts, wrapping };
  }
  if (header) return { code: bytes, facts: within("its header", () => readAgcHeader(header)).facts, wrapping };
  const footed = splitOrbisFooter(bytes);
  return footed ? { ...footed, wrapping: " with an OrbShdr footer" } : { code: bytes, facts: {}, wrapping: "" };
}
