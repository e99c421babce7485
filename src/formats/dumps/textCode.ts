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
  const { arch = statedTarget(text), wave = settings && (settings.get("wavefront_size32") ? 32 : 64) } = given;
  const [assembly, architecture] = assembleForAny(name, text, candidatesFor(name, text, { arch, wave }));
  const assumed: Assumption[] = [];
  const reason = "the text assembles for it";
  if (!arch) assumed.push({ key: "arch", value: architecture.processor.name, reason });
  // Text without lane masks assembles for waves of 64 too, so those are left for the code to confirm.
  const isWave32 = architecture.wave === 32;
  if (!wave && isWave32) assumed.push({ key: "wave", value: "wave32", reason });
  const found = { arch: architecture.processor.name, wave: isWave32 ? 32 : wave } as const;
  return { ...found, code: assembly.bytes(), assumed, assembled: { text, assembly, architecture } };
}
