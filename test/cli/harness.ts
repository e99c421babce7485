/** Runs the built command line, which `npm test` builds first, in a folder of its own. */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MAIN = join(ROOT, "dist/cli/start.cjs");
export const NO_VULKAN = { VK_DRIVER_FILES: "none.json", VK_ICD_FILENAMES: "none.json" };

/** Objects are written as JSON. */
export function folderWith(files: Record<string, string | Uint8Array | object>) {
  const cwd = mkdtempSync(join(tmpdir(), "wavelift-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const path = (name: string) => join(cwd, name);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
  }

  function wavelift(commandLine: string, env: Record<string, string> = {}) {
    const { status, stdout, stderr } = spawnSync(process.execPath, [MAIN, ...commandLine.split(" ").filter(Boolean)], {
      cwd,
      env: { ...process.env, XDG_CACHE_HOME: path(".cache"), ...env },
      encoding: "utf8",
    });
    expect(stdout + stderr).not.toMatch(/\n\s+at |internal error:/);
    const lines = () =>
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    return { status, stdout, stderr, lines };
  }
  return { path, wavelift };
}
