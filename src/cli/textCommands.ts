/** `asm` and `disasm`. */

import { isContainer } from "../formats/kinds.js";
import { within } from "../formats/messages.js";
import { decodeText } from "../formats/text.js";
import { architectureNamed } from "../guest/architecture.js";
import { assemble } from "../isa/assemble.js";
import { disassemble } from "../isa/disassemble.js";
import type { Architecture, WaveSize } from "../isa/processor.js";
import { readFile, writeFile } from "./files.js";
import { describeError } from "./outcome.js";

interface TextOptions {
  readonly arch?: string;
  readonly wave?: WaveSize;
  readonly json?: boolean;
  readonly debug?: boolean;
}

function architectureOf(path: string, { arch = "gfx1030", wave = 64 }: TextOptions): Architecture {
  return within(path, () => architectureNamed(arch, wave));
}

/** `action` gives what `--json` adds. Its errors name the file themselves. */
async function report(input: string, options: TextOptions, action: () => Promise<object>): Promise<boolean> {
  try {
    const details = await action();
    if (options.json) console.log(JSON.stringify({ input, ok: true, ...details }));
    return true;
  } catch (thrown) {
    const error = describeError(thrown, options.debug);
    if (options.json) console.log(JSON.stringify({ input, ok: false, error }));
    else console.error(error);
    return false;
  }
}

export function asmCommand(path: string, options: TextOptions & { readonly out: string }): Promise<boolean> {
  return report(path, options, async () => {
    const text = within(path, () => decodeText(readFile(path)));
    const code = assemble(text, architectureOf(path, options), path);
    writeFile(options.out, code);
    return { output: options.out, bytes: code.length };
  });
}

async function listingOf(path: string, options: TextOptions): Promise<string> {
  const bytes = within(path, () => readFile(path));
  if (!isContainer(bytes)) {
    const architecture = architectureOf(path, options);
    return within(path, () => disassemble(bytes, architecture));
  }
  const { listCodeObjects } = await import("../formats/listing.js");
  return within(path, () => listCodeObjects(bytes, options.arch, options.wave));
}

export function disasmCommand(path: string, options: TextOptions): Promise<boolean> {
  return report(path, options, async () => {
    const text = await listingOf(path, options);
    if (!options.json) process.stdout.write(text);
    return { text };
  });
}
