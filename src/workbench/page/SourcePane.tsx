/** The guest's side: the open files that are text, and the listing of code that isn't. */

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { kindOfFile } from "../../formats/kinds.js";
import { decodeText } from "../../formats/text.js";
import { formatPc } from "../../isa/errors.js";
import type { NamedFile, Problem } from "../protocol.js";
import { Empty, Tabs } from "./controls.js";
import { Editor, type Fault } from "./Editor.js";
import { save } from "./save.js";
import { edit, generation, inspection, isJob, isStale, jobFile, openFile, project, reveal, turnTo } from "./state.js";

/** Stands for the listing among the files' names, none of which is empty. */
const LISTING = "";
const MAX_EDITED_BYTES = 32 << 20;
const MAX_LISTED_PROBLEMS = 100;
const NO_PROBLEMS: readonly Problem[] = [];

function textOf({ name, bytes }: NamedFile): string | undefined {
  const kind = kindOfFile(name, bytes);
  if (bytes.length > MAX_EDITED_BYTES || (kind !== "text" && kind !== "job")) return undefined;
  try {
    return decodeText(bytes);
  } catch {
    return undefined;
  }
}

function placeOf({ place, pc }: Problem): string {
  return place ? `${place.file}:${place.line}:${place.column}` : pc === undefined ? "" : formatPc(pc);
}

function currentFile(name: string | undefined): NamedFile | undefined {
  return project.value.files.find((file) => file.name === name);
}

/** The file of a draw's other shader turns to that shader. */
function show(name: string | undefined): void {
  const { shaders = [], shader } = inspection.value ?? {};
  const other = shaders.findIndex(({ file }) => file === name);
  if (other >= 0 && other !== shader) turnTo({ shader: other });
  openFile.value = name;
}

export function SourcePane(): JSX.Element {
  const { files, main } = project.value;
  const { guest, problems = NO_PROBLEMS } = inspection.value ?? {};
  const [goal, setGoal] = useState<Fault & { readonly file: string }>();
  const texts = useMemo(() => {
    const offered = files.filter(
      (file) => file.name === main || (jobFile.value && !isJob(file) && !/\.(data|expected)$/.test(file.name)),
    );
    return new Map(
      offered.flatMap((file) =>
        [textOf(file)].flatMap((text) => (text === undefined ? [] : [[file.name, text] as const])),
      ),
    );
  }, [files, main]);

  const codeFile = guest && (guest.source && texts.has(guest.source.file) ? guest.source.file : LISTING);
  const names = [...(codeFile === LISTING ? [LISTING] : []), ...texts.keys()];
  const wanted = [openFile.value, codeFile, problems.find(({ place }) => place)?.place?.file, names[0]];
  const shown = wanted.find((name) => name !== undefined && names.includes(name));
  const pcs = shown !== codeFile ? undefined : shown === LISTING ? guest?.listing.pcs : guest?.source?.pcs;

  const faults = useMemo(
    () =>
      problems.flatMap(({ place, pc, message }): Fault[] => {
        if (place) return place.file === shown ? [{ ...place, message }] : [];
        const line = pc === undefined ? -1 : (pcs?.indexOf(pc) ?? -1);
        return line < 0 ? [] : [{ line: line + 1, message }];
      }),
    [problems, shown, pcs],
  );

  const goTo = ({ place, pc, message }: Problem): void => {
    if (pc !== undefined) reveal(pc);
    if (place === undefined) return;
    openFile.value = place.file;
    setGoal({ ...place, message });
  };
  const file = currentFile(shown);
  const onEdit = (text: string): void => {
    openFile.value = shown;
    edit(shown as string, text);
  };

  return (
    <section class="pane source" aria-label="Guest code">
      <header>
        <Tabs
          label="Files"
          value={shown}
          options={names.map((name) => [name, name || "disassembly"])}
          onChange={show}
        />
        {file && (
          <button
            type="button"
            class="small"
            title={`Download ${file.name} as it is now`}
            onClick={() => save(currentFile(file.name) ?? file)}
          >
            Save
          </button>
        )}
      </header>
      {shown === undefined ? (
        <Empty>{isStale.value ? "Reading…" : "There is no code to show."}</Empty>
      ) : (
        <Editor
          key={`${generation.value} ${shown}`}
          label={shown === LISTING ? "Guest disassembly" : "Source"}
          language={shown === jobFile.value?.name ? "json" : "assembly"}
          text={texts.get(shown) ?? guest?.listing.text ?? ""}
          pcs={pcs}
          showsPcs={shown !== jobFile.value?.name}
          faults={faults}
          goal={goal?.file === shown ? goal : undefined}
          onEdit={shown === LISTING ? undefined : onEdit}
        />
      )}
      <ul class="problems" aria-label="Problems" aria-live="polite">
        {problems.slice(0, MAX_LISTED_PROBLEMS).map((problem, n) => (
          <li key={n}>
            <button type="button" class="link" onClick={() => goTo(problem)}>
              <span class="pc">{placeOf(problem)}</span> {problem.message}
            </button>
          </li>
        ))}
        {problems.length > MAX_LISTED_PROBLEMS && <li>and {problems.length - MAX_LISTED_PROBLEMS} more</li>}
      </ul>
    </section>
  );
}
