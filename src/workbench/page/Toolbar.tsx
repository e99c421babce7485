import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { PROCESSORS } from "../../isa/processor.js";
import type { Download, Settings } from "../protocol.js";
import { compiler } from "./client.js";
import { Choice, labelled } from "./controls.js";
import { exampleNamed, examples, openExample } from "./examples.js";
import { save } from "./save.js";
import { configure, inspection, isJob, jobFile, notice, project, receiveFromDisk, turnTo } from "./state.js";

const DOWNLOADS: Readonly<Record<Download, string>> = { module: "Module", description: ".json", shrunk: "Shrunk code" };
const THEMES = { "light dark": "system", light: "light", dark: "dark" };

async function download(what: Download): Promise<void> {
  try {
    const { files, note } = await compiler.call(project.value, undefined, "download", what);
    files.forEach(save);
    notice.value = `${files.map(({ name }) => name).join(" and ")}: ${note ?? "saved"}`;
  } catch (error) {
    notice.value = (error as Error).message;
  }
}

function Theme(): JSX.Element {
  const [scheme, setScheme] = useState("light dark");
  document.documentElement.style.colorScheme = scheme;
  return <Choice label="Theme" value={scheme} options={Object.entries(THEMES)} onChange={setScheme} />;
}

export function Toolbar(): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  const { files, main } = project.value;
  const { shaders = [], shader = 0, module, guest } = inspection.value ?? {};
  const inputs = files
    .filter((file) => (files.some(isJob) ? isJob(file) : !file.name.endsWith(".agc")))
    .map(({ name }) => name);
  const pick = async (input: HTMLInputElement): Promise<void> => {
    await receiveFromDisk(Array.from(input.files ?? []));
    input.value = "";
  };
  return (
    <header class="bar toolbar">
      <h1>
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path d="M2 17c4-12 6 4 10-5s6 3 10-7" />
        </svg>
        wavelift
      </h1>
      <button
        type="button"
        title="Or drop files anywhere. Give a job together with the files that it names"
        onClick={() => picker.current?.click()}
      >
        Open…
      </button>
      <input type="file" multiple hidden ref={picker} onChange={({ currentTarget }) => pick(currentTarget)} />
      <Choice
        label="Examples"
        hidesLabel
        value={exampleNamed(main)}
        options={[["", "Examples"], ...labelled([...examples.keys()])]}
        onChange={openExample}
      />
      {inputs.length > 1 ? (
        <Choice label="Input" value={main} options={labelled(inputs)} onChange={(name) => turnTo({ main: name })} />
      ) : (
        <strong class="name" title={main}>
          {main}
        </strong>
      )}
      {shaders.length > 1 && (
        <Choice
          label="Shader"
          value={shader}
          options={shaders.map(({ label }, n) => [n, label])}
          onChange={(n) => turnTo({ shader: n })}
        />
      )}
      <span class="gap" />
      <div class="field">
        <span class="quiet">Download</span>
        {Object.entries(DOWNLOADS).map(([what, text]) => (
          <button
            key={what}
            type="button"
            disabled={!(what === "shrunk" ? guest : module)}
            onClick={() => download(what as Download)}
          >
            {text}
          </button>
        ))}
      </div>
      <Theme />
    </header>
  );
}

/** A job says the first three itself. */
export function Options(): JSX.Element {
  const { settings } = project.value;
  function field<Key extends keyof Settings>(key: Key, label: string, values: readonly Settings[Key][]): JSX.Element {
    const options = values.map((value) => [value, String(value ?? "infer")] as const);
    return (
      <Choice label={label} value={settings[key]} options={options} onChange={(value) => configure({ [key]: value })} />
    );
  }
  const isBare = jobFile.value === undefined;
  return (
    <div class="options">
      {isBare && field("arch", "Processor", [undefined, ...PROCESSORS.map(({ name }) => name)])}
      {isBare && field("wave", "Wave size", [undefined, 32, 64])}
      {isBare && field("stage", "Stage", [undefined, "compute", "vertex", "pixel"])}
      {field("float", "Floats", ["fast", "exact"])}
      {field("lanes", "Lanes", ["auto", "wave"])}
      {field("subgroupSize", "Subgroup", [4, 8, 16, 32, 64])}
    </div>
  );
}
