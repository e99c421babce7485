/** Cuts a job down for as long as it keeps doing what it did. */

import { type Job, parseJob, prepareJob } from "../../formats/job.js";
import type { JobFile } from "../../formats/jobSchema.js";
import type { Size3 } from "../../guest/shader.js";
import { InputError } from "../../isa/errors.js";
import { type Census, takeCensus } from "../diff/census.js";
import { bypassesOf, countInstructions, isFixed, type Piece, type Program } from "./program.js";
import { type Files, filesOf, JOB_NAME, type Specimen, specimenOf } from "./specimen.js";

/** A cut may make a loop endless. This many times the instructions that the job ran at first count as that. */
const MAX_SLOWDOWN = 4;
const SPARE_INSTRUCTIONS = 10_000;

export interface Progress {
  readonly files: Files;
  readonly instructions: number;
  readonly memoryBytes: number;
  readonly trials: number;
}

export interface ReduceOptions {
  /** Whether the job in these files still does what the first did. */
  readonly holds: (files: Files) => boolean | Promise<boolean>;
  /** Lets a job that ran on the interpreter become one that faults or races there. */
  readonly allowInvalid?: boolean;
  readonly budget?: number;
  /** Told of the job at first, and of each smaller one. */
  readonly onProgress?: (progress: Progress) => void;
}

export function loadFiles(files: Files): Job {
  const read = (name: string): Uint8Array => files.get(name) as Uint8Array;
  return prepareJob(parseJob(read(JOB_NAME)), read);
}

class Reducer {
  progress!: Progress;
  private trials = 0;
  private cuts = 0;
  /** Of the best job so far, unless the first didn't run. */
  private census: Census | undefined;

  constructor(
    private best: Specimen,
    private readonly options: ReduceOptions,
  ) {}

  async run(): Promise<void> {
    this.census = this.censusOf(this.best, Infinity);
    if (!(await this.attempt(this.best))) {
      throw new InputError(
        "it stops doing so once it is rewritten as raw code at fixed addresses, so it can't be cut down",
      );
    }
    for (let before = -1; before < this.cuts; ) {
      before = this.cuts;
      await this.cutLaunch();
      for (const index of [...this.best.launches.keys()].reverse()) await this.cutProgram(index);
      await this.cutMemory();
    }
  }

  private censusOf(specimen: Specimen, maxInstructions: number): Census | undefined {
    try {
      return takeCensus(loadFiles(filesOf(specimen)), { maxInstructions, budget: this.options.budget });
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  /** A cut that makes the job fault or race would swap its symptom for one that is nobody's fault. */
  private async attempt(specimen: Specimen): Promise<boolean> {
    const { census: earlier, options } = this;
    const census = earlier && this.censusOf(specimen, MAX_SLOWDOWN * earlier.instructions + SPARE_INSTRUCTIONS);
    const isSound = census && [...census.hazards.keys()].every((hazard) => earlier.hazards.has(hazard));
    if (earlier && !isSound && !options.allowInvalid) return false;
    const files = filesOf(specimen, census?.result.regions);
    this.trials++;
    if (!(await options.holds(files))) return false;
    this.best = specimen;
    this.census = census ?? earlier;
    this.cuts++;
    this.progress = {
      files,
      instructions: specimen.launches.reduce((sum, { program }) => sum + countInstructions(program), 0),
      memoryBytes: specimen.regions.reduce((sum, { bytes }) => sum + bytes.length, 0),
      trials: this.trials,
    };
    options.onProgress?.(this.progress);
    return true;
  }

  /** Tries `least` at once, and then halves the number for as long as that works. */
  private async lower(value: number, least: number, having: (value: number) => Specimen): Promise<void> {
    if (value <= least || (await this.attempt(having(least)))) return;
    for (let half = value >> 1; half > least && (await this.attempt(having(half))); half >>= 1);
  }

  private async cutLaunch(): Promise<void> {
    for (const key of ["workgroups", "workgroupSize"] as const) {
      for (const axis of [2, 1, 0]) {
        const { grid } = this.best;
        if (grid === undefined) continue;
        const resized = (size: number): Size3 => grid[key].with(axis, size) as unknown as Size3;
        await this.lower(grid[key][axis], 1, (size) => ({ ...this.best, grid: { ...grid, [key]: resized(size) } }));
      }
    }
    for (const [key, least] of [
      ["instanceCount", 1],
      ["vertexCount", 3],
    ] as const) {
      const { draw } = this.best;
      if (draw) await this.lower(draw[key], least, (count) => ({ ...this.best, draw: { ...draw, [key]: count } }));
    }
  }

  /** Takes out runs of ever fewer items, the last first, since nothing depends on those. */
  private async thin<Item>(all: readonly Item[], having: (items: Item[]) => Specimen): Promise<void> {
    let items = all;
    for (let size = items.length; size > 0; size = size === 1 ? 0 : Math.ceil(size / 2)) {
      for (let end = items.length; end > 0; end -= size) {
        const rest = [...items.slice(0, Math.max(0, end - size)), ...items.slice(end)];
        if (await this.attempt(having(rest))) items = rest;
      }
    }
  }

  private async cutProgram(index: number): Promise<void> {
    const current = (): Program => this.best.launches[index].program;
    const having = (program: Program): Specimen => {
      const { launches } = this.best;
      return { ...this.best, launches: launches.with(index, { ...launches[index], program }) };
    };
    for (const ofData of [false, true]) {
      if (ofData && !isFixed(current())) continue;
      const { pieces } = current();
      const isCut = ({ isData = false }: Piece): boolean => isData === ofData;
      await this.thin(pieces.filter(isCut), (rest) => {
        const kept = new Set(rest);
        return having({ ...current(), pieces: pieces.filter((piece) => !isCut(piece) || kept.has(piece)) });
      });
    }
    await this.thin(current().prologue, (prologue) => having({ ...current(), prologue }));
    for (let piece = current().pieces.length - 1; piece >= 0; piece--) {
      for (const program of bypassesOf(current(), piece)) if (await this.attempt(having(program))) break;
    }
  }

  private async cutMemory(): Promise<void> {
    const { draw, regions } = this.best;
    const attachments = [...(draw?.targets ?? []), draw?.depth, draw?.indices].map((part) => part?.memory);
    const needed = regions.filter(({ name }) => attachments.includes(name));
    await this.thin(
      regions.filter((region) => !needed.includes(region)),
      (rest) => ({ ...this.best, regions: [...rest, ...needed] }),
    );
    for (const [index, { name }] of this.best.regions.entries()) {
      const bytes = (): Uint8Array => this.best.regions[index].bytes;
      const having = (content: Uint8Array): Specimen => {
        const { regions } = this.best;
        return { ...this.best, regions: regions.with(index, { ...regions[index], bytes: content }) };
      };
      if (!attachments.includes(name))
        await this.lower(bytes().length >> 2, 1, (words) => having(bytes().subarray(0, 4 * words)));
      if (bytes().some(Boolean)) await this.attempt(having(new Uint8Array(bytes().length)));
    }
  }
}

/** `job` is what `file` describes. Gives the smallest job that was found. */
export async function reduce(file: JobFile, job: Job, options: ReduceOptions): Promise<Progress> {
  const reducer = new Reducer(specimenOf(file, job), options);
  await reducer.run();
  return reducer.progress;
}
