/** Calls into the system's Vulkan loader. */

import koffi, { type LibraryHandle, type TypeObject } from "koffi";
import { VulkanError } from "./error.js";
import { COMMANDS, ERROR_NAMES, STRUCTS } from "./registry.js";

export type Handle = bigint;

type StructName = keyof typeof STRUCTS;
type MemberName<Name extends StructName> = keyof (typeof STRUCTS)[Name]["members"];
/** Members that are left out are zero. */
export type Fields<Name extends StructName> = { [Member in MemberName<Name>]?: unknown };

type Parameters<Signature> = Signature extends readonly [string, ...infer Types]
  ? { [Index in keyof Types]: unknown }
  : never;

/** A command that fails throws `VulkanError`. */
export type Commands = {
  readonly [Name in keyof typeof COMMANDS]: (...parameters: Parameters<(typeof COMMANDS)[Name]>) => number | bigint;
};

const LOADERS: Readonly<Record<string, readonly string[]>> = {
  win32: ["vulkan-1.dll"],
  darwin: [
    "libvulkan.1.dylib",
    "/opt/homebrew/lib/libvulkan.1.dylib",
    "/usr/local/lib/libvulkan.1.dylib",
    "libMoltenVK.dylib",
  ],
};

/** Nameless, because koffi's names are global and the program around us may declare Vulkan's types too. */
const structTypes = new Map<string, TypeObject>();

function typeOf(spelling: string): TypeObject {
  const [, element, length] = /^(.+)\[(\d+)\]$/.exec(spelling) ?? [];
  if (element) return koffi.array(typeOf(element), Number(length));
  if (!(spelling in STRUCTS)) return koffi.type(spelling);
  let type = structTypes.get(spelling);
  if (!type) {
    const members = Object.entries(STRUCTS[spelling as StructName].members);
    type = koffi.struct(Object.fromEntries(members.map(([member, memberType]) => [member, typeOf(memberType)])));
    structTypes.set(spelling, type);
  }
  return type;
}

/** A struct to put inside another. */
export function struct<Name extends StructName>(name: Name, fields: Fields<Name>): Fields<Name> {
  const layout = STRUCTS[name];
  return "sType" in layout ? { sType: layout.sType, ...fields } : fields;
}

/** A pointer to one struct or several, for a command to read. */
export function pointerTo<Name extends StructName>(name: Name, ...items: Fields<Name>[]): unknown {
  const structs = items.map((fields) => struct(name, fields));
  return koffi.as(structs, koffi.pointer(typeOf(name)));
}

export function sizeOf(name: StructName): number {
  return typeOf(name).size;
}

export function decode<Name extends StructName>(name: Name, from: unknown, index: number = 0): Required<Fields<Name>> {
  return koffi.decode(from, index * sizeOf(name), typeOf(name));
}

/** Lets `fill` write a struct, and gives its members. `outer` is the struct whose `pNext` the command wants it in. */
export function query<Name extends StructName>(
  name: Name,
  fill: (pointer: unknown) => void,
  outer?: StructName,
): Required<Fields<Name>> {
  const memory = Buffer.alloc(sizeOf(name));
  const layout = STRUCTS[name];
  if ("sType" in layout) memory.writeInt32LE(layout.sType);
  fill(outer ? pointerTo(outer, { pNext: memory }) : memory);
  return decode(name, memory);
}

/** Lets `create` write a handle or a pointer, and gives it. */
export function created(create: (result: BigUint64Array) => void): Handle {
  const result = new BigUint64Array(1);
  create(result);
  return result[0];
}

/** Vulkan's pattern of asking for a count, then for that many items of `size` bytes. */
export function enumerate(size: number, list: (count: Uint32Array, items: Buffer | null) => void): Buffer[] {
  const count = new Uint32Array(1);
  list(count, null);
  const items = Buffer.alloc(count[0] * size);
  if (count[0] > 0) list(count, items);
  return Array.from({ length: count[0] }, (_, index) => items.subarray(index * size, (index + 1) * size));
}

export function handles(...list: Handle[]): BigUint64Array {
  return BigUint64Array.from(list);
}

function loadLibrary(): LibraryHandle {
  const names = LOADERS[process.platform] ?? ["libvulkan.so.1", "libvulkan.so"];
  let reason = "";
  for (const name of names) {
    try {
      return koffi.load(name);
    } catch (error) {
      reason ||= (error as Error).message;
    }
  }
  throw new VulkanError(`the Vulkan loader (${names[0]}) isn't installed: ${reason}`);
}

let library: LibraryHandle | undefined;

/** The commands of an instance, or with 0 those that need none. Each is looked up when it is first called. */
export function loadCommands(instance: Handle): Commands {
  library ??= loadLibrary();
  const [lookUpResult, ...lookUpParameters] = COMMANDS.vkGetInstanceProcAddr;
  const lookUp = library.func("vkGetInstanceProcAddr", lookUpResult, lookUpParameters);
  const commands = Object.entries(COMMANDS).map(([name, [result, ...parameters]]) => {
    let call: ((...values: unknown[]) => number | bigint) | undefined;
    const checked = (...values: unknown[]): number | bigint => {
      if (!call) {
        const address = lookUp(instance, name);
        if (!address) throw new VulkanError(`the Vulkan driver has no ${name}`);
        call = koffi.decode(address, koffi.proto(result, [...parameters])) as NonNullable<typeof call>;
      }
      const outcome = call(...values);
      if (result === "int32_t" && outcome < 0) {
        throw new VulkanError(`${name} failed with ${ERROR_NAMES[Number(outcome)] ?? `error ${outcome}`}`);
      }
      return outcome;
    };
    return [name, checked];
  });
  return Object.fromEntries(commands) as Commands;
}
