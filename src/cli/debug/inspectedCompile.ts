import { join } from "node:path";
import { compile } from "../../compile.js";
import { PassDumper } from "../../debug/dump.js";
import { sourceOf } from "../../debug/listing.js";
import { writeFile } from "../files.js";
import type { CompileOptions } from "../tasks.js";

/** Compiles as `--dump-after`, `--disable` and `--debug-lines` ask. The dumps are written even if it then fails. */
export function inspectedCompile(name: string, flags: CompileOptions): typeof compile {
  const { dumpAfter = [], disable, debugLines, out } = flags;
  return (shader, options) => {
    const dumper = new PassDumper(shader, dumpAfter);
    try {
      const result = compile(shader, { ...options, disable, observe: dumper.observe, ...(debugLines && { sourceOf }) });
      dumper.checkAllRan();
      return result;
    } finally {
      for (const [pass, text] of dumper.dumps) writeFile(join(out, `${name}.${shader.stage}.${pass}.ir`), text);
    }
  };
}
