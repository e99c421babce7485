// Bundles what tsc has built: the command line into dist/bundle, and the library into dist/lib. `npm run build` runs it.
// Hundreds of modules take long to load, and the engine can't fold a constant that is imported from one.
import { createHash } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { build } from "rolldown";
import start from "../dist/cli/start.cjs";
import { encloseChunk } from "./enclose-chunk.mjs";
import { inlineAccessors } from "./inline-accessors.mjs";
import { writeLicences } from "./licences.mjs";
import { packedTables } from "./packed-tables.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

function modules(...names) {
  return new RegExp(`dist/(${names.join("|")})\\.js$`.replaceAll("/", "[\\\\/]"));
}

/** The command line needs this before it knows that it will compile. */
const ERRORS = { name: "errors", test: modules("isa/errors", "formats/messages", "cli/outcome") };
/** All that a compile runs lies in one file. */
const COMPILER = { name: "compiler", test: modules("compile") };

/**
 * Each file costs a new process time, so what is used together lies together. A group takes all that its modules import,
 * unless an earlier one has it. `start.cts` loads the assembler and the reader of code objects only when they are used.
 */
const COMMAND_LINE = [
  ERRORS,
  { name: "batches", test: modules("cli/batch", "cli/inputFile", "cli/compileCommand") },
  COMPILER,
  { name: "compileTask", test: modules("cli/compileTask") },
  { name: "launches", test: modules("formats/surroundings", "formats/rawShader", "formats/json", "formats/validate") },
  { name: "assembler", test: modules("isa/assemble", "formats/dumps/hexWords") },
  { name: "codeObjects", test: modules("formats/kernelEntry", "formats/kernelShader", "formats/bundle") },
  { name: "jobs", test: modules("cli/jobFile", "formats/jobInput") },
];

const PACKED_TABLES = {
  name: "packed tables",
  load: async (path) =>
    modules("isa/tables/index").test(path) ? packedTables(await import(pathToFileURL(path))) : null,
};

const INLINED_ACCESSORS = {
  name: "inlined accessors",
  renderChunk: (code, { name, exports }) => (name === COMPILER.name ? inlineAccessors(code, exports) : null),
};

const GETTER = /^Object\.defineProperty\(exports, "([\w$]+)", [^;]*return ([\w$]+);\s*\}\s*\}\);/gm;

/** Chunks hand each other values, which is quicker than bindings that may change. */
const FIXED_EXPORTS = {
  name: "fixed exports",
  transform(code, path) {
    if (path.startsWith(join(root, "dist")) && /^export let /m.test(code)) this.error("an export must be a constant");
  },
  renderChunk(code, { isEntry }, { format }) {
    if (format === "cjs") return code.replace(GETTER, "exports.$1 = $2;");
    return isEntry ? null : encloseChunk(code);
  },
};

async function bundle(folder, format, groups, options) {
  const dir = join(root, "dist", folder);
  rmSync(dir, { recursive: true, force: true });
  const { output } = await build({
    cwd: root,
    ...options,
    plugins: [PACKED_TABLES, INLINED_ACCESSORS, FIXED_EXPORTS],
    checks: { bundlerTimings: false },
    optimization: { inlineConst: { mode: "all", pass: 3 } },
    output: {
      dir,
      format,
      chunkFileNames: "[name].js",
      dynamicImportInCjs: false,
      externalLiveBindings: false,
      minifyInternalExports: false,
      comments: false,
      // A `const` is checked at each use for having been set.
      topLevelVar: true,
      // A pass is known by its function's name.
      keepNames: true,
      codeSplitting: { groups: groups.map((group, index) => ({ ...group, priority: groups.length - index })) },
    },
  });
  return { dir, chunks: output };
}

await bundle("lib", "esm", [ERRORS, COMPILER], {
  input: { index: "dist/index.js", vulkan: "dist/vulkan/index.js", internals: "bench/support/internals.mjs" },
  platform: "neutral",
  external: (name) => !/^([./]|dist|bench|\w:)/.test(name),
});

const { dir, chunks } = await bundle("bundle", "cjs", COMMAND_LINE, {
  input: { main: "dist/cli/main.js", worker: "dist/cli/worker.js" },
  platform: "node",
  external: ["koffi", "pngjs"],
  resolve: { mainFields: ["module", "main"] },
  transform: { define: { IS_BUNDLED: "true" } },
});
writeFileSync(join(dir, "package.json"), '{ "type": "commonjs" }\n');
const allCode = chunks.map(({ code }) => code).join("\0");
writeFileSync(join(dir, "build.sha256"), createHash("sha256").update(allCode).digest("hex"));
writeLicences(
  dir,
  chunks.flatMap(({ moduleIds }) => moduleIds),
);

const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
for (const { fileName, code } of chunks) {
  writeFileSync(join(dir, fileName), code.replace(/[\u0080-\uffff]/g, escaped));
  // Otherwise only the top level would be compiled. The bytecode is stamped with the flags, so they must be restored.
  setFlagsFromString("--no-lazy");
  const script = start.scriptOf(join(dir, fileName));
  setFlagsFromString("--lazy");
  writeFileSync(join(dir, `${fileName}.bytecode`), script.createCachedData());
}
