import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (...path) => readFileSync(resolve(root, ...path), "utf8");

/** Writes licences.txt beside a bundle, for the project and for each library that one of its `sources` lies in. */
export function writeLicences(folder, sources) {
  const packages = new Set(
    sources.flatMap((path) => {
      const inProject = path.replace(root, "").replaceAll("\\", "/");
      return inProject.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [];
    }),
  );
  const notices = [...packages].sort().map((library) => {
    const { name, version } = JSON.parse(read(library, "package.json"));
    const file = readdirSync(resolve(root, library)).find((entry) => /^licen[cs]e/i.test(entry));
    if (file === undefined) throw new Error(`${name} has no licence file`);
    return `${name} ${version}\n\n${read(library, file)}`;
  });
  writeFileSync(
    join(folder, "licences.txt"),
    [`wavelift\n\n${read("LICENSE")}`, ...notices].join(`\n${"-".repeat(80)}\n\n`),
  );
}
