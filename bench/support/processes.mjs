import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = new URL("../../", import.meta.url);
const { bin } = JSON.parse(readFileSync(new URL("package.json", ROOT), "utf8"));

export const WAVELIFT = fileURLToPath(new URL(bin.wavelift, ROOT));

/** Runs a program to its end, which must be a good one. */
export function timeProcess(program, args, input) {
  const start = performance.now();
  const { error, status, stderr } = spawnSync(program, args, { input, encoding: "utf8" });
  if (status !== 0) throw new Error(`${program} failed: ${error?.message ?? stderr}`);
  return { millis: performance.now() - start, stderr };
}

export function inScratchFolder(action) {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-bench-"));
  try {
    return action(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
