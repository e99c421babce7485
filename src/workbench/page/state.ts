/** What is open, what the compiler found in it, and where the user is looking. */

import { batch, computed, effect, signal } from "@preact/signals";
import type { Thread } from "../../debug/threads.js";
import { kindOfFile } from "../../formats/kinds.js";
import { type Inspection, type NamedFile, NO_PC, type Project, type Settings } from "../protocol.js";
import { compiler } from "./client.js";

export const VIEWS = ["Code", "Graph", "Report", "Memory", "Step"] as const;
export type View = (typeof VIEWS)[number];

/** A guest instruction, and the pane in which it was pointed at, which therefore needn't scroll. */
export interface Pointer {
  readonly pc: number;
  readonly from?: string;
}

export const project = signal<Project>({
  files: [],
  main: "",
  settings: { float: "fast", lanes: "auto", subgroupSize: 32 },
});
/** The last one that arrived. While `isStale`, it is of an earlier project. */
export const inspection = signal<Inspection | undefined>();
const inspected = signal<Project | undefined>();
export const isStale = computed(() => inspected.value !== project.value);

export function isJob({ name, bytes }: NamedFile): boolean {
  return kindOfFile(name, bytes) === "job";
}

/** The main file, if it is a job. */
export const jobFile = computed(() =>
  project.value.files.find((file) => file.name === project.value.main && isJob(file)),
);

export const view = signal<View>("Code");
/** The file that the editor shows, unless it shows the shader's code. */
export const openFile = signal<string | undefined>();
/** Counts the times that files were opened, so that the editor can forget the earlier ones. */
export const generation = signal(0);
export const selected = signal<Pointer>({ pc: NO_PC });
export const hovered = signal<Pointer | undefined>();
export const pointer = computed(() => hovered.value ?? selected.value);
/** The instruction that the stepped wave runs next. */
export const nextPc = signal(NO_PC);
export const thread = signal<Thread | undefined>();
export const notice = signal("");

effect(() => {
  const current = project.value;
  if (current.files.length === 0) return undefined;
  const controller = new AbortController();
  const show = (found: Inspection): void =>
    batch(() => {
      inspection.value = found;
      inspected.value = current;
    });
  compiler
    .call(current, controller.signal, "inspect")
    .then(show, ({ message }: Error) =>
      show({ shaders: [], shader: 0, assumed: [], passes: [], problems: [{ message }] }),
    );
  return () => controller.abort();
});

/** Goes to another input, or to another of its shaders. */
export function turnTo(change: Partial<Project>): void {
  batch(() => {
    project.value = { ...project.value, shader: undefined, ...change };
    selected.value = { pc: NO_PC };
    hovered.value = thread.value = openFile.value = undefined;
    notice.value = "";
  });
}

export function open(files: readonly NamedFile[]): void {
  const main = files.find(isJob) ?? files.find(({ name }) => !name.endsWith(".agc")) ?? files[0];
  if (main === undefined) return;
  const { float, lanes, subgroupSize } = project.value.settings;
  batch(() => {
    generation.value++;
    inspection.value = undefined;
    turnTo({ files, main: main.name, settings: { float, lanes, subgroupSize } });
  });
}

/** Files that the open job names join it. Any others take its place. */
export function receive(files: readonly NamedFile[]): void {
  const { files: held } = project.value;
  const job = new TextDecoder().decode(jobFile.value?.bytes);
  const isNamed = ({ name }: NamedFile): boolean => job.includes(`"${name}"`) || job.includes(`/${name}"`);
  if (files.length === 0 || !files.every(isNamed)) {
    open(files);
    return;
  }
  generation.value++;
  project.value = {
    ...project.value,
    files: [...held.filter((old) => !files.some(({ name }) => name === old.name)), ...files],
  };
}

export async function receiveFromDisk(list: Iterable<File>): Promise<void> {
  try {
    receive(
      await Promise.all(
        Array.from(list, async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) })),
      ),
    );
  } catch {
    notice.value = "That can't be read. Drop files, not a folder.";
  }
}

export function textFile({ name, text }: { readonly name: string; readonly text: string }): NamedFile {
  return { name, bytes: new TextEncoder().encode(text) };
}

export function edit(name: string, text: string): void {
  const files = project.value.files.map((file) => (file.name === name ? textFile({ name, text }) : file));
  project.value = { ...project.value, files };
}

export function configure(change: Partial<Settings>): void {
  project.value = { ...project.value, settings: { ...project.value.settings, ...change } };
}

/** Shows a guest instruction in the editor. */
export function reveal(pc: number): void {
  batch(() => {
    openFile.value = hovered.value = undefined;
    selected.value = { pc };
  });
}
