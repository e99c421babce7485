/** Between the faces of a cube map. A place on a face has both coordinates in -1 to 1. */

/** By face: the axis and the sign of the direction in which s grows, of that of t, and of the face's own. */
const FACES: readonly (readonly (readonly [number, number])[])[] = [
  "-z -y +x",
  "+z -y -x",
  "+x +z +y",
  "+x -z -y",
  "+x -y +z",
  "-x -y -z",
].map((face) => face.split(" ").map(([sign, axis]) => ["xyz".indexOf(axis), sign === "+" ? 1 : -1]));

export function directionOf(face: number, s: number, t: number): number[] {
  const direction = [0, 0, 0];
  for (const [index, [axis, sign]] of FACES[face].entries()) direction[axis] = sign * [s, t, 1][index];
  return direction;
}

/** Where a direction meets the plane of a face, which may be beyond the face's edges. */
export function projectOnto(face: number, direction: readonly number[]): [number, number] {
  const [s, t, distance] = FACES[face].map(([axis, sign]) => sign * direction[axis]);
  return [s / Math.abs(distance), t / Math.abs(distance)];
}

/** The face, x and y of the texel that lies just over one edge of a face. */
export function acrossEdge(face: number, x: number, y: number, size: number): [number, number, number] {
  const direction = directionOf(face, (2 * x + 1) / size - 1, (2 * y + 1) / size - 1);
  const axis = direction.findIndex((component) => Math.abs(component) > 1);
  const neighbour = 2 * axis + (direction[axis] < 0 ? 1 : 0);
  const [s, t] = projectOnto(neighbour, direction).map((place) => Math.floor(((place + 1) / 2) * size));
  return [neighbour, s, t];
}
