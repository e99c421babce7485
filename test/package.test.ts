/** Installs the package as a user would. It needs npm's registry, or the cache that `npm ci` has filled. */
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "./cli/harness.js";
import { rawJob, STORE_IDS } from "./formats/fixtures.js";

const USER_PROGRAM = `
import { compile, type CompiledShader, readShaders } from "wavelift";
import { openDevice } from "wavelift/vulkan";

const [{ shader }] = readShaders("a.hex", new TextEncoder().encode("bf810000"));
const { info }: CompiledShader = compile(shader, { float: "exact" });
// @ts-expect-error: without the types, this would pass.
const wrong = (): unknown => compile(shader, { float: "sloppy" });
console.log(info.stage, typeof openDevice, typeof wrong);
`;

const scratch = mkdtempSync(join(tmpdir(), "wavelift-"));
const source = join(scratch, "source");
/** `npm test` tells its children where this project is, which an npm elsewhere must not hear. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => !/^npm_(config_local_prefix|package_|lifecycle_)/.test(key)),
);
const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

// A copy, since packing builds, and other tests are using this project's build.
beforeAll(() => {
  const isSource = (path: string) => !/^(node_modules|dist|out|\.git)$/.test(relative(ROOT, path));
  cpSync(ROOT, source, { recursive: true, filter: isSource });
  run(source, "git", "init", "--quiet");
  run(source, "git", "add", ".");
  run(
    source,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@localhost",
    "commit",
    "--quiet",
    "--no-gpg-sign",
    "-m",
    "test",
  );
});

afterAll(() => rmSync(scratch, { recursive: true }));

function packed(): string {
  symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
  const tarball = run(source, "npm", "pack", "--silent", "--pack-destination", scratch).trim().split("\n").at(-1);
  return join(scratch, `${tarball}`);
}

test.each([
  ["npm pack", packed],
  ["a git URL", () => `git+file://${source}`],
])(
  "installed from %s, it runs a job on Vulkan, and the library has its types",
  (name, specifier) => {
    const project = join(scratch, name);
    mkdirSync(project);
    const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: [] };
    const files = {
      "package.json": JSON.stringify({ type: "module", private: true }),
      "tsconfig.json": JSON.stringify({ compilerOptions, files: ["user.ts"] }),
      "user.ts": USER_PROGRAM,
      "a.job.json": JSON.stringify(rawJob()),
      "code.s": STORE_IDS,
    };
    for (const [file, text] of Object.entries(files)) writeFileSync(join(project, file), text);
    run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", specifier());

    const result = run(project, "node_modules/.bin/wavelift", "run", "a.job.json", "--backend", "vulkan", "--json");
    expect(JSON.parse(result)).toMatchObject({ ok: true, backend: "vulkan" });
    run(project, join(ROOT, "node_modules/.bin/tsc"));
    expect(run(project, process.execPath, "user.js")).toBe("compute function function\n");
    expect(run(project, process.execPath, "-p", "require('wavelift/job.schema.json').title")).toBe("wavelift job\n");
  },
  600_000,
);
