/** The shrinker, as one function. docs/shrink.md describes it. */

import { wordsFromBytes } from "../isa/code.js";
import { formatPc } from "../isa/errors.js";
import { Operand } from "../isa/operand.js";
import { describeAt } from "../isa/print.js";
import { isGcn } from "../isa/processor.js";
import { Editor } from "./editor.js";
import { effectsOf, maskAt, touches } from "./effects.js";
import { explain, type Remark } from "./explain.js";
import { foldMoves } from "./foldMoves.js";
import { Layout } from "./layout.js";
import { pairMoves } from "./pairMoves.js";
import { type Program, readProgram } from "./program/readProgram.js";
import { Immovable, type Source } from "./program/source.js";
import { renameMasks } from "./renameMasks.js";
import { reuseConstants } from "./reuseConstants.js";
import { shortenForms } from "./shortenForms.js";

export interface Settings {
  readonly explain?: boolean;
  /** Don't commute a float operation where both sources may be NaN, since it gives the first. */
  readonly keepNans?: boolean;
}

export interface Outcome<Output> {
  /** Absent if nothing changed. */
  readonly output?: Output;
  readonly warnings: readonly string[];
  readonly remarks: readonly Remark[];
}

export interface Rewrite {
  readonly program: Program;
  readonly layout: Layout;
  /** As long as the source's. Each section now ends at `layout.moved(end)`. */
  readonly bytes: Uint8Array;
}

function improve(program: Program, keepNans: boolean): void {
  const editor = new Editor(program, keepNans);
  do {
    do {
      shortenForms(editor);
      renameMasks(editor);
      foldMoves(editor);
    } while (editor.refresh());
    // These tie moves down, so they wait until no more can be folded away.
    pairMoves(editor);
    reuseConstants(editor);
  } while (editor.refresh());
}

/** On GCN, VCC takes two of a wave's SGPRs, and only a kernel descriptor says how many there are. */
function vccWarnings({ arch, steps }: Program, source: Source): string[] {
  if (!isGcn(arch) || source.entries.some(({ sgprs }) => sgprs !== undefined)) return [];
  const writesVcc = (version: "original" | "instruction"): boolean =>
    steps.some((step) =>
      touches(
        effectsOf(step[version], arch).writes.filter(({ loose }) => !loose),
        maskAt(Operand.VccLo, arch),
      ),
    );
  if (writesVcc("original") || !writesVcc("instruction")) return [];
  return ["the code now uses vcc, which takes two SGPRs past the last that it names; see that RSRC1 allows for them"];
}

function attempt<Output>(source: Source, settings: Settings, write: (rewrite: Rewrite) => Output): Outcome<Output> {
  const program = readProgram(source);
  improve(program, settings.keepNans ?? false);
  const layout = new Layout(source, program);
  const remarks = settings.explain ? explain(program, layout) : [];
  if (!program.steps.some(({ rewrites }) => rewrites.length > 0)) return { warnings: [], remarks };
  const grown = source.sections.find(({ end }) => layout.moved(end) > end);
  if (grown) throw new Immovable(grown.start, "the code would need more padding than shrinking saves");
  return { output: write({ program, layout, bytes: layout.bytes() }), warnings: vccWarnings(program, source), remarks };
}

/** `write` puts the result into the source's container. It too may find that the code can't move. */
export function shrinkSource<Output>(
  source: Source,
  settings: Settings,
  write: (rewrite: Rewrite) => Output,
): Outcome<Output> {
  try {
    return attempt(source, settings, write);
  } catch (thrown) {
    if (!(thrown instanceof Immovable)) throw thrown;
    const { pc, cause } = thrown;
    const before = describeAt(wordsFromBytes(source.bytes), pc, source.arch);
    const remarks = settings.explain ? [{ pc, before, reason: `nothing can move: ${cause}` }] : [];
    return { warnings: [`left as it is: ${formatPc(pc)}: ${before}: ${cause}`], remarks };
  }
}
