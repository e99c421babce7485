import { createHash } from "node:crypto";
import { type CompileOptions, type CompileResult, compile } from "../compile.js";
import type { Shader } from "../guest/shader.js";
import { evaluatePlan, keyOfVariant } from "../resources/variant.js";
import { DiskStore, defaultCacheFolder } from "./diskStore.js";
import type { Input } from "./files.js";
import type { CompileOptions as CommandOptions } from "./tasks.js";
import { UpToDate } from "./upToDate.js";

/** The kernels of a code object share its words, which may be many. */
const hashesOfCode = new WeakMap<ArrayBufferLike, string>();

function hashOf(data: string | Int32Array): string {
  return createHash("sha256").update(data).digest("hex");
}

function storable(_key: string, value: unknown): unknown {
  if (value instanceof Map) return [...value];
  if (!(value instanceof Int32Array)) return value;
  if (value.byteLength !== value.buffer.byteLength) return hashOf(value);
  if (!hashesOfCode.has(value.buffer)) hashesOfCode.set(value.buffer, hashOf(value));
  return hashesOfCode.get(value.buffer);
}

/** Covers the whole shader and every option. Of a launch, a compile reads only the variant, which has a key of its own. */
export function keyOf(shader: Shader, { inputs, ...options }: CompileOptions): string {
  return hashOf(JSON.stringify([shader, options, inputs !== undefined], storable));
}

/** The lengths of the module and of its geometry module in words, their words, and the rest as JSON. */
function pack({ spirv, geometry = new Uint32Array(), ...rest }: CompileResult): Uint8Array {
  const parts = [Uint32Array.of(spirv.length, geometry.length), spirv, geometry];
  const words = parts.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength));
  return Buffer.concat([...words, Buffer.from(JSON.stringify(rest))]);
}

function unpack(entry: Buffer): CompileResult {
  const [length, geometryLength] = [entry.readUInt32LE(0), entry.readUInt32LE(4)];
  const end = 8 + 4 * (length + geometryLength);
  const words = new Uint32Array(new Uint8Array(entry.subarray(8, end)).buffer);
  const geometry = geometryLength > 0 && { geometry: words.subarray(length) };
  return { ...JSON.parse(entry.toString("utf8", end)), spirv: words.subarray(0, length), ...geometry };
}

/** A shader's first module lies under the shader's key. Its plan leads to the keys of the other variants. */
export class CompileCache {
  /** Whether the last module came from the cache. */
  wasHit = false;
  private readonly store: DiskStore;

  constructor(folder: string = defaultCacheFolder()) {
    this.store = new DiskStore(folder);
  }

  readonly compile = (shader: Shader, options: CompileOptions = {}): CompileResult => {
    let key = keyOf(shader, options);
    let found = this.read(key);
    const resources = found?.info.resources;
    const variant = resources && options.inputs && keyOfVariant(evaluatePlan(resources.plan, options.inputs).variant);
    if (variant && variant !== resources.variant) {
      key = hashOf(key + variant);
      found = this.read(key);
    }
    this.wasHit = found !== undefined;
    if (found) return found;
    const result = compile(shader, options);
    this.store.write(key, pack(result));
    return result;
  };

  receiptFor(input: Input, bytes: Uint8Array, options: CommandOptions): UpToDate {
    return new UpToDate(this.store, input, bytes, options);
  }

  private read(key: string): CompileResult | undefined {
    const entry = this.store.read(key);
    return entry && unpack(entry);
  }
}
