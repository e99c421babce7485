/** Finds where a device first parts from the interpreter. `docs/debugging.md` says how. */

import type { CompileOptions } from "../../compile.js";
import type { Job } from "../../formats/job.js";
import type { Stage } from "../../guest/shader.js";
import { targetFormat } from "../../guest/targetFormats.js";
import type { Target } from "../../ir/target.js";
import { CodeError } from "../../isa/errors.js";
import { interpretJob } from "../../library/interpretJob.js";
import { compileBound, copyOf, linked, shadersOf } from "../jobs.js";
import type { Thread } from "../threads.js";
import { type Census, takeCensus } from "./census.js";
import { type Difference, findDifferences } from "./differences.js";
import { Logger, type Watch } from "./logger.js";
import { COVERAGES, type Coverage, chooseProbes, type Probes } from "./probes.js";
import { Parted, type Parting, Replay } from "./replay.js";
import { Agreement } from "./tolerance.js";
import { placeLogs, planRuns, type Share } from "./windows.js";

/** Each costs a compile, a launch and a run of the interpreter. */
const MAX_RUNS = 16;

export interface Backend {
  readonly target: Target;
  /** Changes the job's regions. */
  run(job: Job, options: CompileOptions): void;
}

export interface DiffOptions extends Pick<CompileOptions, "float" | "lanes" | "disable"> {
  readonly budget?: number;
}

export interface Finding {
  /**
   * `same`: both leave the same memory. `parted`: an instruction gave a wrong result. `drifted`: they differ only in
   * what a host may choose. `unexplained`: no register that was compared accounts for the difference.
   */
  readonly verdict: "same" | "parted" | "drifted" | "unexplained";
  readonly differences: readonly Difference[];
  /** What the module reported, which the interpreter didn't. */
  readonly trap?: string;
  readonly parting?: Parting;
  /** What, on the interpreter, wrote the first byte that differs. A target's pixel has no pc. */
  readonly writer?: { readonly pc?: number; readonly thread: Thread };
  /** What limits the verdict. */
  readonly notes: readonly string[];
}

interface Outcome extends Pick<Finding, "differences" | "trap"> {
  readonly memory: Job;
}

interface Choice {
  readonly coverage: Coverage;
  readonly probes: Probes;
}

const COVERED: Readonly<Record<Coverage, string>> = {
  all: "all registers",
  vectors: "only VGPRs and compares",
  effects: "only the operands of stores, atomics and exports",
};

function pixelAt(job: Job, address: number): Thread | undefined {
  if (job.kind !== "draw") return undefined;
  const { targets, depth, width, height } = job.draw;
  const surfaces = targets.map((target) => ({ ...target, bytes: targetFormat(target.format).bytes }));
  for (const surface of depth ? [...surfaces, { ...depth, width, height, bytes: 4 }] : surfaces) {
    const texel = Math.floor((address - surface.address) / surface.bytes);
    if (texel < 0 || texel >= surface.width * surface.height) continue;
    return { stage: "pixel", x: texel % surface.width, y: Math.floor(texel / surface.width) };
  }
  return undefined;
}

class Search {
  private readonly reference: Job;
  private readonly notes: Set<string> = new Set();
  private readonly lanes: Map<Stage, "thread" | "wave"> = new Map();

  constructor(
    private readonly job: Job,
    private readonly backend: Backend,
    private readonly options: DiffOptions,
  ) {
    this.reference = copyOf(job);
    interpretJob(this.reference, options);
  }

  run(): Finding {
    const { job, options, notes } = this;
    for (const bound of shadersOf(job)) {
      this.lanes.set(
        bound.shader.stage,
        compileBound(job, bound, { ...options, target: this.backend.target }).info.lanes,
      );
    }
    const { differences, trap } = this.launch();
    if (differences.length === 0 && trap === undefined) return { verdict: "same", differences, notes: [] };

    const address = differences.at(0)?.address;
    const census = takeCensus(job, { budget: options.budget, address });
    const pixel = address === undefined ? undefined : pixelAt(job, address);
    const writer = census.writer ?? (pixel && { thread: pixel });
    for (const hazard of census.hazards.values()) notes.add(`the result may depend on the host: ${hazard}`);
    const runs = planRuns(job, census, writer?.thread);

    const found = { differences, trap, writer };
    for (const coverage of COVERAGES) {
      const result = this.compareAll(runs, coverage, census, trap !== undefined);
      if (result !== undefined) return { ...found, ...result, notes: [...notes] };
    }
    notes.add("the difference goes away when the module logs anything: suspect the driver, or a race");
    return { ...found, verdict: "unexplained", notes: [...notes] };
  }

  private launch(watches: ReadonlyMap<Stage, Watch> = new Map()): Outcome {
    const { float, lanes, disable } = this.options;
    const logs = Array.from(watches.values(), ({ log }) => log.region);
    const memory = copyOf({ ...this.job, plan: undefined }, logs);
    let trap: string | undefined;
    try {
      this.backend.run(memory, {
        float,
        lanes,
        disable,
        instrument: logs.length > 0 ? new Logger(this.job, watches) : undefined,
      });
    } catch (error) {
      if (!(error instanceof CodeError)) throw error;
      trap = error.message;
    }
    return { memory, trap, differences: findDifferences(this.reference, memory) };
  }

  /** For each stage, the most probes up to `most` that leave its lane mapping as it was. */
  private choose(most: Coverage, shares: ReadonlyMap<Stage, Share>): Map<Stage, Choice> {
    const { job, options } = this;
    const logs = placeLogs(job, shares);
    const choices = new Map<Stage, Choice>();
    for (const bound of shadersOf(job)) {
      const { stage } = bound.shader;
      const lanes = this.lanes.get(stage) ?? "wave";
      const log = logs.get(stage);
      if (log === undefined) continue;
      // On the host such a vertex is alone in its wave, so only its effects must be the interpreter's.
      const least = stage === "vertex" && lanes === "wave" ? "effects" : most;
      for (const coverage of COVERAGES.slice(COVERAGES.indexOf(least))) {
        const probes = chooseProbes(linked(job, bound.shader), lanes, coverage);
        const instrument = new Logger(job, new Map([[stage, { probes, log, lifted: new Set<number>() }]]));
        const { info } = compileBound(job, bound, { ...options, target: this.backend.target, instrument });
        choices.set(stage, { coverage, probes });
        if (info.lanes === lanes) break;
        if (coverage === "effects") this.notes.add(`logging puts the ${stage} shader in wave mode`);
      }
    }
    return choices;
  }

  /** Undefined if these probes hide the difference. */
  private compareAll(
    runs: readonly Map<Stage, Share>[],
    coverage: Coverage,
    census: Census,
    traps: boolean,
  ): Pick<Finding, "verdict" | "parting"> | undefined {
    const { job, options, notes } = this;
    const choices = this.choose(coverage, runs[0] ?? new Map());
    const sparse = new Set([...choices].flatMap(([stage, choice]) => (choice.coverage === "effects" ? [stage] : [])));
    const [race] = census.hazards.values();
    let drift: Parting | undefined;

    for (const [n, shares] of runs.slice(0, MAX_RUNS).entries()) {
      const watches = new Map<Stage, Watch>();
      for (const [stage, log] of placeLogs(job, shares)) {
        watches.set(stage, { log, probes: (choices.get(stage) as Choice).probes, lifted: new Set() });
      }
      const outcome = this.launch(watches);
      if (n === 0 && outcome.differences.length === 0 && !(traps && outcome.trap)) {
        notes.add(`logging ${COVERED[coverage]} hides the difference`);
        return undefined;
      }
      for (const [stage, choice] of choices) {
        if (choice.coverage !== "all") notes.add(`of the ${stage} shader, ${COVERED[choice.coverage]} were compared`);
      }

      const replay = new Replay(job, watches, { float: options.float ?? "fast", sparse, race });
      const replayed = this.replay(replay);
      if (replay.overflowed) notes.add("a wave ran longer than its log, and the rest of its group wasn't compared");
      const parting = replay.partings.get(Agreement.Wrong) ?? replay.partings.get(Agreement.Doubtful);
      if (parting) return { verdict: "parted", parting };
      drift ??= replay.partings.get(Agreement.Allowed);
      if (!outcome.trap && isExplained(outcome, replayed)) return { verdict: "drifted", parting: drift };
    }
    if (runs.length > MAX_RUNS) notes.add(`only ${MAX_RUNS} of ${runs.length} parts of the job were compared`);
    return { verdict: "unexplained" };
  }

  private replay(observer: Replay): Job {
    const replayed = copyOf(this.job);
    try {
      interpretJob(replayed, { budget: this.options.budget, observer, quadWaves: this.lanes.get("pixel") === "wave" });
    } catch (error) {
      // The host's values may lead the interpreter astray, and then the partings so far say why.
      if (!(error instanceof Parted || error instanceof CodeError)) throw error;
    }
    return replayed;
  }
}

/** Whether the interpreter, given the host's freedoms, gets what the host got where the two first differed. */
function isExplained({ memory, differences }: Outcome, replayed: Job): boolean {
  const left = findDifferences(replayed, memory);
  return differences.length > 0 && !left.some(({ address }) => Math.abs(address - differences[0].address) < 4);
}

/** Leaves the job as it is. Throws if it doesn't compile, or fails on the interpreter. */
export function diff(job: Job, backend: Backend, options: DiffOptions = {}): Finding {
  return new Search(job, backend, options).run();
}

/** Whether the finding needs no attention: nothing is wrong, and all that the job checks is the same. */
export function isHarmless({ verdict, differences, trap }: Finding): boolean {
  return verdict !== "parted" && trap === undefined && !differences.some(({ counts }) => counts);
}
