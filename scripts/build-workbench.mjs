// Builds the workbench into static files in dist/workbench, with the licences of the libraries that they hold.
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { writeLicences } from "./licences.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const source = join(root, "src/workbench");
const out = join(root, "dist/workbench");
const read = (...path) => readFileSync(join(root, ...path), "utf8");

/** Each job in examples/, followed by the text files that it names. */
const examples = readdirSync(join(root, "examples"))
  .filter((name) => name.endsWith(".job.json"))
  .map((job) => {
    const named = Array.from(read("examples", job).matchAll(/"file": "([^"]+)"/g), ([, name]) => name);
    return [job, ...named].map((name) => ({ name, text: read("examples", name) }));
  });

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: {
    page: join(source, "page/main.tsx"),
    worker: join(source, "engine/worker.ts"),
    style: join(source, "page/style.css"),
  },
  outdir: out,
  bundle: true,
  format: "esm",
  target: "es2023",
  // Identifiers stay, since a pass is known by its function's name.
  minifyWhitespace: true,
  minifySyntax: true,
  define: { EXAMPLES: JSON.stringify(examples) },
  banner: { js: "/* The licences of this file's parts are in licences.txt. */" },
  metafile: true,
  logLevel: "warning",
});
copyFileSync(join(source, "page/index.html"), join(out, "index.html"));
writeLicences(out, Object.keys(metafile.inputs));
