/** What a shader gets from its launch besides its own file: the code that it calls, the alignment, and GDS. */

import { endOf } from "../guest/addresses.js";
import type { BoundShader } from "../guest/draw.js";
import { GDS_ADDRESS, GDS_BYTES, mayUseGds } from "../guest/gds.js";
import type { Region } from "../guest/memory.js";
import { type Alignment, type Dispatch, type Shader, withChanges } from "../guest/shader.js";
import { InputError } from "../isa/errors.js";
import { type LaunchState, linkCallees } from "../isa/linkCallees.js";
import type { AddressSpace } from "./addressSpace.js";
import { viewOf } from "./byteReader.js";
import type { Work } from "./job.js";
import { within } from "./messages.js";

export interface LinkInputs extends Omit<LaunchState, "sgpr"> {
  readonly userData: ArrayLike<number>;
}

/** Gives the same object if the shader calls nothing through its user data. */
export function withCallees<Kind extends Shader>(shader: Kind, { userData, codeAddress, read }: LinkInputs): Kind {
  const sgpr = (register: number): number | undefined => {
    const source = shader.sgprs.at(register);
    return source?.kind === "userData" ? userData[source.index] : undefined;
  };
  const code = linkCallees(shader.code, shader, { sgpr, codeAddress, read });
  return code === shader.code ? shader : withChanges(shader, { code });
}

function wordAt(regions: readonly Region[], address: number): number | undefined {
  const region = regions.find((region) => region.address <= address && address + 4 <= endOf(region));
  return region && viewOf(region.bytes).getUint32(address - region.address, true);
}

/** Fills with zeros what the job's own region leaves of GDS. */
function completeGds(space: AddressSpace): void {
  const isInGds = ({ address }: Region): boolean => address >= GDS_ADDRESS && address < GDS_ADDRESS + GDS_BYTES;
  const given = space.regions.filter(isInGds).reduce((end, region) => Math.max(end, endOf(region)), GDS_ADDRESS);
  const rest = GDS_ADDRESS + GDS_BYTES - given;
  if (rest < 0) throw new InputError(`memory: GDS has ${GDS_BYTES} bytes, not ${GDS_BYTES - rest}`);
  if (rest > 0) space.add("<gds>", new Uint8Array(rest), given);
}

export function withSurroundings(work: Work, alignment: Alignment, space: AddressSpace): Work {
  const read = (address: number): number | undefined => wordAt(space.regions, address);
  const settle = <Kind extends Shader>(name: string, shader: Kind, launch: Omit<Dispatch, "workgroups">): Kind => {
    // A kernel's calls are all in its code object.
    const linked = work.kind === "kernel" ? shader : within(name, () => withCallees(shader, { ...launch, read }));
    if (mayUseGds(linked.code)) completeGds(space);
    return withChanges(linked, { alignment });
  };
  if (work.kind !== "draw") return { ...work, shader: settle(work.codeFile, work.shader, work.dispatch) };
  const bind = <Kind extends Shader>(bound: BoundShader<Kind>): BoundShader<Kind> => ({
    ...bound,
    shader: settle(bound.name, bound.shader, bound),
  });
  return { ...work, draw: { ...work.draw, vertex: bind(work.draw.vertex), pixel: bind(work.draw.pixel) } };
}
