/** Answers the page's questions about one project. */

import type { CompileOptions } from "../../compile.js";
import { listIr } from "../../debug/irListing.js";
import { listingOf } from "../../debug/listing.js";
import { firstThread } from "../../debug/stepping.js";
import type { Thread } from "../../debug/threads.js";
import type { Contents, LoadedShader } from "../../formats/contents.js";
import type { Job } from "../../formats/job.js";
import { KERNEL_USER_DATA_NAMES } from "../../formats/kernelShader.js";
import { kindOfFile } from "../../formats/kinds.js";
import { count } from "../../formats/messages.js";
import { decodeText } from "../../formats/text.js";
import type { Fn } from "../../ir/fn.js";
import { DEFAULT_TARGET } from "../../ir/target.js";
import { InputError } from "../../isa/errors.js";
import { type CompiledInput, compileLoaded, descriptionOf, inputsOf, loadLinked } from "../../library/compileInput.js";
import { shrinkAssembly, shrinkBinary } from "../../library/shrink.js";
import {
  type Download,
  type Engine,
  type GraphPart,
  type Inspection,
  type Listing,
  type NamedFile,
  NO_PC,
  type PassRun,
  type Project,
  type Recording,
  type RunResult,
} from "../protocol.js";
import { baseName, fileNamed, readProject, starterFiles, stemOf, textFile } from "./files.js";
import { type BlockSummary, layOut, summarise } from "./graph.js";
import { guestOf } from "./guest.js";
import { problemsOf } from "./problems.js";
import { findBufferUses, resourceRows } from "./resources.js";
import { record, runJob } from "./running.js";
import { listSpirv, PC_LINES } from "./spirvListing.js";

type Visitor = (run: PassRun, fn: Fn) => void;

export class Session implements Engine {
  private read: Contents | undefined;
  private graphs: Record<"before" | "after", BlockSummary[]> | undefined;
  private texts: Map<number, string> | undefined;

  constructor(private readonly project: Project) {}

  private get contents(): Contents {
    this.read ??= readProject(this.project);
    return this.read;
  }

  private get index(): number {
    const { shaders, job } = this.contents;
    const { shader = job?.kind === "draw" ? 1 : 0 } = this.project;
    return Math.min(shader, shaders.length - 1);
  }

  private get loaded(): LoadedShader {
    return this.contents.shaders[this.index].load();
  }

  private get codeFile(): NamedFile {
    const { job, shaders } = this.contents;
    return fileNamed(this.project, (job && shaders[this.index].place) ?? this.project.main);
  }

  private get job(): Job {
    const { project, contents } = this;
    if (contents.job) return contents.job;
    const files = this.starterJob();
    return readProject({ ...project, files: [...files, ...project.files], main: files[0].name }).job as Job;
  }

  /** `visit` sees each run of a pass that changes the IR, and the first run of each that doesn't. */
  private compile(visit?: Visitor, more: CompileOptions = {}): CompiledInput {
    const { float, lanes, subgroupSize } = this.project.settings;
    const seen = new Set<string>();
    let current: Fn;
    const observe = (name: string, changed?: Fn): void => {
      current = changed ?? current;
      if (name !== "emit" && (changed || !seen.has(name))) visit?.({ name, changed: changed !== undefined }, current);
      seen.add(name);
    };
    const options = { float, lanes, target: { ...DEFAULT_TARGET, subgroupSize }, observe, ...more };
    return compileLoaded(loadLinked(this.contents, this.index), options);
  }

  inspect(): Inspection {
    const passes: PassRun[] = [];
    let found: Inspection = { shaders: [], shader: 0, assumed: [], passes, problems: [] };
    try {
      const { format, shaders, job } = this.contents;
      const stages = job?.kind === "draw" ? ["vertex: ", "pixel: "] : [];
      const names = shaders.map(({ kernel, place }, n) => ({
        label: (stages[n] ?? "") + (kernel ?? place ?? this.project.main),
        file: job && place,
      }));
      found = { ...found, format, isJob: job !== undefined, shaders: names, shader: this.index };
      const { loaded } = this;
      const { shader } = loaded;
      found = { ...found, assumed: loaded.assumed, guest: guestOf(shader, this.codeFile) };

      let bufferUses: Set<number>[] = [];
      const visit: Visitor = (run, fn) => {
        passes.push(run);
        if (run.name === "trackResources") bufferUses = findBufferUses(fn, shader);
      };
      const { spirv, info, assumed } = this.compile(visit, { sourceOf: () => PC_LINES });
      const resources = info.resources ? resourceRows(info.resources.plan, shader, inputsOf(loaded), bufferUses) : [];
      return {
        ...found,
        assumed,
        module: { info, resources, spirv: listSpirv(spirv), words: this.compile().spirv.length },
      };
    } catch (error) {
      // A vertex shader is linked to its pixel shader first, which may be the one that fails.
      const isOfPartner =
        found.guest?.stage === "vertex" && found.isJob === true && passes.length === 0 && this.partnerFails();
      return { ...found, problems: problemsOf(error, this.project, found.guest !== undefined && !isOfPartner) };
    }
  }

  private partnerFails(): boolean {
    try {
      return !loadLinked(this.contents, this.index);
    } catch {
      return true;
    }
  }

  ir(wanted: number): Listing {
    let listing: Listing | undefined;
    let run = 0;
    try {
      this.compile((_run, fn) => {
        if (run++ !== wanted) return;
        const lines = listIr(fn);
        listing = {
          text: lines.map(({ text }) => text).join("\n"),
          pcs: Int32Array.from(lines, ({ pc }) => pc ?? NO_PC),
        };
      });
    } catch (error) {
      if (listing === undefined) throw error;
    }
    if (listing === undefined) throw new InputError("that pass didn't run");
    return listing;
  }

  graph(when: "before" | "after", part: number | undefined, pc: number): GraphPart {
    if (this.graphs === undefined) {
      const graphs = { before: [] as BlockSummary[], after: [] as BlockSummary[] };
      this.compile(({ name, changed }, fn) => {
        if (name === "structurize") graphs.after = summarise(fn);
        else if (changed && name !== "makeReducible") graphs.before = summarise(fn);
      });
      this.graphs = graphs;
    }
    this.texts ??= new Map(listingOf(this.loaded.shader).map((line) => [line.pc, line.text]));
    return layOut(this.graphs[when], part, pc, (at) => this.texts?.get(at) ?? "");
  }

  run(): RunResult {
    return runJob(this.job);
  }

  record(thread: Thread | undefined): Recording {
    const { job } = this;
    const { stage } = this.loaded.shader;
    return record(job, thread?.stage === stage ? thread : firstThread(job, stage));
  }

  starterJob(): NamedFile[] {
    return starterFiles(this.project, this.contents, this.index);
  }

  download(what: Download): ReturnType<Engine["download"]> {
    if (what === "shrunk") return this.shrink();
    const { job, shaders } = this.contents;
    const { kernel } = shaders[this.index];
    const module = this.compile();
    const stem = stemOf(this.project.main) + (kernel === undefined ? "" : `.${kernel}`);
    const name = `${stem}.${module.info.stage}`;
    if (what === "description") {
      const userData = kernel !== undefined || job?.kind === "kernel" ? KERNEL_USER_DATA_NAMES : undefined;
      return { files: [textFile(`${name}.json`, descriptionOf(module, this.loaded.shader, userData))] };
    }
    const spv = (base: string, words: Uint32Array): NamedFile => ({
      name: `${base}.spv`,
      bytes: new Uint8Array(words.slice().buffer),
    });
    return { files: [spv(name, module.spirv), ...(module.geometry ? [spv(`${stem}.geometry`, module.geometry)] : [])] };
  }

  private shrink(): ReturnType<Engine["download"]> {
    const { name, bytes } = this.codeFile;
    const { processor, wave } = this.loaded.shader;
    const options = { arch: processor.name, wave };
    const isText = kindOfFile(name, bytes) === "text";
    const { output, bytesBefore, bytesAfter, warnings } = isText
      ? shrinkAssembly(decodeText(bytes), options, name)
      : shrinkBinary(bytes, options, name);
    const shrunk = baseName(name).replace(/(\.[^.]*)?$/, ".shrunk$1");
    const note = [`${count(bytesBefore, "byte")} of code, now ${bytesAfter}`, ...warnings].join("; ");
    return { files: [typeof output === "string" ? textFile(shrunk, output) : { name: shrunk, bytes: output }], note };
  }
}
