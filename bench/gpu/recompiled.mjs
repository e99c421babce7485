// Recompiles a kernel's code object and runs it on Vulkan.
import { readFileSync } from "node:fs";
import { compile, parseJob, prepareJob } from "../../dist/lib/internals.js";

/** The workload as a job, in which each buffer is named after its place among the arguments. */
export function jobOf(name, codeObject, { workgroups, workgroupSize, args }) {
  const file = {
    version: 1,
    arch: "gfx1030",
    memory: args.flatMap(({ data }, index) => (data ? [{ name: `${index}`, file: `${index}` }] : [])),
    kernel: {
      file: codeObject,
      name,
      workgroups,
      workgroupSize,
      args: args.map((argument, index) => (argument.data ? { buffer: `${index}` } : argument)),
    },
  };
  const read = (path) => (path === codeObject ? readFileSync(path) : new Uint8Array(args[path].data.buffer));
  return prepareJob(parseJob(JSON.stringify(file)), read);
}

/** Gives the buffers after one run, and then times `runs` more. */
export function measureRecompiled(device, { shader, dispatch, regions, memory }, runs) {
  const module = compile(shader, { target: device.target });
  const timing = device.measure(module, dispatch, regions, runs);
  const results = Object.fromEntries(memory.map(({ name, bytes }) => [name, bytes]));
  return { results, lanes: module.info.lanes, ...timing };
}
