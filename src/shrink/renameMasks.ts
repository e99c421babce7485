/**
 * Moves carries and compare results into VCC, which the short forms imply.
 *
 * A value is renamed with its whole web: every write that may reach one of its reads, and every read that those may
 * reach. That is safe if each of them names the register, and VCC is dead wherever the web is live.
 */

import { Operand } from "../isa/operand.js";
import type { RegisterField } from "../isa/text/syntax.js";
import { type Edit, type Editor, gainOf } from "./editor.js";
import { type Access, covers, includes, isOrdinary, maskAt } from "./effects.js";
import { changed } from "./forms/variants.js";
import type { Step } from "./program/step.js";

/** The most steps that one renaming spans. It keeps the pass linear. */
const MAX_SPAN = 2048;
const SMALL_WEB = 8;

/** A register of a mask: the first register of the mask, and which word of it. */
interface Word {
  readonly mask: Access;
  readonly offset: number;
}

/** The webs that must go into VCC for one instruction to be short. */
class Renaming {
  /** For each step, the fields that change, with their new registers. */
  readonly fields = new Map<Step, Partial<Record<RegisterField, number>>>();
  /** For each word of VCC, the register that it stands for before a step. */
  readonly before = [new Map<Step, number>(), new Map<Step, number>()];
  /** The same after a step. */
  private readonly after = [new Map<Step, number>(), new Map<Step, number>()];
  obstacle: string | undefined;
  private readonly pending: (() => void)[] = [];

  constructor(
    private readonly editor: Editor,
    seed: Step,
  ) {
    const { opcode, sdst, src2 } = seed.instruction;
    if (sdst === Operand.Null) this.claimDeadResult(seed);
    else if (sdst !== Operand.None) this.start(seed, "sdst");
    if (opcode.src2 === "mask" && src2 !== Operand.VccLo) this.start(seed, "src2");
    for (let next = 0; next < this.pending.length && !this.obstacle; next++) this.pending[next]();
  }

  get span(): number {
    return this.after[0].size;
  }

  private start(seed: Step, field: "sdst" | "src2"): void {
    const mask = maskAt(seed.instruction[field], this.editor.arch);
    if (mask.first === Operand.VccLo) return;
    const { reads, writes } = seed.effects;
    const access = (field === "sdst" ? writes : reads).find((candidate) => candidate.field === field);
    if (!access || !isOrdinary(mask, this.editor.arch)) this.obstacle = "its mask is no ordinary register";
    else this.rename(seed, access, mask, field === "sdst");
  }

  private claimDeadResult(seed: Step): void {
    const mask = maskAt(Operand.Null, this.editor.arch);
    this.fields.set(seed, { sdst: Operand.VccLo });
    for (let offset = 0; offset < mask.count; offset++) this.claim(this.after, seed, { mask, offset });
  }

  /** Takes an operand into the web, with all its words. */
  private rename(step: Step, access: Access, mask: Access, isWrite: boolean): void {
    if (!access.field || !covers(mask, access) || step.frozen) {
      this.obstacle = "its mask is also used where vcc can't stand for it";
      return;
    }
    this.fields.set(step, { ...this.fields.get(step), [access.field]: Operand.VccLo + access.first - mask.first });
    for (let i = 0; i < access.count; i++) {
      const word = { mask, offset: access.first - mask.first + i };
      this.pending.push(() => (isWrite ? this.joinAfter(step, word) : this.joinBefore(step, word)));
    }
  }

  /** Reserves a word of VCC before or after a step. It gives false if there is nothing more to do there. */
  private claim(side: Map<Step, number>[], step: Step, { mask, offset }: Word): boolean {
    const { liveness } = this.editor;
    const holder = side[offset].get(step);
    if (holder === mask.first) return false;
    const vcc = Operand.VccLo + offset;
    const isLive = side === this.before ? liveness.isLiveBefore(step, vcc) : liveness.isLiveAfter(step, vcc);
    const isWritten = side === this.after && step.effects.writes.some((write) => includes(write, vcc));
    if (holder !== undefined || isLive || isWritten) this.obstacle = "vcc is in use while its mask is live";
    else if (step.vccBarred) this.obstacle = step.vccBarred;
    else if (this.span > MAX_SPAN) this.obstacle = "its mask is live for too long";
    side[offset].set(step, mask.first);
    return !this.obstacle;
  }

  private joinBefore(step: Step, word: Word): void {
    if (!this.claim(this.before, step, word)) return;
    const register = word.mask.first + word.offset;
    if (step.isEntry) this.obstacle = "its mask comes from outside the code";
    for (const read of step.effects.reads) if (includes(read, register)) this.rename(step, read, word.mask, false);
    for (const predecessor of step.previous) this.pending.push(() => this.joinAfter(predecessor, word));
    const isReplaced = step.effects.writes.some((write) => !write.loose && includes(write, register));
    if (!isReplaced && this.editor.liveness.isLiveAfter(step, register))
      this.pending.push(() => this.joinAfter(step, word));
  }

  private joinAfter(step: Step, word: Word): void {
    if (!this.claim(this.after, step, word)) return;
    const register = word.mask.first + word.offset;
    const writes = step.effects.writes.filter((write) => includes(write, register));
    for (const write of writes) this.rename(step, write, word.mask, true);
    if (writes.length === 0) this.pending.push(() => this.joinBefore(step, word));
    for (const successor of step.next) {
      if (this.editor.liveness.isLiveBefore(successor, register))
        this.pending.push(() => this.joinBefore(successor, word));
    }
  }
}

interface Plan {
  readonly renaming: Renaming;
  readonly edits: readonly Edit[];
}

/** Whether the step would be shorter with VCC for its masks. */
function wantsVcc(editor: Editor, step: Step): boolean {
  const { opcode, sdst, src2 } = step.instruction;
  const readsMask = opcode.src2 === "mask";
  const hasOther = (sdst !== Operand.None && sdst !== Operand.VccLo) || (readsMask && src2 !== Operand.VccLo);
  if (!hasOther || step.frozen || step.dropped) return false;
  const ideal = { sdst: sdst === Operand.None ? sdst : Operand.VccLo, src2: readsMask ? Operand.VccLo : src2 };
  return editor.smallest(step, changed(step.instruction, ideal), step.size) !== undefined;
}

/** The edits, or what stands in their way. */
function editsOf({ fields, obstacle }: Renaming, editor: Editor): Edit[] | string {
  if (obstacle) return obstacle;
  const edits: Edit[] = [];
  for (const [step, renamed] of fields) {
    const variant = editor.smallest(step, changed(step.instruction, renamed));
    if (!variant) return "another user of its mask can't take vcc";
    edits.push({ step, variant, reason: "the mask moved to vcc" });
  }
  return gainOf(edits) > 0 ? edits : "other users of its mask would grow with vcc";
}

/** `failed` has the steps of large webs that can't be renamed, so that those are walked once and not from each step. */
function plan(editor: Editor, seed: Step, failed: Map<Step, string>): Plan | undefined {
  if (!wantsVcc(editor, seed)) return undefined;
  seed.obstacle = failed.get(seed);
  if (seed.obstacle) return undefined;
  const renaming = new Renaming(editor, seed);
  const edits = editsOf(renaming, editor);
  if (typeof edits !== "string") return { renaming, edits };
  seed.obstacle = edits;
  if (renaming.fields.size > SMALL_WEB) for (const step of renaming.fields.keys()) failed.set(step, edits);
  return undefined;
}

export function renameMasks(editor: Editor): void {
  // Webs compete for VCC, so those that gain the most for the least of it go first.
  const worth = ({ edits, renaming }: Plan): number => gainOf(edits) / renaming.span;
  const seeds: [Step, number][] = [];
  const failed = new Map<Step, string>();
  const planned = new Set<Step>();
  for (const step of editor.steps) {
    const found = planned.has(step) ? undefined : plan(editor, step, failed);
    if (!found) continue;
    seeds.push([step, worth(found)]);
    for (const edit of found.edits) if (gainOf([edit]) > 0) planned.add(edit.step);
  }

  for (const [seed] of seeds.sort((a, b) => b[1] - a[1])) {
    const found = plan(editor, seed, failed);
    if (!found) continue;
    seed.obstacle = editor.apply(found.edits);
    if (seed.obstacle) continue;
    for (const [offset, claims] of found.renaming.before.entries()) {
      for (const [step, first] of claims) {
        editor.liveness.setLiveBefore(step, first + offset, false);
        editor.liveness.setLiveBefore(step, Operand.VccLo + offset, true);
      }
    }
  }
}
