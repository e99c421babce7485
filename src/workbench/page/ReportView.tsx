/** What the compiler decided and what it took for granted. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ModuleInfo } from "../../spirv/bindings.js";
import type { ResourceRow } from "../protocol.js";
import { Empty, PcLink } from "./controls.js";
import { inspection } from "./state.js";

const FIRST_USES = 6;

function List({
  title,
  items,
  otherwise,
}: {
  readonly title: string;
  readonly items: readonly string[];
  readonly otherwise: string;
}): JSX.Element {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {items.length === 0 ? (
        <p class="quiet">{otherwise}</p>
      ) : (
        <ul>
          {items.map((item) => (
            <li key={item}>{item}</li>
          ))}
        </ul>
      )}
    </section>
  );
}

function Lanes({
  info: { lanes, lanesReason, localSize, subgroupSize, stage },
}: {
  readonly info: ModuleInfo;
}): JSX.Element {
  const [, pc, instruction, cause] = /^(0x[\da-f]+): (.*): (.*)$/.exec(lanesReason) ?? [];
  const inWave =
    subgroupSize === null
      ? `Each ${stage === "pixel" ? "quad" : "vertex"} is a wave of its own`
      : `Each wave is one subgroup of ${subgroupSize}`;
  return (
    <section aria-label="Lane mapping">
      <h2>Lane mapping</h2>
      <p>
        <span class={`badge ${lanes}`}>{lanes} mode</span> {lanes === "thread" ? "Each lane is an invocation" : inWave},
        because {cause ?? lanesReason}.
      </p>
      {pc && (
        <p>
          <PcLink pc={Number(pc)}>{instruction}</PcLink>
        </p>
      )}
      {stage === "compute" && <p class="quiet">The host's workgroup has {localSize.join(" × ")} invocations.</p>}
    </section>
  );
}

function Resource({ row: { name, origin, content, uses } }: { readonly row: ResourceRow }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <tr>
      <th scope="row">{name}</th>
      <td>
        <code>{origin}</code>
        <div class="quiet">{content}</div>
      </td>
      <td class="uses">
        {uses.slice(0, isOpen ? undefined : FIRST_USES).map(({ pc, text }) => (
          <PcLink key={pc} pc={pc}>
            {text}
          </PcLink>
        ))}
        {uses.length > FIRST_USES && (
          <button type="button" class="link quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? "fewer" : `all ${uses.length} uses`}
          </button>
        )}
      </td>
    </tr>
  );
}

function Resources({ rows }: { readonly rows: readonly ResourceRow[] }): JSX.Element {
  return (
    <section aria-label="Resource plan">
      <h2>Resource plan</h2>
      {rows.length === 0 ? (
        <p class="quiet">The plan has no descriptor.</p>
      ) : (
        <table>
          <thead>
            <tr>
              <th>Resource</th>
              <th>Its first word is</th>
              <th>Used by</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <Resource key={row.name} row={row} />
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

export function ReportView(): JSX.Element {
  if (inspection.value === undefined) return <Empty>Compiling…</Empty>;
  const { module, assumed } = inspection.value;
  return (
    <div class="report">
      {module ? <Lanes info={module.info} /> : <p class="quiet">It doesn't compile, so there is little to report.</p>}
      {module && <Resources rows={module.resources} />}
      {module && <List title="Approximated" items={module.info.approximations} otherwise="Nothing." />}
      {module && <List title="Taken for granted" items={module.info.assumptions} otherwise="Nothing." />}
      <List
        title="Inferred from the input"
        items={assumed.map(({ value, reason }) => `${value}: ${reason}`)}
        otherwise="Nothing."
      />
      {module && <List title="Vulkan features" items={[module.info.features.join(", ")]} otherwise="" />}
    </div>
  );
}
