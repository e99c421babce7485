/** The plan as a table for people. */

import { hexWord } from "../../debug/registers.js";
import { hex } from "../../guest/addresses.js";
import { BASE_HIGH, RECORDS, STRIDE } from "../../guest/bufferDescriptor.js";
import { fieldIn } from "../../guest/descriptorField.js";
import { ImageType, parseImageDescriptor } from "../../guest/imageDescriptor.js";
import type { Shader } from "../../guest/shader.js";
import { bufferFormOf, descriptorOf } from "../../ir/bufferForms.js";
import { type Fn, isMemoryAccess } from "../../ir/fn.js";
import { liveValues } from "../../ir/liveness.js";
import type { Value } from "../../ir/operations.js";
import { InputError } from "../../isa/errors.js";
import { DIMENSIONS } from "../../isa/image.js";
import { describeAt } from "../../isa/print.js";
import { type Plan, type PlanInputs, type PlannedDescriptor, PlanRun } from "../../resources/plan.js";
import { trackResources } from "../../resources/track.js";
import type { ResourceRow } from "../protocol.js";

const MAX_DEPTH = 6;
const OPERATORS: Readonly<Partial<Record<string, string>>> = {
  add: "+",
  add64: "+",
  sub: "-",
  mul: "*",
  and: "&",
  or: "|",
  shl: "<<",
  shr: ">>",
};

/** The pcs of the accesses through each of the plan's buffers. `fn` is as `trackResources` gets it. */
export function findBufferUses(fn: Fn, shader: Shader): Set<number>[] {
  const places = trackResources(fn, shader)?.places;
  const live = liveValues(fn);
  const uses: Set<number>[] = [];
  for (let value = 0 as Value; value < fn.size; value++) {
    if (!live[value] || !isMemoryAccess(fn.op(value)) || !bufferFormOf(fn.access(value))) continue;
    const buffer = places?.get(descriptorOf(fn, value));
    if (buffer !== undefined) uses[buffer] = (uses[buffer] ?? new Set()).add(fn.pc(value));
  }
  return uses;
}

function expression(plan: Plan, step: number, depth: number): string {
  const [name, ...operands] = plan.steps[step];
  const [first, second, third] = operands;
  const inner = (operand: number): string => expression(plan, operand, depth + 1);
  if (name === "constant") return first >>> 0 < 10 ? String(first) : hex(first >>> 0);
  if (name === "userData") return `user[${first}]`;
  if (name === "index" || name === "codeAddress") return name;
  if (depth > MAX_DEPTH) return "…";
  if (name === "load") return `*(${inner(second)}${third === 0 ? "" : ` + ${hex(third)}`})`;
  if (name === "pack" && inner(second) === "0") return inner(first);
  if (name === "pack")
    return `${inner(second)}:${inner(first)}`.replace(/^user\[(\d+)\]:user\[(\d+)\]$/, "user[$2:$1]");
  // Every scalar load rounds its address down, so that says nothing.
  if (name === "and" && inner(second) === hex(-4 >>> 0)) return inner(first);
  const operator = OPERATORS[name];
  return operator ? `(${inner(first)} ${operator} ${inner(second)})` : `${name}(${operands.map(inner).join(", ")})`;
}

function describeImage(words: readonly number[]): string | undefined {
  try {
    const image = parseImageDescriptor(words);
    if (image === undefined) return "nothing";
    const size = image.size.slice(0, image.size[2] > 1 ? 3 : 2).join(" × ");
    return `${DIMENSIONS[image.type - ImageType.Line].name}, ${size}, ${image.format.name} at ${hex(image.address)}`;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

function describeBuffer(words: readonly number[]): string {
  const stride = fieldIn(words, STRIDE);
  const size = `${words[RECORDS.word]} ${stride === 0 ? "bytes" : `× ${stride} bytes`}`;
  return `${size} at ${hex(fieldIn(words, BASE_HIGH) * 2 ** 32 + words[0])}`;
}

export function resourceRows(
  plan: Plan,
  shader: Shader,
  inputs: PlanInputs | undefined,
  bufferUses: readonly Set<number>[],
): ResourceRow[] {
  const run = inputs && new PlanRun(plan, inputs);
  const usesAt = (pcs: Iterable<number>): ResourceRow["uses"] =>
    [...new Set(pcs)].sort((x, y) => x - y).map((pc) => ({ pc, text: describeAt(shader.code.words, pc, shader) }));
  const sitesOf = (kind: "images" | "samplers") => (place: number) =>
    plan.sites.filter((site) => site[kind].includes(place)).map(({ pc }) => pc);
  const rows = (
    kind: string,
    planned: readonly PlannedDescriptor[],
    pcsOf: (place: number) => Iterable<number>,
    describe?: (words: readonly number[]) => string | undefined,
  ): ResourceRow[] =>
    planned.map((descriptor, place) => {
      const [words] = run?.descriptors({ ...descriptor, count: 1 }) ?? [];
      const table = descriptor.count > 1 ? `, for an index below ${descriptor.count}` : "";
      const content = words
        ? (describe?.(words) ?? words.map(hexWord).join(" "))
        : run
          ? "not in the job's memory"
          : "";
      return {
        name: `${kind} ${place}`,
        origin: expression(plan, descriptor.words[0], 0) + table,
        content,
        uses: usesAt(pcsOf(place)),
      };
    });
  const unplanned = plan.sites.filter(({ images }) => images.length === 0).map(({ pc }) => pc);
  return [
    ...rows("buffer", plan.buffers, (place) => bufferUses[place] ?? [], describeBuffer),
    ...rows("image", plan.images, sitesOf("images"), describeImage),
    ...rows("sampler", plan.samplers, sitesOf("samplers")),
    ...(unplanned.length > 0
      ? [{ name: "other images", origin: "known only at run time", content: "", uses: usesAt(unplanned) }]
      : []),
  ];
}
