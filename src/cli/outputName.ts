import { createHash } from "node:crypto";

const MAX_LENGTH = 160;

/** A region's or kernel's name as part of a file name. It stays in its folder, and different names stay different. */
export function outputName(name: string): string {
  const plain = name.replace(/[^\w.+-]/g, "_").slice(0, MAX_LENGTH);
  return plain === name ? name : `${plain}-${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}
