import { architectureNamed } from "../../guest/architecture.js";
import { assembleStatements } from "../../isa/assemble.js";
import { InputError } from "../../isa/errors.js";
import { type Architecture, isGcn, processorNamed, type WaveSize } from "../../isa/processor.js";
import type { Assembly } from "../../isa/text/assembly.js";
import { statedKernels, statedTarget } from "../../isa/text/compilerOutput.js";
import { listedWords } from "../../isa/text/listings.js";
import type { Assumption, Contents, Overrides } from "../contents.js";
import { within } from "../messages.js";
import { decodeText } from "../text.js";
import { readAgcHeader } from "./agcHeader.js";
import { readBinary } from "./binaryInput.js";
import { dumpContents } from "./dumpShader.js";
import { type Facts, hintsOfName } from "./facts.js";
import { parseHexWords } from "./hexWords.js";
import { inferArchitecture, likelyProcessors } from "./inferArchitecture.js";

interface Assembled {
  readonly assembly: Assembly;
  readonly architecture: Architecture;
}

function wavesOf(arch: string, wave: WaveSize | undefined): WaveSize[] {
  return wave ? [wave] : isGcn({ processor: processorNamed(arch), wave: 64 }) ? [64] : [64, 32];
}

/** The first architecture for which the text assembles. If there is none, the error with the fewest faults is thrown. */
function assembleForAny(name: string, text: string, candidates: readonly Architecture[]): Assembled {
  let best: InputError | undefined;
  const faultsOf = ({ message }: InputError): number => message.split("\n").length;
  for (const architecture of candidates) {
    try {
      return { assembly: assembleStatements(text, architecture, name), architecture };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (!best || faultsOf(error) < faultsOf(best)) best = error;
    }
  }
  throw best;
}

/** Assembles for the processor and wave size that are known, or else for those that the text allows. */
export function assembleAny(name: string, text: string, known: Pick<Facts, "arch" | "wave">): Assembled {
  const hints = hintsOfName(name);
  const { arch = statedTarget(text), wave } = known;
  const words = listedWords(text);
  const listed = words && inferArchitecture(new Uint8Array(words.buffer), { arch, wave }, hints).architecture;
  const names = listed ? [listed.processor.name] : arch ? [arch] : likelyProcessors(hints.arch, wave);
  const candidates = names.flatMap((processor) =>
    wavesOf(processor, listed?.wave ?? wave).map((lanes) => architectureNamed(processor, lanes)),
  );
  return assembleForAny(name, text, candidates);
}

export function readText(name: string, bytes: Uint8Array, overrides: Overrides): Contents {
  const text = decodeText(bytes);
  const hex = listedWords(text) ? undefined : parseHexWords(text);
  if (hex) return readBinary(name, hex, overrides, "hex words");

  const { header } = overrides;
  const facts = header ? within("its header", () => readAgcHeader(header)).facts : {};
  const [settings] = statedKernels(text).values();
  const statedWave = settings && (settings.get("wavefront_size32") ? 32 : 64);
  const arch = overrides.arch ?? facts.arch ?? statedTarget(text);
  const wave = overrides.wave ?? facts.wave ?? statedWave;
  const { assembly, architecture } = assembleAny(name, text, { arch, wave });
  const assumed: Assumption[] = [];
  const reason = "the text assembles for it";
  if (!arch) assumed.push({ key: "arch", value: architecture.processor.name, reason });
  // Text without lane masks assembles for waves of 64 too, so those are left for the code to confirm.
  const isWave32 = architecture.wave === 32;
  if (!wave && isWave32) assumed.push({ key: "wave", value: "wave32", reason });
  const known = { ...facts, arch: architecture.processor.name, wave: isWave32 ? 32 : wave } as const;
  return dumpContents("assembly", name, assembly.bytes(), known, overrides, assumed);
}
