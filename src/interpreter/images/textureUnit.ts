/** Answers an `ImageRequest` for a whole wave. Descriptors are only looked at if some lane is enabled. */
import { hex, highWord, lowWord } from "../../guest/addresses.js";
import { type ImageDescriptor, ImageType, isMultisampled, parseImageDescriptor } from "../../guest/imageDescriptor.js";
import { parseSamplerDescriptor } from "../../guest/samplerDescriptor.js";
import { bytesOf } from "../../ir/access.js";
import type { Value } from "../../ir/operations.js";
import { InputError } from "../../isa/errors.js";
import type { AtomicRequest, ImageRequest, SampleRequest } from "../../semantics/images/request.js";
import type { Machine } from "../../semantics/machine.js";
import { PART } from "../laneLoops.js";
import { Fault, type GuestStorage, type Storage } from "../storage.js";
import type { WaveBuilder } from "../waveBuilder.js";
import { sampleLane } from "./sampleLane.js";
import { Sampler } from "./sampler.js";
import { Surface } from "./surface.js";
import { type Texel, ZERO_TEXEL } from "./texel.js";
import { addressInLane, loadLane, storeLane } from "./texelLane.js";

const STEPS_PER_LANE = 200;
const STEPS_PER_TEXEL = 50;

type Wave = Pick<Machine, "atomic"> & { readonly b: WaveBuilder };

/** A malformed descriptor is a fault of the instruction that uses it. */
function parse<Descriptor>(
  b: WaveBuilder,
  words: readonly Value[],
  parser: (words: number[]) => Descriptor,
): Descriptor {
  try {
    return parser(words.map((word) => b.wordOf(word, 0)));
  } catch (error) {
    throw error instanceof InputError ? new Fault(error.message) : error;
  }
}

/** Refuses what the hardware leaves undefined. */
function checkUse({ format, type }: ImageDescriptor, request: ImageRequest): void {
  const onlyDecodes = "sampler" in request || (request.kind === "load" && request.gives === "components");
  if (!onlyDecodes && format.compression) {
    throw new Fault(`the T#'s FORMAT is ${format.name}, which can only be sampled or loaded as components`);
  }
  if (request.kind === "atomic" && format.bytes !== bytesOf(request.what)) {
    throw new Fault(`the T#'s FORMAT is ${format.name}, and this atomic needs ${bytesOf(request.what)} bytes a texel`);
  }
  if ("sampler" in request && isMultisampled(type)) {
    throw new Fault(`the T#'s TYPE is ${type}, a multisampled image, which can't be filtered`);
  }
}

function samplerOf(b: WaveBuilder, request: SampleRequest, surface: Surface, memory: GuestStorage): Sampler {
  const { type, size } = surface.image;
  if (type === ImageType.Cube && (size[0] !== size[1] || surface.visibleLayers < 6)) {
    throw new Fault("the T#'s TYPE is a cube, but its WIDTH, HEIGHT, BASE_ARRAY and DEPTH don't give six square faces");
  }
  const state = parse(b, request.sampler, parseSamplerDescriptor);
  return new Sampler(surface, request.unnormalised ? { ...state, unnormalised: true } : state, memory.borderColors);
}

function enabledLanes(b: WaveBuilder, enabled: Value): number[] {
  const lanes: number[] = [];
  for (let lane = 0; lane < b.lanes; lane++) if (b.wordOf(enabled, lane)) lanes.push(lane);
  return lanes;
}

/** A value of `parts` words, which are zeros in the lanes that aren't listed. */
function fromLanes(b: WaveBuilder, parts: number, lanes: readonly number[], wordsOf: (lane: number) => Texel): Value {
  const value = b.allocate(true, parts);
  for (let part = 0; part < parts; part++) b.words.fill(0, value + part * PART, value + part * PART + b.lanes);
  for (const lane of lanes) {
    const words = wordsOf(lane);
    for (let part = 0; part < parts; part++) b.words[value + part * PART + lane] = words[part];
  }
  return value;
}

function atomic(wave: Wave, request: AtomicRequest, surface: Surface, lanes: readonly number[]): Value {
  const { b } = wave;
  const addresses = new Map(lanes.map((lane) => [lane, addressInLane(b, request, surface, lane)]));
  const inside = fromLanes(b, 1, lanes, (lane) => [addresses.get(lane) === undefined ? 0 : 1]);
  const address = fromLanes(b, 2, lanes, (lane) => [lowWord, highWord].map((half) => half(addresses.get(lane) ?? 0)));
  return wave.atomic(request.what, inside, address, request.data, request.extra);
}

function laneAction(
  b: WaveBuilder,
  request: Exclude<ImageRequest, AtomicRequest>,
  surface: Surface,
  memory: GuestStorage,
): (lane: number) => Texel {
  if (request.kind === "load") return (lane) => loadLane(b, request, surface, lane);
  if (request.kind === "store") {
    return (lane) => {
      storeLane(b, request, surface, lane);
      return ZERO_TEXEL;
    };
  }
  const sampler = samplerOf(b, request, surface, memory);
  return (lane) => sampleLane(b, request, sampler, lane);
}

/** A stray texel is the T#'s doing, so the message says what that describes. */
function blaming(memory: Storage, { address, size, layers, lastLevel, format }: ImageDescriptor): Storage {
  const explain = (error: unknown): unknown => {
    if (!(error instanceof Fault)) return error;
    const shape = `WIDTH, HEIGHT and DEPTH give ${size[0]} x ${size[1]} x ${size[2] * layers} of ${format.name}`;
    return new Fault(
      `${error.message}; the T#'s BASE_ADDRESS is ${hex(address)}, its ${shape}, and LAST_LEVEL is ${lastLevel}`,
    );
  };
  return {
    read(lane: number, at: number, bytes: number): number {
      try {
        return memory.read(lane, at, bytes);
      } catch (error) {
        throw explain(error);
      }
    },
    write(lane: number, at: number, bytes: number, value: number): void {
      try {
        memory.write(lane, at, bytes, value);
      } catch (error) {
        throw explain(error);
      }
    },
  };
}

export function answerImageRequest(wave: Wave, memory: GuestStorage, request: ImageRequest): Value {
  const { b } = wave;
  const lanes = enabledLanes(b, request.enabled);
  const image = lanes.length > 0 ? parse(b, request.image, parseImageDescriptor) : undefined;
  if (!image) return fromLanes(b, 4, [], () => ZERO_TEXEL);
  checkUse(image, request);
  const surface = new Surface(image, blaming(memory, image));
  if (request.kind === "atomic") return atomic(wave, request, surface, lanes);
  const act = laneAction(b, request, surface, memory);
  const result = fromLanes(b, 4, lanes, (lane) => {
    surface.lane = lane;
    return act(lane);
  });
  b.steps += STEPS_PER_LANE * lanes.length + STEPS_PER_TEXEL * surface.reads;
  return result;
}
