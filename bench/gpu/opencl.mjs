// Builds and runs a kernel's source with a device's own OpenCL compiler.
import koffi from "koffi";

const LIBRARIES = { win32: "OpenCL.dll", darwin: "/System/Library/Frameworks/OpenCL.framework/OpenCL" };

const DEVICE_TYPE_ALL = 0xffffffff;
const DEVICE_NOT_FOUND = -1;
const DEVICE_NAME = 0x102b;
const PROGRAM_BUILD_LOG = 0x1183;
const PROFILING_COMMAND_START = 0x1282;
const PROFILING_COMMAND_END = 0x1283;
const QUEUE_PROFILING_ENABLE = 2;
const MEM_READ_WRITE = 1;
const MEM_COPY_HOST_PTR = 32;
const MAX_LISTED = 16;

/** These return a status. `h` is a handle, `p` a pointer, `z` a size, `u` a 32-bit number and `f` a set of flags. */
const COMMANDS = {
  GetPlatformIDs: "upp",
  GetDeviceIDs: "hfupp",
  GetDeviceInfo: "huzpp",
  BuildProgram: "hupspp",
  GetProgramBuildInfo: "hhuzpp",
  SetKernelArg: "huzp",
  EnqueueNDRangeKernel: "hhupppupp",
  EnqueueReadBuffer: "hhuzzpupp",
  Finish: "h",
  GetEventProfilingInfo: "huzpp",
  ReleaseEvent: "h",
  ReleaseMemObject: "h",
  ReleaseKernel: "h",
  ReleaseProgram: "h",
};
/** These return a handle, and their status through one more parameter. */
const CREATORS = {
  CreateContext: "puppp",
  CreateCommandQueue: "hhf",
  CreateProgramWithSource: "huSp",
  CreateKernel: "hs",
  CreateBuffer: "hfzp",
};
const TYPES = { h: "uintptr_t", p: "void*", z: "size_t", u: "uint32_t", f: "uint64_t", s: "str", S: "str*" };

function loadApi() {
  const library = koffi.load(LIBRARIES[process.platform] ?? "libOpenCL.so.1");
  const bind = (name, result, letters) =>
    library.func(
      `cl${name}`,
      result,
      [...letters].map((letter) => TYPES[letter]),
    );
  const check = (name, status) => {
    if (status !== 0 && status !== DEVICE_NOT_FOUND) throw new Error(`cl${name} failed with status ${status}`);
  };
  const cl = {};
  for (const [name, letters] of Object.entries(COMMANDS)) {
    const command = bind(name, "int32_t", letters);
    cl[name] = (...values) => check(name, command(...values));
  }
  for (const [name, letters] of Object.entries(CREATORS)) {
    const create = bind(name, "uintptr_t", `${letters}p`);
    cl[name] = (...values) => {
      const status = new Int32Array(1);
      const handle = create(...values, status);
      check(name, status[0]);
      return handle;
    };
  }
  return cl;
}

const sizes = (...values) => BigUint64Array.from(values, BigInt);

function listed(list) {
  const [items, count] = [new BigUint64Array(MAX_LISTED), new Uint32Array(1)];
  list(MAX_LISTED, items, count);
  return [...items.subarray(0, count[0])];
}

function text(read) {
  const bytes = Buffer.alloc(1 << 16);
  read(bytes.length, bytes, null);
  return bytes.toString("utf8", 0, bytes.indexOf(0));
}

export class OpenCl {
  /** Takes the device that has `wanted` in its name, or else the first. */
  constructor(wanted) {
    const cl = loadApi();
    const nameOf = (device) => text((...into) => cl.GetDeviceInfo(device, DEVICE_NAME, ...into));
    const devices = listed(cl.GetPlatformIDs).flatMap((platform) =>
      listed((...into) => cl.GetDeviceIDs(platform, DEVICE_TYPE_ALL, ...into)),
    );
    if (devices.length === 0) throw new Error("OpenCL lists no device");
    this.cl = cl;
    this.device = devices.find((device) => nameOf(device).toLowerCase().includes(wanted.toLowerCase())) ?? devices[0];
    this.name = nameOf(this.device);
    this.context = cl.CreateContext(null, 1, sizes(this.device), null, null);
    this.queue = cl.CreateCommandQueue(this.context, this.device, QUEUE_PROFILING_ENABLE);
  }

  /** Gives the buffers after one run, and then times `runs` more. */
  measure(name, source, { workgroups, workgroupSize, args }, runs) {
    const { cl, queue } = this;
    const start = performance.now();
    const program = this.build(source);
    const kernel = cl.CreateKernel(program, name);
    const buildMillis = performance.now() - start;
    const buffers = args.map((argument, index) => this.pass(kernel, index, argument));
    const threads = sizes(...workgroups.map((groups, axis) => groups * workgroupSize[axis]));
    const enqueue = () => {
      const event = new BigUint64Array(1);
      cl.EnqueueNDRangeKernel(queue, kernel, 3, null, threads, sizes(...workgroupSize), 0, null, event);
      return event[0];
    };

    const first = enqueue();
    const results = args.map(({ data, isOutput }, index) => isOutput && this.read(buffers[index], data.byteLength));
    const events = Array.from({ length: runs }, enqueue);
    cl.Finish(queue);
    const runMillis = events.map((event) => this.millisOf(event));

    for (const event of [first, ...events]) cl.ReleaseEvent(event);
    for (const buffer of buffers) if (buffer) cl.ReleaseMemObject(buffer);
    cl.ReleaseKernel(kernel);
    cl.ReleaseProgram(program);
    return { results, buildMillis, runMillis };
  }

  build(source) {
    const { cl, device } = this;
    const program = cl.CreateProgramWithSource(this.context, 1, [source], null);
    try {
      cl.BuildProgram(program, 1, sizes(device), "-cl-std=CL1.2", null, null);
    } catch (cause) {
      throw new Error(
        text((...into) => cl.GetProgramBuildInfo(program, device, PROGRAM_BUILD_LOG, ...into)),
        { cause },
      );
    }
    return program;
  }

  /** Gives the buffer, if the argument needs one. */
  pass(kernel, index, { data, local, u32, f32 }) {
    const { cl } = this;
    const buffer = data && cl.CreateBuffer(this.context, MEM_READ_WRITE | MEM_COPY_HOST_PTR, data.byteLength, data);
    const value = buffer ? sizes(buffer) : (u32 && Uint32Array.from(u32)) || (f32 && Float32Array.from(f32));
    cl.SetKernelArg(kernel, index, local ?? value.byteLength, value ?? null);
    return buffer;
  }

  read(buffer, size) {
    const bytes = new Uint8Array(size);
    this.cl.EnqueueReadBuffer(this.queue, buffer, 1, 0, size, bytes, 0, null, null);
    return bytes;
  }

  millisOf(event) {
    const [start, end] = [PROFILING_COMMAND_START, PROFILING_COMMAND_END].map((moment) => {
      const nanos = new BigUint64Array(1);
      this.cl.GetEventProfilingInfo(event, moment, 8, nanos, null);
      return nanos[0];
    });
    return Number(end - start) / 1e6;
  }
}
