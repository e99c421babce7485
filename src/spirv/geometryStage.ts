/**
 * A geometry shader that passes each primitive on, and adds what only it can see: the other vertices' parameters, and
 * the weights that blend to I and J. It serves pixel shaders that do their own interpolation.
 */

import type { VertexShader } from "../guest/stages.js";
import { type Varying, WEIGHTS } from "../guest/varyings.js";
import type { Target } from "../ir/target.js";
import { BuiltIn, Capability, Decoration, ExecutionMode, SpvOp, StorageClass } from "./constants.js";
import { Functions } from "./functions.js";
import { Kind, Module } from "./module.js";
import { channelTypeOf, distanceArrays, isScaledByW, vectorType } from "./stageInterface.js";
import type { Id } from "./words.js";

const FLOAT_ONE = 0x3f80_0000;

/** Writes one output of the vertex that is about to be emitted. */
type Writer = (vertex: number) => void;

function writersFor(m: Module, shader: VertexShader, target: Target): Writer[] {
  function declare(storage: StorageClass, type: Id, decoration: Decoration, literal: number): Id {
    const variable = m.variable(storage, type);
    m.decorate(variable, decoration, literal);
    return variable;
  }

  /** Gives a function that loads the input of one of the primitive's vertices. */
  function reader(type: Id, decoration: Decoration, literal: number): (vertex: number) => Id {
    const all = m.sharedType(SpvOp.TypeArray, type, m.constant(shader.corners));
    const input = declare(StorageClass.Input, all, decoration, literal);
    const pointer = m.pointerTo(StorageClass.Input, type);
    return (vertex) => m.op(SpvOp.Load, type, m.op(SpvOp.AccessChain, pointer, input, m.constant(vertex)));
  }

  function writer(type: Id, decoration: Decoration, literal: number, valueIn: (vertex: number) => Id): Writer {
    const output = declare(StorageClass.Output, type, decoration, literal);
    return (vertex) => m.code.add(SpvOp.Store, output, valueIn(vertex));
  }

  function copy(type: Id, decoration: Decoration, literal: number, source?: number): Writer {
    const read = reader(type, decoration, literal);
    return writer(type, decoration, literal, (vertex) => read(source ?? vertex));
  }

  const floats = vectorType(m, "float");
  const position = reader(floats, Decoration.BuiltIn, BuiltIn.Position);

  function weights(varying: Varying): Writer {
    return writer(floats, Decoration.Location, varying.location, (vertex) => {
      const zero = m.constant(0, Kind.F32);
      const one = isScaledByW(varying, target)
        ? m.op(SpvOp.CompositeExtract, m.type(Kind.F32), position(vertex), 3)
        : m.constant(FLOAT_ONE, Kind.F32);
      return m.op(SpvOp.CompositeConstruct, floats, vertex === 1 ? one : zero, vertex === 2 ? one : zero, zero, zero);
    });
  }

  return [
    writer(floats, Decoration.BuiltIn, BuiltIn.Position, position),
    ...distanceArrays(m, shader).map(({ builtIn, type }) => copy(type, Decoration.BuiltIn, builtIn)),
    ...shader.varyings.map((varying) => {
      if (varying.parameter === WEIGHTS) return weights(varying);
      const source = varying.interpolation === "flat" ? varying.vertex : undefined;
      return copy(vectorType(m, channelTypeOf(varying)), Decoration.Location, varying.location, source);
    }),
  ];
}

export function emitGeometryStage(shader: VertexShader, target: Target): Uint32Array {
  const m = new Module(1024, "geometry");
  const functions = new Functions(m);
  const isLine = shader.corners === 2;
  m.require(Capability.Geometry);
  m.addExecutionMode(isLine ? ExecutionMode.InputLines : ExecutionMode.Triangles);
  m.addExecutionMode(isLine ? ExecutionMode.OutputLineStrip : ExecutionMode.OutputTriangleStrip);
  m.addExecutionMode(ExecutionMode.Invocations, 1);
  m.addExecutionMode(ExecutionMode.OutputVertices, shader.corners);
  const writers = writersFor(m, shader, target);
  const entryPoint = functions.queue(Kind.Void, [], () => {
    functions.open();
    for (let vertex = 0; vertex < shader.corners; vertex++) {
      for (const write of writers) write(vertex);
      m.code.add(SpvOp.EmitVertex);
    }
    m.code.add(SpvOp.Return);
  });
  functions.writeAll();
  return m.finish(entryPoint, [1, 1, 1], target);
}
