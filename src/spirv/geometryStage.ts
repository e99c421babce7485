/**
 * A geometry shader that passes each primitive on, and adds what only it can see: the other vertices' parameters, and
 * the weights that blend to I and J. It serves pixel shaders that do their own interpolation.
 */

import type { VertexShader } from "../guest/stages.js";
import { WEIGHTS } from "../guest/varyings.js";
import type { Target } from "../ir/target.js";
import { BuiltIn, Capability, Decoration, ExecutionMode, SpvOp, StorageClass } from "./constants.js";
import { Functions } from "./functions.js";
import { Kind, Module } from "./module.js";
import { channelTypeOf, distanceArrays, vectorType } from "./stageInterface.js";
import type { Id } from "./words.js";

const FLOAT_ONE = 0x3f80_0000;

/** Writes one output of the vertex that is about to be emitted. */
type Writer = (vertex: number) => void;

function writersFor(m: Module, shader: VertexShader): Writer[] {
  function declare(storage: StorageClass, type: Id, decoration: Decoration, literal: number): Id {
    const variable = m.variable(storage, type);
    m.decorate(variable, decoration, literal);
    return variable;
  }

  function copy(type: Id, decoration: Decoration, literal: number, source?: number): Writer {
    const all = m.sharedType(SpvOp.TypeArray, type, m.constant(shader.corners));
    const input = declare(StorageClass.Input, all, decoration, literal);
    const output = declare(StorageClass.Output, type, decoration, literal);
    return (vertex) => {
      const pointer = m.op(
        SpvOp.AccessChain,
        m.pointerTo(StorageClass.Input, type),
        input,
        m.constant(source ?? vertex),
      );
      m.code.add(SpvOp.Store, output, m.op(SpvOp.Load, type, pointer));
    };
  }

  function weights(location: number): Writer {
    const type = vectorType(m, "float");
    const output = declare(StorageClass.Output, type, Decoration.Location, location);
    return (vertex) => {
      const [i, j, zero] = [1, 2, 3].map((n) => m.constant(n === vertex ? FLOAT_ONE : 0, Kind.F32));
      m.code.add(SpvOp.Store, output, m.op(SpvOp.CompositeConstruct, type, i, j, zero, zero));
    };
  }

  return [
    copy(vectorType(m, "float"), Decoration.BuiltIn, BuiltIn.Position),
    ...distanceArrays(m, shader).map(({ builtIn, type }) => copy(type, Decoration.BuiltIn, builtIn)),
    ...shader.varyings.map((varying) => {
      if (varying.parameter === WEIGHTS) return weights(varying.location);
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
  const writers = writersFor(m, shader);
  const entryPoint = functions.declare("entry point", Kind.Void, [], () => {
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
