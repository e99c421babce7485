/** `shrink`. */

import { isUtf8 } from "node:buffer";
import { kindOfFile } from "../formats/kinds.js";
import { decodeText } from "../formats/text.js";
import { formatPc, InputError } from "../isa/errors.js";
import { shrinkAssembly, shrinkBinary } from "../library/shrink.js";
import type { ShrinkOptions, ShrinkRemark, ShrinkResult } from "../library/types.js";
import { readFile, writeFile } from "./files.js";
import { print, printLine } from "./output.js";
import { report } from "./textCommands.js";

interface Options extends ShrinkOptions {
  readonly out: string;
  readonly json?: boolean;
  readonly debug?: boolean;
}

/** Text in an encoding of one byte a letter. Read as Latin-1, it keeps its bytes, whichever that is. */
function isLegacyText(bytes: Uint8Array): boolean {
  return !/^(feff|fffe|efbbbf)/.test(Buffer.from(bytes.subarray(0, 3)).toString("hex")) && !isUtf8(bytes);
}

/** The text as the original was saved: with its line ends, its byte order mark and its encoding. */
function savedLike(original: Uint8Array, text: string): Uint8Array {
  const bytes = Buffer.from(original);
  const mark = bytes.toString("hex", 0, 3);
  const isBigEndian = mark.startsWith("feff");
  const isWide = isBigEndian || mark.startsWith("fffe");
  const hasReturns = bytes.includes(Buffer.from("\r\n", isWide ? "utf16le" : "utf8").subarray(0, 3));
  const marked = (isWide || mark === "efbbbf" ? "\ufeff" : "") + (hasReturns ? text.replaceAll("\n", "\r\n") : text);
  const saved = Buffer.from(marked, isWide ? "utf16le" : isLegacyText(original) ? "latin1" : "utf8");
  return isBigEndian ? saved.swap16() : saved;
}

function shrinkFile(path: string, options: Options): ShrinkResult<Uint8Array> {
  const bytes = readFile(path);
  const kind = kindOfFile(path, bytes);
  if (kind === "job") throw new InputError("this is a job; give the file that holds its code");
  if (kind !== "text") return shrinkBinary(bytes, options, path);
  const text = decodeText(isLegacyText(bytes) ? Buffer.from(Buffer.from(bytes).toString("latin1")) : bytes);
  const result = shrinkAssembly(text, options, path);
  return { ...result, output: result.output === text ? bytes : savedLike(bytes, result.output) };
}

function describe(path: string, { pc, line, before, after, reason }: ShrinkRemark): string {
  const outcome = after === undefined ? "stays" : after === "" ? "dropped" : `becomes ${after}`;
  return `${line === undefined ? formatPc(pc) : `${path}:${line}`}: ${before}\n    ${outcome}: ${reason}\n`;
}

export function shrinkCommand(path: string, options: Options): Promise<boolean> {
  return report(path, options, async () => {
    const { output, bytesBefore, bytesAfter, warnings, explanation } = shrinkFile(path, options);
    writeFile(options.out, output);
    if (!options.json) {
      for (const warning of warnings) console.error(`${path}: ${warning}`);
      print(explanation.map((remark) => describe(path, remark)).join(""));
      printLine(`${path}: ${bytesBefore} bytes of code, now ${bytesAfter}`);
    }
    return { output: options.out, bytesBefore, bytesAfter, warnings, ...(options.explain && { explanation }) };
  });
}
