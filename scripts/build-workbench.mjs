// Builds the workbench into static files in dist/workbench, with the licences of the libraries that they hold.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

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

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const notices = [...packages].sort().map((folder) => {
  const { name, version } = JSON.parse(read(folder, "package.json"));
  const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
  if (file === undefined) throw new Error(`${name} has no licence file`);
  return `${name} ${version}\n\n${read(folder, file)}`;
});
writeFileSync(
  join(out, "licences.txt"),
  [`wavelift\n\n${read("LICENSE")}`, ...notices].join(`\n${"-".repeat(80)}\n\n`),
);
