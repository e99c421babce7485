import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { type Diagnostic, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import { drawSelection, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { effect } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { NO_PC } from "../protocol.js";
import { highlighting, type Language } from "./languages.js";
import { bringIntoSight, pcGutter, relatives, setMarks } from "./relatives.js";
import { nextPc, pointer } from "./state.js";

const TYPING_PAUSE_MS = 250;
const NO_PCS = new Int32Array();

/** Lines and columns count from 1. */
export interface Fault {
  readonly line: number;
  readonly column?: number;
  readonly message: string;
}

interface Props {
  readonly label: string;
  readonly language: Language;
  /** Text that can be edited is only where the editor starts. */
  readonly text: string;
  readonly pcs?: Int32Array;
  readonly showsPcs?: boolean;
  readonly faults?: readonly Fault[];
  /** Each new one moves the cursor there. */
  readonly goal?: Fault;
  readonly onEdit?: (text: string) => void;
}

function diagnosticOf(doc: Text, { line, column, message }: Fault): Diagnostic {
  const { from, to, text } = doc.line(Math.min(line, doc.lines));
  const start = column === undefined ? text.search(/\S|$/) : Math.min(column - 1, text.trimEnd().length - 1);
  const length =
    column === undefined ? text.length : (/^([\w.%-]+(\[[^\]]*\])?|.?)/.exec(text.slice(start))?.[0].length ?? 0);
  return {
    from: from + Math.max(0, start),
    to: Math.min(to, from + Math.max(0, start) + length),
    severity: "error",
    message,
  };
}

export function Editor({ label, language, text, pcs = NO_PCS, showsPcs, faults, goal, onEdit }: Props): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | undefined>(undefined);

  useLayoutEffect(() => {
    let pause: number | undefined;
    const report = (): void => {
      pause = undefined;
      onEdit?.(editor.state.doc.toString());
    };
    const editing: Extension = [
      history(),
      lineNumbers(),
      EditorView.updateListener.of(({ docChanged }) => {
        if (!docChanged) return;
        clearTimeout(pause);
        pause = setTimeout(report, TYPING_PAUSE_MS);
      }),
      EditorView.domEventHandlers({
        blur(): void {
          clearTimeout(pause);
          if (pause !== undefined) report();
        },
        // A dropped file is opened by the page, not pasted.
        drop: ({ dataTransfer }) => Boolean(dataTransfer?.files.length),
      }),
    ];
    const extensions = [
      onEdit ? editing : EditorState.readOnly.of(true),
      showsPcs ? pcGutter : [],
      highlighting(language),
      relatives(label),
      drawSelection(),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      EditorView.contentAttributes.of({ "aria-label": label }),
    ];
    const editor = new EditorView({ doc: text, extensions, parent: parent.current as HTMLElement });
    view.current = editor;
    return () => {
      clearTimeout(pause);
      pause = undefined;
      editor.destroy();
    };
  }, []);

  const shown = useRef(text);
  useLayoutEffect(() => {
    const editor = view.current as EditorView;
    if (!onEdit && shown.current !== text) {
      const { scrollTop } = editor.scrollDOM;
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text }, selection: { anchor: 0 } });
      editor.scrollDOM.scrollTop = scrollTop;
    }
    shown.current = text;
  }, [text, onEdit]);

  useEffect(() => {
    const editor = view.current as EditorView;
    let earlierNext = NO_PC;
    let frame = 0;
    const stop = effect(() => {
      const [{ pc, from }, next] = [pointer.value, nextPc.value];
      // An editor takes no change while it reports one, and a fast mouse needs only one for each frame.
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => {
        editor.dispatch({ effects: setMarks.of({ pcs, lit: pc, next }) });
        if (next !== earlierNext) bringIntoSight(editor, pcs, next);
        else if (from !== label) bringIntoSight(editor, pcs, pc);
        earlierNext = next;
      });
    });
    return () => {
      stop();
      cancelAnimationFrame(frame);
    };
  }, [pcs, label]);

  useEffect(() => {
    const editor = view.current as EditorView;
    if (faults)
      editor.dispatch(
        setDiagnostics(
          editor.state,
          faults.map((fault) => diagnosticOf(editor.state.doc, fault)),
        ),
      );
  }, [faults]);

  useEffect(() => {
    const editor = view.current as EditorView;
    if (goal === undefined) return;
    editor.dispatch({ selection: { anchor: diagnosticOf(editor.state.doc, goal).from }, scrollIntoView: true });
    editor.focus();
  }, [goal]);

  return <div class="editor" ref={parent} />;
}
