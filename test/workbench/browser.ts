/** Serves the built workbench, which `npm test` builds first, and opens it in Chromium. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { ROOT } from "../cli/harness.js";

export const PATIENCE = { timeout: 60_000 };

let browser: Browser | undefined;
afterAll(() => browser?.close());

export async function serve(...args: string[]): Promise<string> {
  const server = spawn(process.execPath, [join(ROOT, "dist/cli/start.cjs"), "view", ...args]);
  onTestFinished(() => void server.kill());
  return String(await once(server.stdout, "data")).trim();
}

/** The test fails if the page throws, or asks anything of another origin. */
export async function openWorkbench(...args: string[]) {
  const url = await serve(...args);
  browser ??= await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
  page.setDefaultTimeout(PATIENCE.timeout);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => {
    if (request.method() !== "GET" || new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);

  const textOf = async (locator) => (await locator.allTextContents()).join("\n");
  return {
    page,
    editor: (label) => page.getByRole("textbox", { name: label, exact: true }),
    tab: (name) => page.getByRole("tab", { name, exact: true }).click(),
    shows: (locator, expected) => expect.poll(() => textOf(locator), PATIENCE).toMatch(expected),
    async drop(files: Record<string, string | Uint8Array>) {
      const entries = Object.entries(files).map(([name, data]) => [name, [...Buffer.from(data)]]);
      await page.evaluate((dropped) => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of dropped) dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
      }, entries);
    },
    async download(name) {
      const [saved] = await Promise.all([
        page.waitForEvent("download"),
        page.getByRole("button", { name, exact: true }).click(),
      ]);
      return readFileSync(await saved.path());
    },
  };
}
