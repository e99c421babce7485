/** One lane's way through a shader, as lines. */

import type { Job } from "../formats/job.js";
import type { Shader } from "../guest/shader.js";
import { formatPc } from "../isa/errors.js";
import { Operand } from "../isa/operand.js";
import { describeAt } from "../isa/print.js";
import { bitIn, hexWord, isVector, registerName, showWord } from "./registers.js";
import { follow, type Write, wordOf } from "./stepping.js";
import { describeThread, type Thread } from "./threads.js";

const INSTRUCTION_COLUMNS = 56;

/** Step 0 has no instruction, and has the registers that don't start as zero. */
export interface TraceLine {
  readonly step: number;
  readonly lane: number;
  readonly pc?: number;
  readonly instruction?: string;
  /** Whether the lane is in EXEC as the instruction starts. */
  readonly active: boolean;
  readonly registers: Readonly<Record<string, number>>;
}

export interface TraceOptions {
  readonly budget?: number;
  /** Stops after this many steps. */
  readonly steps?: number;
}

/** Returns whether the wave was followed to its end. */
export function trace(job: Job, thread: Thread, print: (line: TraceLine) => void, options: TraceOptions = {}): boolean {
  const { steps = Infinity, budget } = options;
  const texts = new Map<number, string>();
  const held = new Map<number, number>();
  const exec = [0, 0];
  let shader: Shader;
  let [lane, step, total] = [0, 0, 0];

  /** A VGPR that the instruction wrote only in other lanes is left out. */
  function apply(writes: readonly Write[], active: boolean): TraceLine["registers"] {
    const registers: Record<string, number> = {};
    for (const write of writes) {
      const { register } = write;
      const word = wordOf(write, lane);
      if (active || !isVector(register) || word !== (held.get(register) ?? 0))
        registers[registerName(register, shader)] = word >>> 0;
      held.set(register, word);
      if (register === Operand.ExecLo || register === Operand.ExecHi) exec[register - Operand.ExecLo] = word;
    }
    return registers;
  }

  follow(
    job,
    thread,
    {
      start(wave): void {
        ({ shader, lane } = wave);
        step = 0;
        held.clear();
        exec.fill(0);
        const registers = apply(wave.registers, false);
        print({ step, lane, active: bitIn(exec, 0, lane) === 1, registers });
      },
      step({ pc, writes }): boolean {
        if (++total > steps) return false;
        const active = bitIn(exec, 0, lane) === 1;
        const instruction = texts.get(pc) ?? describeAt(shader.code.words, pc, shader);
        texts.set(pc, instruction);
        print({ step: ++step, lane, pc, instruction, active, registers: apply(writes, active) });
        return true;
      },
    },
    budget,
  );
  return total <= steps;
}

export function formatLine({ step, lane, pc, instruction = "", active, registers }: TraceLine, thread: Thread): string {
  const show = (name: string, word: number): string => {
    if (name === "scc") return String(word);
    return /^(exec|vcc|mode)/.test(name) ? `0x${hexWord(word)}` : showWord(word);
  };
  const values = Object.entries(registers).map(([name, word]) => `${name} = ${show(name, word)}`);
  if (pc === undefined) {
    const place = thread.stage === "compute" ? "" : `, in lane ${lane},`;
    return [`${describeThread(thread)}${place} starts with`, ...values].join("\n        ");
  }
  const start = `${String(step).padStart(6)} ${active ? " " : "-"} ${formatPc(pc)}  ${instruction.padEnd(INSTRUCTION_COLUMNS)}`;
  return `${start} ${values.join(", ")}`.trimEnd();
}
