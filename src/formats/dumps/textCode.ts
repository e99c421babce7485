/** The code that a text stands for: hex words, assembly or a listing. */

import { architectureNamed } from "../../guest/architecture.js";
import { assembleStatements } from "../../isa/assemble.js";
import { InputError } from "../../isa/errors.js";
import { type Architecture, isGcn, processorNamed, type WaveSize } from "../../isa/processor.js";
import type { Assembly } from "../../isa/text/assembly.js";
import { statedKernels, statedTarget } from "../../isa/text/compilerOutput.js";
import { listedWords } from "../../isa/text/listings.js";
import type { Assumption } from "../contents.js";
import { decodeText } from "../text.js";
import { type Facts, hintsOfName } from "./facts.js";
import { parseHexWords } from "./hexWords.js";
import { inferArchitecture, likelyProcessors } from "./inferArchitecture.js";

type Known = Pick<Facts, "arch" | "wave">;

export interface TextCode extends Known {
  readonly code: Uint8Array;
  readonly assumed: readonly Assumption[];
  /** Absent for hex words, which say no more than bytes do. */
  readonly assembled?: { readonly text: string; readonly assembly: Assembly; readonly architecture: Architecture };
}

const ASSEMBLES = "the text assembles for it";

function wavesOf(arch: string, wave: WaveSize | undefined): WaveSize[] {
  return wave ? [wave] : isGcn({ processor: processorNamed(arch), wave: 64 }) ? [64] : [64, 32];
}

function candidatesFor(name: string, text: string, known: Known): Architecture[] {
  const hints = hintsOfName(name);
  const words = listedWords(text);
  const listed = words && inferArchitecture(new Uint8Array(words.buffer), known, hints).architecture;
  const arch = listed?.processor.name ?? known.arch;
  return (arch === undefined ? likelyProcessors(hints.arch, known.wave) : [arch]).flatMap((processor) =>
    wavesOf(processor, listed?.wave ?? known.wave).map((wave) => architectureNamed(processor, wave)),
  );
}

/** For the first architecture that suits the text. If none does, the error with the fewest faults is thrown. */
function assembleForAny(name: string, text: string, candidates: readonly Architecture[]): [Assembly, Architecture] {
  let best: InputError | undefined;
  const faultsOf = ({ message }: InputError): number => message.split("\n").length;
  for (const architecture of candidates) {
    try {
      return [assembleStatements(text, architecture, name), architecture];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (!best || faultsOf(error) < faultsOf(best)) best = error;
    }
  }
  throw best;
}

export function codeOfText(name: string, bytes: Uint8Array, given: Known): TextCode {
  const text = decodeText(bytes);
  const hex = parseHexWords(text);
  if (hex) return { code: hex, assumed: [] };

  const [settings] = statedKernels(text).values();
  const stated = settings?.get("wavefront_size32");
  const { arch = statedTarget(text), wave = stated === undefined ? undefined : stated ? 32 : 64 } = given;
  const candidates = candidatesFor(name, text, { arch, wave });
  // LLVM gives a kernel waves of 32 unless it is told otherwise.
  if (settings) candidates.sort((x, y) => x.wave - y.wave);
  const [assembly, architecture] = assembleForAny(name, text, candidates);
  const assumed: Assumption[] = [];
  if (!arch) assumed.push({ key: "arch", value: architecture.processor.name, reason: ASSEMBLES });
  // Text without lane masks assembles for waves of 64 too, so those are left for the code to confirm.
  const isSettled = architecture.wave === 32 || (settings !== undefined && !isGcn(architecture));
  if (!wave && isSettled) assumed.push({ key: "wave", value: `wave${architecture.wave}`, reason: ASSEMBLES });
  const found = { arch: architecture.processor.name, wave: isSettled ? architecture.wave : wave };
  return { ...found, code: assembly.bytes(), assumed, assembled: { text, assembly, architecture } };
}

/** Infers a wave size that the text left open from its code, as far as the text assembles for that. */
export function withWaveSettled(name: string, found: TextCode): TextCode {
  const { code, arch, wave, assembled } = found;
  if (wave !== undefined || !assembled || isGcn(assembled.architecture) || code.length < 4) return found;
  const inferred = inferArchitecture(code.subarray(0, code.length & ~3), { arch }, {});
  const { text } = assembled;
  const [assembly, architecture] = assembleForAny(name, text, [inferred.architecture, assembled.architecture]);
  const shown: readonly Assumption[] =
    architecture === inferred.architecture ? inferred.assumed : [{ key: "wave", value: "wave64", reason: ASSEMBLES }];
  const assumed = [...found.assumed, ...shown];
  return { ...found, wave: architecture.wave, assumed, assembled: { text, assembly, architecture } };
}
