/** Answers requests. A reply depends on its request alone; what the server remembers only saves time. */

import { createHash } from "node:crypto";
import { planOf } from "../../compile.js";
import type { LoadedShader } from "../../formats/contents.js";
import { readInput } from "../../formats/input.js";
import { withCallees } from "../../formats/surroundings.js";
import { hex } from "../../guest/addresses.js";
import type { Shader } from "../../guest/shader.js";
import { InputError } from "../../isa/errors.js";
import { compileLoaded } from "../../library/compileInput.js";
import { memoryInputs } from "../../resources/inputs.js";
import type { Plan, PlanInputs } from "../../resources/plan.js";
import { evaluatePlan, keyOfVariant } from "../../resources/variant.js";
import { type CompileCache, keyOf } from "../compileCache.js";
import { type Frame, Operation, Status } from "./frames.js";
import { parseRequest, type Request } from "./request.js";

const PAGE_BYTES = 4096;
const MAX_REMEMBERED_BYTES = 64 << 20;
/** What a remembered shader takes besides its file, roughly. */
const ENTRY_BYTES = 8192;

export interface Reply {
  readonly status: Status;
  readonly json: object;
  readonly data?: readonly Uint8Array[];
}

interface Known {
  readonly loaded: LoadedShader;
  /** The plan of the shader as it was last linked. */
  last?: { readonly key: string; readonly plan: Plan | null };
}

function planFor(known: Known, shader: Shader): Plan | null {
  const key = shader === known.loaded.shader ? "" : keyOf(shader, {});
  if (known.last?.key !== key) known.last = { key, plan: planOf(shader) };
  return known.last.plan;
}

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Adds to `missing` each page that the plan reads, and of which the client has said nothing. */
function inputsOf(
  { launch, regions }: Request,
  { shader }: LoadedShader,
  missing: Set<number>,
): PlanInputs | undefined {
  if (!launch) return undefined;
  const code = { name: "", address: launch.codeAddress, bytes: bytesOf(shader.code.words) };
  const inputs = memoryInputs(launch, regions);
  const inCode = memoryInputs(launch, [code]);
  const pageOf = (address: number): number => address - (address % PAGE_BYTES);
  const settled = new Set(launch.unmapped.map(pageOf));
  const read = (address: number): number | undefined => {
    const word = inputs.read(address) ?? inCode.read(address);
    if (word === undefined && !settled.has(pageOf(address))) missing.add(pageOf(address));
    return word;
  };
  return { ...inputs, read, misses: launch.misses };
}

export class Server {
  private readonly known = new Map<string, Known>();
  private rememberedBytes = 0;

  constructor(private readonly cache: CompileCache | undefined) {}

  answer(frame: Frame): Reply {
    if (frame.code !== Operation.Compile && frame.code !== Operation.Plan) {
      throw new InputError(
        `there is no operation ${frame.code}; compile is ${Operation.Compile}, and plan is ${Operation.Plan}`,
      );
    }
    const request = parseRequest(frame);
    const known = this.load(request);
    const missing = new Set<number>();
    try {
      const reply = this.answerWith(frame.code, request, known, missing);
      if (reply) return reply;
    } catch (error) {
      if (missing.size === 0) throw error;
    }
    const pages = BigUint64Array.from(missing, BigInt);
    return { status: Status.NeedsMemory, json: { pages: [...missing].map(hex) }, data: [bytesOf(pages)] };
  }

  /** Gives up, or fails, if it needs pages that it hasn't got. */
  private answerWith(operation: Operation, request: Request, known: Known, missing: Set<number>): Reply | undefined {
    const inputs = inputsOf(request, known.loaded, missing);
    const own = known.loaded.shader;
    const loaded = { ...known.loaded, shader: inputs ? withCallees(own, inputs) : own };
    if (missing.size > 0) return undefined;
    const plan = inputs || operation === Operation.Plan ? planFor(known, loaded.shader) : null;
    const resources = inputs && plan && evaluatePlan(plan, inputs);
    if (missing.size > 0) return undefined;
    const { images = [], samplers = [], buffers = [] } = resources ?? {};
    const found = inputs && { variant: resources ? keyOfVariant(resources.variant) : null, images, samplers, buffers };
    if (operation === Operation.Plan) {
      return { status: Status.Done, json: { plan, ...found, assumed: loaded.assumed } };
    }
    const { float, lanes, target } = request;
    const compiled = compileLoaded(loaded, { float, lanes, target, inputs }, this.cache?.compile);
    const { spirv, geometry = new Uint32Array(), info, instructions, assumed } = compiled;
    const sizes = { spirvBytes: spirv.byteLength, geometryBytes: geometry.byteLength };
    const json = { ...sizes, instructions, info, ...found, assumed };
    return { status: Status.Done, json, data: [bytesOf(spirv), bytesOf(geometry)] };
  }

  private load({ name, file, overrides }: Request): Known {
    const { header = new Uint8Array(), ...stated } = overrides;
    const key = createHash("sha256")
      .update(JSON.stringify([name, stated, header.length]))
      .update(header)
      .update(file)
      .digest("hex");
    const remembered = this.known.get(key);
    if (remembered) return remembered;
    const { shaders, job } = readInput(name, file, overrides);
    if (job) throw new InputError("a request holds code, not a job");
    if (shaders.length > 1) throw new InputError(`it has ${shaders.length} kernels; choose one with "kernel"`);
    const known = { loaded: shaders[0].load() };
    const bytes = ENTRY_BYTES + file.length + known.loaded.shader.code.words.byteLength;
    if (this.rememberedBytes + bytes > MAX_REMEMBERED_BYTES) {
      this.known.clear();
      this.rememberedBytes = 0;
    }
    this.rememberedBytes += bytes;
    this.known.set(key, known);
    return known;
  }
}
