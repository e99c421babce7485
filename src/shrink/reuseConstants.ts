/** Replaces a literal by an SGPR that holds the same bits on every path, which undoes a fold that made the code grow. */

import { PcQueue } from "../isa/flow/pcQueue.js";
import { Operand } from "../isa/operand.js";
import { printRegister } from "../isa/text/registers.js";
import type { Editor } from "./editor.js";
import { includes, isOrdinary } from "./effects.js";
import { hasLiteral } from "./forms/constants.js";
import { general } from "./forms/forms.js";
import { movedBits } from "./forms/moves.js";
import { changed, SOURCES } from "./forms/variants.js";
import type { Step } from "./program/step.js";

/** The bits that each register holds. Never changed in place, so steps share them. */
type Constants = ReadonlyMap<number, number>;

const NONE: Constants = new Map();

function filtered(known: Constants, keeps: (register: number, bits: number) => boolean): Constants {
  for (const [register, bits] of known) {
    if (!keeps(register, bits)) return new Map([...known].filter((entry) => keeps(...entry)));
  }
  return known;
}

function after({ instruction, effects, frozen }: Step, known: Constants, { arch }: Editor): Constants {
  const writes = effects.writes.filter(({ first }) => first < Operand.VccLo);
  if (writes.length === 0) return known;
  const kept = filtered(known, (register) => !writes.some((write) => includes(write, register)));
  const bits = isOrdinary(writes[0], arch) && !frozen ? movedBits(instruction) : undefined;
  return bits === undefined || (bits >= -16 && bits <= 64) ? kept : new Map(kept).set(instruction.dst, bits);
}

/** By the index of the step that they hold before. */
function findConstants(editor: Editor): (Constants | undefined)[] {
  const { steps } = editor;
  const before = steps.map(({ isEntry }): Constants | undefined => (isEntry ? NONE : undefined));
  const queue = new PcQueue();
  for (const { index, isEntry, dropped } of steps) if (isEntry && !dropped) queue.add(index);
  while (!queue.isEmpty) {
    const step = steps[queue.take()];
    const known = after(step, before[step.index] as Constants, editor);
    for (const { index } of step.next) {
      const old = before[index];
      before[index] = old && old !== known ? filtered(old, (register, bits) => known.get(register) === bits) : known;
      if (before[index] !== old) queue.add(index);
    }
  }
  return before;
}

/** It leaves the liveness out of date. */
export function reuseConstants(editor: Editor): void {
  const before = findConstants(editor);
  for (const step of editor.steps) {
    if (step.dropped || step.frozen || !hasLiteral(step.instruction)) continue;
    const [register] = [...(before[step.index] ?? NONE)].find(([, bits]) => bits === step.instruction.literal) ?? [];
    if (register === undefined) continue;
    const free = general(step.instruction, editor.arch);
    const fields = SOURCES.filter((field) => free[field] === Operand.Literal);
    if (!fields.every((field) => free.opcode[field] === "b32" || free.opcode[field] === "f32")) continue;
    const reading = changed(free, Object.fromEntries(fields.map((field) => [field, register])));
    const variant = editor.smallest(step, reading, step.size);
    if (variant) editor.apply([{ step, variant, reason: `${printRegister(register, 1, false)} holds the literal` }]);
  }
}
