import type { NamedFile } from "../protocol.js";

/** A browser may read the file only after the click has returned. */
const DOWNLOAD_MS = 60_000;

export function save({ name, bytes }: NamedFile): void {
  const href = URL.createObjectURL(new Blob([bytes.slice()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}
