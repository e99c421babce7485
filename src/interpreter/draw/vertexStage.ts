import type { BoundShader } from "../../guest/draw.js";
import {
  MAX_ATTRIBUTES,
  MAX_DISTANCES,
  Output,
  type VertexSgpr,
  type VertexShader,
  type VertexVgpr,
} from "../../guest/stages.js";
import { InputError } from "../../isa/errors.js";
import type { InterpretOptions } from "../scheduler.js";
import type { GuestStorage } from "../storage.js";
import type { Batch } from "./assembly.js";
import { StageRunner } from "./stageRunner.js";

export interface Vertex {
  /** In clip space. */
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly w: number;
  readonly pointSize: number;
  /** The enabled ones only. */
  readonly clipDistances: readonly number[];
  readonly cullDistances: readonly number[];
  /** Four channels for each. */
  readonly parameters: Int32Array;
}

/** One, two or three vertices. */
export type Primitive = readonly Vertex[];

const PRIMITIVE_FIELD = 10;
const LANE_MASK = 0x1ff;
const NULL_PRIMITIVE = 1 << 31;

function packPrimitive(lanes: readonly number[]): number {
  return lanes.reduce((word, lane, corner) => word | (lane << (PRIMITIVE_FIELD * corner)), 0);
}

function inputValue(source: VertexVgpr, batch: Batch, instance: number, lane: number): number {
  switch (source) {
    case "zero":
      return 0;
    case "vertexIndex":
      return batch.vertices[lane] ?? 0;
    case "instanceIndex":
      return instance;
    case "primitive":
      return packPrimitive(batch.primitives[lane] ?? []);
    case "primitiveIndex":
      return batch.firstPrimitive + lane;
  }
}

/** Shades a batch in one wave. An NGG group is that one wave. */
export class VertexStage {
  private readonly runner: StageRunner;
  private readonly shader: VertexShader;

  constructor(
    private readonly bound: BoundShader<VertexShader>,
    memory: GuestStorage,
    options: InterpretOptions,
  ) {
    this.runner = new StageRunner(bound, memory, options);
    this.shader = bound.shader;
  }

  shade(batch: Batch, instance: number): Primitive[] {
    const { runner, shader } = this;
    const { wave } = runner;
    const lanes = shader.ngg ? shader.wave : batch.vertices.length;
    wave.origin = { stage: "vertex", vertices: batch.vertices, instance };
    wave.start(shader.sgprs.map((source) => this.entryValue(source, batch)));
    for (let lane = 0; lane < lanes; lane++) wave.enable(lane);
    for (const [register, source] of shader.inputs.entries()) {
      wave.preload(register, lanes, (lane) => inputValue(source, batch, instance, lane));
    }
    runner.run(() => `the wave that starts with vertex ${batch.vertices[0]} of instance ${instance}`);

    const vertices = Array.from({ length: lanes }, (_, lane) => this.vertexIn(lane));
    const primitives = shader.ngg ? this.exportedPrimitives(batch) : batch.primitives;
    return primitives.map((corners) => corners.map((lane) => vertices[lane]));
  }

  private entryValue(source: VertexSgpr, { vertices, primitives }: Batch): number {
    switch (source.kind) {
      case "groupCounts":
        return (vertices.length << 12) | (primitives.length << 22);
      case "waveCounts":
        return vertices.length | (primitives.length << 8) | (1 << 28);
      default:
        return this.runner.userValue(source);
    }
  }

  private vertexIn(lane: number): Vertex {
    const { outputs } = this.runner.machine;
    const distances = (enabled: number): number[] => {
      const all = Array.from({ length: MAX_DISTANCES }, (_, n) => outputs.float(lane, Output.Distance + n));
      return all.filter((_, n) => (enabled >> n) & 1);
    };
    const [x, y, z, w] = [0, 1, 2, 3].map((channel) => outputs.float(lane, Output.Position + channel));
    return {
      x,
      y,
      z,
      w,
      pointSize: outputs.float(lane, Output.PointSize, 1),
      clipDistances: distances(this.shader.clipDistances),
      cullDistances: distances(this.shader.cullDistances),
      parameters: new Int32Array(4 * MAX_ATTRIBUTES).map((_, n) => outputs.word(lane, Output.Parameter + n)),
    };
  }

  /** A shader that doesn't ask for room, or exports no primitive, passes on those that it got. */
  private exportedPrimitives({ primitives }: Batch): number[][] {
    const { outputs } = this.runner.machine;
    const lanes = this.shader.wave;
    const count = Math.min(lanes, outputs.word(0, Output.PrimitiveCount, primitives.length));
    const exported: number[][] = [];
    for (let lane = 0; lane < count; lane++) {
      const given = lane < primitives.length ? packPrimitive(primitives[lane]) : NULL_PRIMITIVE;
      const word = outputs.word(lane, Output.Primitive, given);
      if (word & NULL_PRIMITIVE) continue;
      const corners = primitives[0].map((_, corner) => (word >> (PRIMITIVE_FIELD * corner)) & LANE_MASK);
      const last = Math.max(...corners);
      if (last >= lanes) {
        throw new InputError(
          `${this.bound.name}: lane ${lane} exports a primitive with vertex ${last}, but its group has ${lanes} lanes`,
        );
      }
      exported.push(corners);
    }
    return exported;
  }
}
