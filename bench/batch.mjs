// Times `wavelift compile` over a folder of generated dumps, with an empty cache and again. See docs/commands.md.
// Usage: node bench/batch.mjs [COUNT]
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { assemble } from "../dist/lib/internals.js";

const MAIN = fileURLToPath(new URL("../dist/cli/start.cjs", import.meta.url));
const MARK = 0x1234_5678;
const ARITHMETIC = `v_mul_f32 v4, ${MARK}, v4\n${"v_mad_f32 v5, v4, v5, v6\nv_max_f32 v4, v5, v7\n".repeat(10)}`;

const SHADERS = {
  cs: `s_lshl_b32 s4, s4, 6\nv_or_b32 v0, s4, v0\nbuffer_load_dwordx4 v[4:7], v0, s[0:3], 0 idxen
    ${ARITHMETIC}buffer_store_dwordx4 v[4:7], v0, s[0:3], 0 idxen`,
  vs: `buffer_load_dwordx4 v[4:7], v0, s[0:3], 0 idxen\n${ARITHMETIC}exp pos0 v4, v5, v6, v7 done`,
  fs: `s_mov_b32 m0, s12\nv_interp_p1_f32 v2, v0, attr0.x\nv_interp_p2_f32 v2, v1, attr0.x\nv_mov_b32 v3, v2
    image_sample v[4:7], v[2:3], s[0:7], s[8:11] dmask:0xf\n${ARITHMETIC}exp mrt0 v4, v5, v6, v7 done vm`,
};

/** All differ in a constant. Of each hundred, one is cut short and one is a hull shader. */
function writeDumps(folder, count) {
  const codes = Object.entries(SHADERS).map(([stage, text]) => {
    const words = new Uint32Array(assemble(`${text}\ns_endpgm`, { arch: "gfx700", wave: 64 }).buffer);
    return { stage, words };
  });
  mkdirSync(folder);
  for (let n = 0; n < count; n++) {
    const isHull = n % 100 === 99;
    const { stage, words } = codes[isHull ? 0 : n % codes.length];
    const own = words.map((word) => (word === MARK ? 0x4000_0001 + n : word));
    const name = `${isHull ? "hs" : stage}_0x${n.toString(16).padStart(16, "0")}_0.bin`;
    writeFileSync(join(folder, name), n % 100 === 49 ? own.subarray(0, -1) : own);
  }
}

const cwd = mkdtempSync(join(tmpdir(), "wavelift-"));
try {
  writeDumps(join(cwd, "dumps"), Number(process.argv[2] ?? 50_000));
  for (const run of ["empty cache", "rerun"]) {
    const start = performance.now();
    // The shell's `times` gives the processor time of the workers too.
    const script = `"$@" | tail -1; times`;
    const command = [process.execPath, MAIN, "compile", "dumps", "--cache-dir", "cache"];
    const { stdout, stderr } = spawnSync("sh", ["-c", script, "sh", ...command], { cwd, encoding: "utf8" });
    const [count, , processorTime] = stdout.split("\n");
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    const summary = stderr.split("\n").filter((line) => !line.startsWith("FAIL"));
    console.log(`${summary.join("\n")}${run}: ${count} in ${seconds} s; user and system time ${processorTime}\n`);
  }
} finally {
  rmSync(cwd, { recursive: true });
}
