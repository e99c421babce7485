import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./App.js";
import { openExample } from "./examples.js";
import { notice, open, project, receiveFromDisk, turnTo, VIEWS, view } from "./state.js";

const FIRST_EXAMPLE = "julia";

async function fetched(path: string): Promise<Response> {
  const response = await fetch(path);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** `wavelift view FILE` offers the file's name, and then those of the files that it names. */
async function openServed(): Promise<void> {
  const names: string[] = await (await fetched("input")).json();
  const read = async (name: string, n: number) => ({
    name,
    bytes: new Uint8Array(await (await fetched(`input/${n}`)).arrayBuffer()),
  });
  open(await Promise.all(names.map(read)));
  if (project.value.main !== names[0]) turnTo({ main: names[0] });
}

function showDropping(event: DragEvent, isDropping: boolean): boolean {
  const hasFiles = event.dataTransfer?.types.includes("Files") ?? false;
  if (hasFiles) event.preventDefault();
  document.body.classList.toggle("dropping", hasFiles && isDropping);
  return hasFiles;
}

addEventListener("dragover", (event) => showDropping(event, true));
addEventListener("dragleave", (event) => showDropping(event, false));
addEventListener(
  "drop",
  (event) => showDropping(event, false) && receiveFromDisk(Array.from(event.dataTransfer?.files ?? [])),
);
addEventListener("keydown", (event) => {
  const chosen =
    event.altKey && !event.ctrlKey && /^Digit\d$/.test(event.code) ? VIEWS[Number(event.code.at(-1)) - 1] : undefined;
  if (chosen === undefined) return;
  event.preventDefault();
  view.value = chosen;
});
effect(() => {
  document.title = [project.value.main, "wavelift"].filter(Boolean).join(" · ");
});

render(<App />, document.body);
if (location.search !== "?input") openExample(FIRST_EXAMPLE);
else {
  openServed().catch(({ message }: Error) => {
    openExample(FIRST_EXAMPLE);
    notice.value = `The file can't be fetched: ${message}`;
  });
}
