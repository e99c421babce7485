/** The reference interpreter for compute shaders. Workgroups run one after another. */
import { threadCount } from "../guest/computeRegisters.js";
import type { Region } from "../guest/memory.js";
import type { ComputeShader, Dispatch, EntrySgpr, Size3 } from "../guest/shader.js";
import { type InterpretOptions, Scheduler } from "./scheduler.js";
import { GuestStorage } from "./storage.js";
import type { Wave } from "./wave.js";

export function wavesPerWorkgroup(shader: ComputeShader): number {
  return Math.ceil(threadCount(shader.workgroupSize) / shader.wave);
}

function startWave(wave: Wave, shader: ComputeShader, dispatch: Dispatch, workgroup: Size3): void {
  const entryValue = (source: EntrySgpr): number => {
    switch (source.kind) {
      case "userData":
        return dispatch.userData[source.index] ?? 0;
      case "constant":
        return source.bits;
      case "workgroupId":
        return workgroup[source.axis];
      case "workgroupInfo":
        return wavesPerWorkgroup(shader) | (wave.index << 6) | (wave.index === 0 ? 1 << 31 : 0);
    }
  };
  wave.origin = { stage: "compute", workgroup };
  wave.start(shader.sgprs.map(entryValue));
  startThreads(wave, shader);
}

/** Gives the lanes that hold a thread their ids and their bits of EXEC. */
function startThreads(wave: Wave, shader: ComputeShader): void {
  const first = wave.index * shader.wave;
  const lanes = Math.min(shader.wave, threadCount(shader.workgroupSize) - first);
  for (let lane = 0; lane < lanes; lane++) wave.enable(lane);
  let stride = 1;
  for (let axis = 0; axis < shader.threadIdAxes; axis++) {
    const size = shader.workgroupSize[axis];
    if (size > 1) wave.preload(axis, lanes, (lane) => Math.floor((first + lane) / stride) % size);
    stride *= size;
  }
}

/** Runs a dispatch, and changes the regions in place. Throws a `CodeError` for the first instruction that fails. */
export function interpret(
  shader: ComputeShader,
  dispatch: Dispatch,
  regions: readonly Region[],
  options: InterpretOptions = {},
): void {
  const memory = new GuestStorage(regions);
  const scheduler = new Scheduler(shader, dispatch.codeAddress, memory, wavesPerWorkgroup(shader), options);
  const [width, height, depth] = dispatch.workgroups;
  for (let z = 0; z < depth; z++) {
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        for (const wave of scheduler.waves) startWave(wave, shader, dispatch, [x, y, z]);
        scheduler.run(({ index }) => `wave ${index} of workgroup ${x}, ${y}, ${z}`);
      }
    }
  }
}
