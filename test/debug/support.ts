import { parseJob, prepareJob } from "../../src/formats/job.js";
import type { SpvOp } from "../../src/spirv/constants.js";
import { runJobOn } from "../../src/vulkan/runJob.js";
import { testDevice } from "../support/vulkan.js";

/** Loads a job from its JSON and the texts or bytes of its files. */
export function loadJob({ job, files }) {
  const file = parseJob(JSON.stringify(job));
  const read = (path) => (typeof files[path] === "string" ? new TextEncoder().encode(files[path]) : files[path]);
  return { file, job: prepareJob(file, read) };
}

/** `s[0:1]` points to 256 zero words, `s2` is the workgroup's id and `v0` the thread's. */
export function computeJob(text, { workgroups = 1, threads = 32, ...rest } = {}) {
  const job = {
    version: 1,
    arch: "gfx1030",
    memory: [{ name: "output", address: 0x10000, size: 1024 }],
    compute: {
      shader: { file: "cs.s", wave: 32, userData: [0x10000, 0] },
      workgroups: [workgroups, 1, 1],
      workgroupSize: [threads, 1, 1],
    },
    ...rest,
  };
  return { job, files: { "cs.s": `${text}\ns_endpgm` } };
}

/** Stores a register at the thread's own word, for workgroups of 32. */
export const store = (register) => `
  v_lshl_add_u32 v20, s2, 5, v0
  v_lshlrev_b32 v20, 2, v20
  global_store_dword v20, ${register}, s[0:1]`;

/** The test device, behind a compiler that emits `to` wherever `from` belongs, in the modules that `when` picks. */
export function miscompiling(from?: SpvOp, to?: SpvOp, when = (_module) => true) {
  const device = testDevice();
  const lanes = [];
  const plant = (module) => {
    const spirv = module.spirv.slice();
    for (let at = 5; at < spirv.length && when(module); at += spirv[at] >>> 16) {
      if ((spirv[at] & 0xffff) === from) spirv[at] += to - from;
    }
    lanes.push(module.info.lanes);
    return { ...module, spirv };
  };
  const faulty = Object.assign(Object.create(device), {
    run: (module, ...rest) => device.run(plant(module), ...rest),
    draw: ({ vertex, pixel }, ...rest) => device.draw({ vertex: plant(vertex), pixel: plant(pixel) }, ...rest),
  });
  return { target: device.target, run: (job, options) => runJobOn(faulty, job, options), lanes };
}
