import type { Editor } from "./editor.js";

/** Gives each instruction the smallest form that does the same where it stands. */
export function shortenForms(editor: Editor): void {
  for (const step of editor.steps) {
    if (step.size <= 4 || step.frozen) continue;
    const variant = editor.smallest(step, step.instruction, step.size);
    if (!variant) continue;
    const reason = variant.how.length > 0 ? undefined : "the short form";
    step.obstacle = editor.apply([{ step, variant, reason }]);
  }
}
