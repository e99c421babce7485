import { spawnSync } from "node:child_process";
import type { Architecture } from "../../src/isa/processor.js";

function llvmMc(arch: Architecture, options: string[], input: string) {
  const wave = arch.processor.family === "gfx7" ? [] : [`-mattr=+wavefrontsize${arch.wave}`];
  const target = ["-triple=amdgcn-amd-amdhsa", `-mcpu=${arch.processor.name}`, ...wave];
  const result = spawnSync("llvm-mc-22", [...target, ...options], { input, maxBuffer: 1 << 28 });
  if (result.error) throw result.error;
  if (result.signal) throw new Error(`llvm-mc crashed: ${result.stderr.toString().slice(-2000)}`);
  return result;
}

export function hex(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("hex");
}

/** Stands between the cases of one run, each of which may give any number of lines. */
const SEPARATOR = { text: "s_sleep 0xabc", bytes: "bc0a8ebf" };

function split(output: Buffer, count: number): string[][] {
  const cases = output.toString().split(SEPARATOR.text).slice(1);
  if (cases.length !== count) throw new Error(`llvm-mc answered ${cases.length} of ${count} cases`);
  return cases.map((text) =>
    text
      .split("\n")
      .slice(1)
      .map((line) => line.trim().replace(/ +/g, " "))
      .filter(Boolean),
  );
}

/** Each line's bytes in hexadecimal, or `undefined` where llvm-mc refuses it. */
export function llvmAssemble(lines: string[], arch: Architecture): (string | undefined)[] {
  const { stdout } = llvmMc(arch, ["-show-encoding"], lines.map((line) => `${SEPARATOR.text}\n${line}\n`).join(""));
  return split(stdout, lines.length).map(([line]) => /encoding: \[([\da-fx,]*)\]/.exec(line)?.[1].replace(/0x|,/g, ""));
}

/** Each encoding's text, or `undefined` where LLVM doesn't see exactly one instruction. */
export function llvmDisassemble(encodings: string[], arch: Architecture): (string | undefined)[] {
  const group = (bytes: string) => `[${bytes.replace(/../g, "0x$& ")}]\n`;
  const { stdout } = llvmMc(
    arch,
    ["--disassemble"],
    encodings.map((bytes) => group(SEPARATOR.bytes) + group(bytes)).join(""),
  );
  return split(stdout, encodings.length).map((lines) => (lines.length === 1 ? lines[0] : undefined));
}

/** The `.text` section of a whole program, in hexadecimal. */
export function llvmAssembleProgram(text: string, arch: Architecture): string {
  const { stdout: elf, stderr, status } = llvmMc(arch, ["-filetype=obj"], text);
  if (status !== 0) throw new Error(stderr.toString());
  const EXECUTABLE = 4;
  for (let header = Number(elf.readBigUInt64LE(40)); ; header += 64) {
    const [offset, size] = [elf.readUInt32LE(header + 24), elf.readUInt32LE(header + 32)];
    if (elf.readUInt32LE(header + 8) & EXECUTABLE) return hex(elf.subarray(offset, offset + size));
  }
}
