import type { Contents, Overrides } from "../contents.js";
import { readBinary } from "./binaryInput.js";
import { dumpContents } from "./dumpShader.js";
import { codeOfText } from "./textCode.js";
import { kernelsInText } from "./textKernels.js";
import { unwrapCode } from "./unwrapCode.js";

export function readText(name: string, bytes: Uint8Array, overrides: Overrides): Contents {
  const { facts } = unwrapCode(new Uint8Array(), overrides.header);
  const known = { arch: overrides.arch ?? facts.arch, wave: overrides.wave ?? facts.wave };
  const { code, arch, wave, assumed, assembled } = codeOfText(name, bytes, known);
  if (!assembled) return readBinary(name, code, overrides, "hex words");
  const shaders = kernelsInText(assembled, code, overrides);
  if (shaders.length > 0) return { format: "a compiler's assembly", shaders };
  return dumpContents("assembly", name, code, { ...facts, arch, wave }, overrides, assumed);
}
