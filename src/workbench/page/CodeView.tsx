import { signal } from "@preact/signals";
import type { JSX } from "preact";
import type { PassRun } from "../protocol.js";
import { compiler } from "./client.js";
import { Choice, Empty, Waiting } from "./controls.js";
import { Editor } from "./Editor.js";
import { generation, inspection, isStale, project } from "./state.js";
import { useAnswer } from "./useAnswer.js";

/** By its title, which outlasts an edit better than its number does. */
const chosenPass = signal<string | undefined>();

function titlesOf(passes: readonly PassRun[]): string[] {
  const runs = new Map<string, number>();
  return passes.map(({ name }) => {
    const run = (runs.get(name) ?? 0) + 1;
    runs.set(name, run);
    return run > 1 ? `${name}, run ${run}` : name;
  });
}

/** The simplified IR reads best, and it is the last that is for a whole wave. */
function defaultRun(passes: readonly PassRun[]): number {
  const mapping = passes.findIndex(({ name }) => /^(chooseLanes|mapTo|lower)/.test(name));
  return Math.max(
    0,
    passes.slice(0, mapping < 0 ? undefined : mapping).findLastIndex(({ changed }) => changed),
  );
}

export function CodeView(): JSX.Element {
  const found = inspection.value;
  const { passes = [], module } = found ?? {};
  const titles = titlesOf(passes);
  const chosen = titles.indexOf(chosenPass.value ?? "");
  const run = chosen < 0 ? defaultRun(passes) : chosen;
  const ir = useAnswer(
    (signal) => (passes.length > 0 && !isStale.value ? compiler.call(project.value, signal, "ir", run) : undefined),
    [found, run],
  );
  const absent = <Empty>{found ? "It doesn't get this far." : "Compiling…"}</Empty>;
  const options = titles.map((title, n) => [n, passes[n].changed ? title : `${title} (no change)`] as const);

  return (
    <div class="columns">
      <section class="pane" aria-label="IR" aria-busy={passes.length > 0 && ir.isPending}>
        <header>
          <h2>IR after</h2>
          {passes.length > 0 && (
            <Choice
              label="Pass"
              hidesLabel
              value={run}
              options={options}
              onChange={(n) => {
                chosenPass.value = titles[n];
              }}
            />
          )}
        </header>
        {passes.length === 0 ? (
          absent
        ) : ir.value ? (
          <Editor key={generation.value} label="IR" language="ir" {...ir.value} />
        ) : (
          <Waiting answer={ir} doing="Listing" />
        )}
      </section>
      <section class="pane" aria-label="SPIR-V">
        <header>
          <h2>SPIR-V</h2>
          {module && <span class="quiet">{module.words.toLocaleString("en")} words</span>}
        </header>
        {module ? <Editor key={generation.value} label="SPIR-V" language="spirv" {...module.spirv} /> : absent}
      </section>
    </div>
  );
}
