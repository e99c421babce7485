import type { JSX } from "preact";
import { count } from "../../formats/messages.js";
import { CodeView } from "./CodeView.js";
import { labelled, Tabs } from "./controls.js";
import { GraphView } from "./GraphView.js";
import { MemoryView } from "./MemoryView.js";
import { ReportView } from "./ReportView.js";
import { SourcePane } from "./SourcePane.js";
import { StepView } from "./StepView.js";
import { generation, inspection, isStale, notice, project, VIEWS, type View, view } from "./state.js";
import { Options, Toolbar } from "./Toolbar.js";

const CONTENTS: Readonly<Record<View, () => JSX.Element>> = {
  Code: CodeView,
  Graph: GraphView,
  Report: ReportView,
  Memory: MemoryView,
  Step: StepView,
};

function show(chosen: View): void {
  view.value = chosen;
}

function Status(): JSX.Element {
  const { format, guest, module, problems = [] } = inspection.value ?? {};
  const facts = guest && [
    format,
    guest.arch,
    `wave${guest.wave}`,
    guest.stage,
    count(guest.instructions, "instruction"),
  ];
  const approximations = module?.info.approximations.length ?? 0;
  return (
    <footer class="bar status">
      <span role="status">{isStale.value ? "Compiling…" : (facts?.join(" · ") ?? format)}</span>
      {problems.length > 0 && <span class="badge error">{count(problems.length, "problem")}</span>}
      {module && (
        <button
          type="button"
          class={`badge ${module.info.lanes}`}
          title={module.info.lanesReason}
          onClick={() => show("Report")}
        >
          {module.info.lanes} mode
        </button>
      )}
      {approximations > 0 && (
        <button type="button" class="badge" onClick={() => show("Report")}>
          {approximations} approximated
        </button>
      )}
      <span class="gap notice" aria-live="polite" title={notice.value}>
        {notice.value}
      </span>
      <span class="quiet">Nothing leaves this machine</span>
      <a href="licences.txt" target="_blank" rel="noreferrer">
        Licences
      </a>
    </footer>
  );
}

export function App(): JSX.Element {
  const Content = CONTENTS[view.value];
  return (
    <>
      <Toolbar />
      <main>
        <SourcePane />
        <section class="pane views" aria-label="Views">
          <header>
            <Tabs label="Views" value={view.value} options={labelled(VIEWS)} onChange={show} />
            <Options />
          </header>
          <div class="pane" role="tabpanel" aria-label={view.value} aria-busy={isStale.value}>
            {project.value.files.length > 0 && <Content key={generation.value} />}
          </div>
        </section>
      </main>
      <Status />
    </>
  );
}
