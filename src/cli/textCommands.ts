/** `asm` and `disasm`. */

import { resolve } from "node:path";
import type { Assumption } from "../formats/contents.js";
import { withPlace } from "../formats/messages.js";
import { InputError } from "../isa/errors.js";
import type { WaveSize } from "../isa/processor.js";
import { readerBeside, readFile, writeFile } from "./files.js";
import { inputAt } from "./findInputs.js";
import { describeAssumption, overridesOf } from "./inputFile.js";
import { describeError } from "./outcome.js";
import { print, printLine } from "./output.js";

interface TextOptions {
  readonly arch?: string;
  readonly wave?: WaveSize;
  readonly json?: boolean;
  readonly debug?: boolean;
}

/** For a command with one input. `action` gives what `--json` adds. */
export async function report(input: string, options: TextOptions, action: () => Promise<object>): Promise<boolean> {
  try {
    const details = await action();
    if (options.json) printLine(JSON.stringify({ input, ok: true, ...details }));
    return true;
  } catch (thrown) {
    const error = withPlace(input, describeError(thrown, options.debug));
    if (options.json) printLine(JSON.stringify({ input, ok: false, error }));
    else console.error(error);
    return false;
  }
}

function isUsual({ value }: Assumption): boolean {
  return value === "gfx1030" || value === "wave64";
}

export function asmCommand(path: string, options: TextOptions & { readonly out: string }): Promise<boolean> {
  return report(path, options, async () => {
    const { codeOfText } = await import("../formats/dumps/textCode.js");
    if (resolve(path) === resolve(options.out)) throw new InputError("the output would replace it");
    const { code, assumed } = codeOfText(path, readFile(path), options);
    writeFile(options.out, code);
    for (const one of assumed) if (!isUsual(one)) console.error(`${path}: assumed ${describeAssumption(one)}`);
    return { output: options.out, bytes: code.length };
  });
}

export function disasmCommand(path: string, options: TextOptions): Promise<boolean> {
  return report(path, options, async () => {
    const { listInput } = await import("../formats/listing.js");
    const overrides = await overridesOf(inputAt(path), options);
    const { text, assumed } = listInput(path, readFile(path), { ...overrides, readFile: readerBeside(path) });
    const notes = assumed.map((one) => `; assumed ${describeAssumption(one)}\n`);
    if (!options.json) print(notes.join("") + text);
    return { text, ...(assumed.length > 0 && { assumed }) };
  });
}
