import { InputError } from "../isa/errors.js";
import { type Architecture, isGcn, processorNamed, type WaveSize } from "../isa/processor.js";

export function architectureNamed(name: string, wave: WaveSize): Architecture {
  const architecture = { processor: processorNamed(name), wave };
  if (wave !== 32 && wave !== 64) throw new InputError(`a wave has 32 or 64 lanes, not ${wave}`);
  if (wave === 32 && isGcn(architecture)) throw new InputError(`${name} has only waves of 64`);
  return architecture;
}
