import { readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assemble } from "../../src/index.js";
import { folderWith, ROOT } from "../cli/harness.js";
import { computeJob, store } from "../debug/support.js";
import { codeObject } from "../formats/fixtures.js";
import { openWorkbench, PATIENCE, serve } from "./browser.js";

const example = (name) => join(ROOT, "examples", `${name}.job.json`);

test("a served job: relatives, passes, graphs, the report and the downloads", async () => {
  const { page, editor, tab, shows, download } = await openWorkbench(example("prefix-sum"));
  await shows(page.getByRole("status"), "a compute job · gfx1030 · wave32");
  await editor("Source").getByText("v_cmp_lt_u32").click();
  await shows(editor("IR").locator(".lit"), /= ltU 15, %/);
  await shows(editor("SPIR-V").locator(".lit"), "OpULessThan %bool %u32_15");
  await editor("IR").getByText("readLane").hover();
  await shows(editor("Source").locator(".lit"), "v_readlane_b32 s8, v2, 15");
  await page.getByLabel("Pass").selectOption({ label: "mapToSubgroups" });
  await shows(editor("IR"), "subgroupShuffle");

  await tab("Report");
  await shows(
    page.getByRole("region", { name: "Lane mapping" }),
    /wave mode.*reads another lane's register.*row_shr:1/,
  );
  const buffer = page.getByRole("row", { name: /buffer 1/ });
  await shows(buffer, /user\[4\]128 bytes at 0x20000/);
  await buffer.getByRole("button").click();
  await shows(editor("Source").locator(".lit"), "buffer_store_dword");

  const { wavelift, path } = folderWith({});
  wavelift(`compile ${example("prefix-sum")} --no-cache`);
  wavelift(`shrink ${join(ROOT, "examples/prefix-sum.s")} --arch gfx1030 --wave 32 -o small.s`);
  expect(await download("Module")).toEqual(readFileSync(path("out/prefix-sum.compute.spv")));
  expect(await download(".json")).toEqual(readFileSync(path("out/prefix-sum.compute.json")));
  expect(await download("Shrunk code")).toEqual(readFileSync(path("small.s")));

  await page.getByLabel("Examples").selectOption({ label: "julia" });
  await shows(page.getByRole("region", { name: "Approximated" }), /v_rcp|rcp/);
  await tab("Graph");
  await shows(page.getByRole("region", { name: "After structurizing" }), /loop, merges at b.*continue/);
  await shows(page.getByRole("region", { name: "Before structurizing" }), /^(?!.*continue).*loop/);
});

test("by keyboard alone: typing, an error in place, running and stepping", async () => {
  const { page, editor, shows } = await openWorkbench();
  const { keyboard } = page;
  const tabTo = async (locator) => {
    for (let n = 0; n < 60 && !(await locator.evaluate((element) => element === document.activeElement)); n++)
      await keyboard.press("Tab");
  };
  await tabTo(page.getByLabel("Examples"));
  await keyboard.press("End");
  await shows(editor("Source"), "Type assembly");
  await tabTo(editor("Source"));
  await keyboard.press("Control+a");
  await keyboard.insertText(
    "v_lshlrev_b32 v1, 2, v0\nv_cmpx_gt_u32 3, v0\nv_add_nc_u32 v2, 40, v0\nglobal_store_dword v1, v2, s[0:1]\ns_endpg",
  );
  await shows(page.getByRole("list", { name: "Problems" }), "shader.s:5:1");
  await shows(editor("Source").locator(".cm-lintRange-error"), /^s_endpg$/);
  await keyboard.type("m");
  await shows(page.getByRole("status"), "5 instructions");

  await tabTo(page.getByRole("tab", { name: "Code" }));
  await keyboard.press("ArrowLeft");
  await shows(page.locator(".counter"), "0 of 5");
  for (const key of ["F10", "F10", "F10", "F10", "Shift+F10"]) await keyboard.press(key);
  await shows(editor("Source").locator(".next"), "global_store_dword");
  await shows(page.getByRole("region", { name: "Vector registers" }).locator("td.marked"), /^40\n41\n42$/);
  expect(await page.getByRole("img", { name: /^EXEC/ }).getAttribute("aria-label")).toMatch(/^EXEC: 3 of/);
  await keyboard.press("Alt+4");
  await shows(page.locator("td.written"), /^00000028\n00000029\n0000002a$/);
});

test("a draw's picture leads to its pixel's wave, in light and in dark", async () => {
  const { page, tab, shows } = await openWorkbench(example("triangle"));
  await tab("Memory");
  const canvas = page.locator("canvas");
  const corner = () => canvas.evaluate((element) => [...element.getContext("2d").getImageData(10, 119, 1, 1).data]);
  await expect.poll(corner, PATIENCE).toEqual([0x30, 0x80, 0xff, 0xff]);
  await canvas.click();
  await page.getByRole("button", { name: /^Step pixel 6\d,6\d/ }).click();
  await shows(page.locator("tr.chosen th"), /pixel 6\d,6\d/);

  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.emulateMedia({ colorScheme: "dark" });
  expect([light, await paper()]).toEqual(["rgb(255, 255, 255)", "rgb(20, 23, 28)"]);
  await page.getByLabel("Theme").selectOption({ label: "light" });
  await expect.poll(paper, PATIENCE).toBe(light);
});

test("dropped files of each kind, whose names stay text", async () => {
  const { page, editor, tab, shows, drop } = await openWorkbench();
  const problems = page.getByRole("list", { name: "Problems" });
  const markup = "<img src=x class=planted>";
  await drop({ [`${markup}.hsaco`]: codeObject() });
  await shows(page.getByRole("banner"), new RegExp(`${markup}.hsaco.*scalegeometry`));
  await shows(editor("Guest disassembly"), "v_mul_lo_u32");

  await drop({ "dump.bin": assemble("s_nop 0\ns_rfe_b64 s[0:1]", { arch: "gfx1030", wave: 64 }) });
  await shows(problems, "0x0004");
  await shows(editor("Guest disassembly").locator(".cm-lintRange-error"), "s_rfe_b64");

  const { job, files } = computeJob(store("v0"), { memory: [{ name: markup, address: 0x10000, size: 128 }] });
  await drop({ "a.job.json": JSON.stringify(job) });
  await shows(problems, "cs.s isn't open");
  await drop(files);
  await tab("Memory");
  await shows(page.getByLabel("Region"), `${markup} (written)`);
  expect(await page.locator(".planted").count()).toBe(0);
});

test("a run that never ends gives way to the next", async () => {
  const { page, tab, shows, drop } = await openWorkbench();
  const { job, files } = computeJob("s_movk_i32 s4, 0x7fff\nagain: s_sub_u32 s4, s4, 1\ns_cbranch_scc0 again", {
    workgroups: 2 ** 31,
  });
  await drop({ "a.job.json": JSON.stringify(job), ...files });
  await shows(page.getByRole("status"), "4 instructions");
  await tab("Memory");
  await shows(page.getByRole("tabpanel"), "Running");
  await page.getByLabel("Examples").selectOption({ label: "prefix-sum" });
  await shows(page.getByRole("tabpanel"), "Memory holds what the job expects");
});

test("the server gives its own page and input to localhost, and nothing else", async () => {
  const url = new URL(await serve(example("julia")));
  const status = (path, headers = {}) =>
    new Promise((resolve) =>
      get({ host: url.hostname, port: url.port, path, headers }, (response) => resolve(response.resume().statusCode)),
    );
  expect(url.hostname).toBe("127.0.0.1");
  const paths = ["", "input/1", "input/2", "../cli/main.js"].map((name) => url.pathname + name);
  expect(await Promise.all([...paths, "/input/1"].map((path) => status(path)))).toEqual([200, 200, 404, 404, 404]);
  expect(await status(url.pathname, { host: "other.example" })).toBe(403);
  const { wavelift } = folderWith({});
  expect(wavelift("view missing.bin").stderr).toContain("missing.bin: can't read it");
  expect(wavelift(`view --port ${url.port}`).stderr).toContain("address already in use");
  expect(readFileSync(join(ROOT, "dist/workbench/licences.txt"), "utf8")).toMatch(/@codemirror\/view .*\n\nMIT/);
});
