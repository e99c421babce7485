/** Ties an editor's lines to guest instructions: it lights those that are pointed at, and points at its own. */

import { type Extension, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter } from "@codemirror/view";
import { NO_PC } from "../protocol.js";
import { hovered, selected } from "./state.js";

export interface Marks {
  /** For each line. */
  readonly pcs: Int32Array;
  readonly lit: number;
  readonly next: number;
}

export const setMarks = StateEffect.define<Marks>();

const NO_MARKS: Marks = { pcs: new Int32Array(), lit: NO_PC, next: NO_PC };

/** Once the text changes, the pcs are no longer those of its lines. */
const marks = StateField.define<Marks>({
  create: () => NO_MARKS,
  update: (value, { effects, docChanged }) =>
    effects.findLast((effect) => effect.is(setMarks))?.value ?? (docChanged ? NO_MARKS : value),
});

const LIT = Decoration.line({ class: "lit" });
const NEXT = Decoration.line({ class: "next" });

function pcAt({ state }: EditorView, position: number): number {
  return state.field(marks).pcs[state.doc.lineAt(position).number - 1] ?? NO_PC;
}

function decorate(view: EditorView): ReturnType<typeof Decoration.set> {
  const { lit, next } = view.state.field(marks);
  const ranges: Range<Decoration>[] = [];
  for (const { from } of view.viewportLineBlocks) {
    const pc = pcAt(view, from);
    if (pc !== NO_PC && (pc === next || pc === lit)) ranges.push((pc === next ? NEXT : LIT).range(from));
  }
  return Decoration.set(ranges);
}

export function relatives(pane: string): Extension {
  return [
    marks,
    EditorView.decorations.of(decorate),
    EditorView.updateListener.of(({ view, selectionSet, docChanged, transactions }) => {
      if (!selectionSet || docChanged || !transactions.some((transaction) => transaction.isUserEvent("select"))) return;
      hovered.value = undefined;
      selected.value = { pc: pcAt(view, view.state.selection.main.head), from: pane };
    }),
    EditorView.domEventHandlers({
      mousemove({ clientY, movementX, movementY }, view): void {
        // A browser also reports a mouse that rests while the text scrolls under it.
        if (movementX === 0 && movementY === 0) return;
        const pc = pcAt(view, view.lineBlockAtHeight(clientY - view.documentTop).from);
        if (pc !== hovered.value?.pc) hovered.value = pc === NO_PC ? undefined : { pc, from: pane };
      },
      mouseleave(): void {
        hovered.value = undefined;
      },
    }),
  ];
}

/** Scrolls to the first line of a guest instruction, unless one of its lines is in sight. */
export function bringIntoSight(view: EditorView, pcs: Int32Array, pc: number): void {
  const { doc } = view.state;
  const first = pc === NO_PC ? -1 : pcs.indexOf(pc);
  if (first < 0 || first >= doc.lines) return;
  const { top, bottom } = view.scrollDOM.getBoundingClientRect();
  const lineAt = (y: number): number => doc.lineAt(view.lineBlockAtHeight(y - view.documentTop).from).number - 1;
  const margin = view.defaultLineHeight;
  if (pcs.subarray(lineAt(top + margin / 2), lineAt(bottom - margin) + 1).includes(pc)) return;
  view.dispatch({ effects: EditorView.scrollIntoView(doc.line(first + 1).from, { y: "center" }) });
}

class PcMarker extends GutterMarker {
  constructor(private readonly pc: number) {
    super();
  }

  override eq({ pc }: PcMarker): boolean {
    return pc === this.pc;
  }

  override toDOM(): Node {
    return document.createTextNode(this.pc.toString(16).padStart(4, "0"));
  }
}

export const pcGutter: Extension = gutter({
  class: "pc-gutter",
  lineMarker: (view, { from }) => (pcAt(view, from) === NO_PC ? null : new PcMarker(pcAt(view, from))),
  lineMarkerChange: ({ state, startState }) => state.field(marks).pcs !== startState.field(marks).pcs,
  initialSpacer: () => new PcMarker(0),
});
