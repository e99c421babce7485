/** Lets a rerun pass over a dump without decoding it, if neither it nor its output has changed. */

import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import type { DiskStore } from "./diskStore.js";
import { type Input, readFile } from "./files.js";
import type { Outcome } from "./outcome.js";
import type { CompileOptions } from "./tasks.js";

interface Receipt {
  readonly outcome: Outcome;
  readonly stamp: string;
}

/** Undefined if an output is gone. */
function stampOf({ spirv, stage }: Outcome): string | undefined {
  const stem = `${spirv}`.slice(0, -`${stage}.spv`.length);
  const [module, description, geometry] = [`${stage}.spv`, `${stage}.json`, stage === "vertex" && "geometry.spv"].map(
    (suffix) => {
      try {
        const stats = suffix && statSync(stem + suffix, { throwIfNoEntry: false });
        return stats ? [stats.ino, stats.size, stats.ctimeMs] : undefined;
      } catch {
        return undefined;
      }
    },
  );
  return module && description && JSON.stringify([module, description, geometry]);
}

/** The outcome of compiling a file with one shader, where no other file has a say but the header beside it. */
export class UpToDate {
  private readonly key: string;

  constructor(
    private readonly store: DiskStore,
    { path, name, header }: Input,
    bytes: Uint8Array,
    { workers, json, ...options }: CompileOptions,
  ) {
    const hash = createHash("sha256").update(JSON.stringify([path, name, bytes.length, options]));
    if (header !== undefined) hash.update(readFile(header, header));
    this.key = hash.update(bytes).digest("hex");
  }

  recall(): Outcome | undefined {
    const entry = this.store.read(this.key);
    const receipt: Receipt | undefined = entry && JSON.parse(entry.toString());
    if (!receipt || stampOf(receipt.outcome) !== receipt.stamp) return undefined;
    return { ...receipt.outcome, micros: 0, cached: true };
  }

  remember(outcome: Outcome): void {
    const stamp = stampOf(outcome);
    if (stamp) this.store.write(this.key, Buffer.from(JSON.stringify({ outcome, stamp })));
  }
}
