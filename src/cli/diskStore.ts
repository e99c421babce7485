/**
 * Files named after a hash of what they were made from, in a folder for each build of wavelift.
 *
 * It takes no locks. An entry appears by a rename, so a kill leaves none half-written, and two writers of one entry write
 * the same bytes. Each carries a checksum, so a damaged one is merely missing. No failure of the disk fails a compile.
 */

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { replaceFile, systemMessage } from "./files.js";

const FORMAT_VERSION = 1;
const CHECKSUM_BYTES = 32;
const BUILD_FOLDER = /^v\d+-[\da-f]{32}$/;
const KEPT_BUILDS = 3;
const ABANDONED_AFTER_MS = 3_600_000;

/** The bundler defines it. */
declare const IS_BUNDLED: true | undefined;

export function defaultCacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  return join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), ".cache"), "wavelift", "modules");
}

/** The code that makes and stores an entry. The bundler leaves a hash of all its files. */
function filesOfBuild(): URL[] {
  const own = new URL(import.meta.url);
  if (typeof IS_BUNDLED !== "undefined") return [new URL("build.sha256", own)];
  const names = readdirSync(new URL("..", own), { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => name.endsWith(".js"))
    .sort()
    .map((name) => new URL(`../${name}`, own));
}

/** The engine counts too, since constants are folded with its arithmetic. */
function hashOfBuild(): string {
  const hash = createHash("sha256").update(process.versions.v8);
  for (const file of filesOfBuild()) hash.update(readFileSync(file)).update("\0");
  return hash.digest("hex").slice(0, 32);
}

function checksumOf(key: string, payload: Uint8Array): Buffer {
  return createHash("sha256").update(key).update(payload).digest();
}

function changedAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export class DiskStore {
  private readonly folder: string;
  private readonly scratch: string;
  private state: "unused" | "writable" | "failed" = "unused";

  constructor(private readonly root: string) {
    this.folder = join(root, `v${FORMAT_VERSION}-${hashOfBuild()}`);
    this.scratch = join(this.folder, "partial");
  }

  /** `key` is a hash in hex. */
  read(key: string): Buffer | undefined {
    const path = this.pathOf(key);
    try {
      // Asking first is much cheaper than the exception.
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
      const entry = readFileSync(path);
      const payload = entry.subarray(CHECKSUM_BYTES);
      return checksumOf(key, payload).equals(entry.subarray(0, CHECKSUM_BYTES)) ? payload : undefined;
    } catch {
      return undefined;
    }
  }

  write(key: string, payload: Uint8Array): void {
    if (this.state === "failed") return;
    const path = this.pathOf(key);
    try {
      // Someone may delete the cache at any time.
      for (const folder of [this.scratch, dirname(path)]) mkdirSync(folder, { recursive: true });
      replaceFile(path, Buffer.concat([checksumOf(key, payload), payload]), this.scratch);
      if (this.state === "unused") this.tidy();
      this.state = "writable";
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT" && this.state === "writable") return;
      this.state = "failed";
      console.error(`wavelift: can't write to the cache in ${this.root}: ${systemMessage(error)}; going on without`);
    }
  }

  private pathOf(key: string): string {
    return join(this.folder, key.slice(0, 2), key.slice(2));
  }

  /** Removes what killed processes left, and the folders of all but the builds that wrote last. */
  private tidy(): void {
    const now = new Date();
    utimesSync(this.folder, now, now);
    const partials = readdirSync(this.scratch).map((name) => join(this.scratch, name));
    const builds = readdirSync(this.root)
      .filter((name) => BUILD_FOLDER.test(name))
      .map((name) => join(this.root, name));
    const isAbandoned = (path: string): boolean => now.getTime() - changedAt(path) > ABANDONED_AFTER_MS;
    const older = builds.sort((a, b) => changedAt(b) - changedAt(a)).slice(KEPT_BUILDS);
    for (const path of [...partials, ...older].filter(isAbandoned)) rmSync(path, { recursive: true, force: true });
  }
}
