/**
 * Which pixels a primitive covers, by Vulkan's rules for one sample at the pixel's centre.
 *
 * Triangles are rasterised in homogeneous coordinates (Olano and Greer, 1997) and clipped sample by sample. Clipping
 * therefore makes no new vertices, and weights always refer to those that the shader exported.
 */
import type { Primitive, Vertex } from "./vertexStage.js";

/** Each vertex's perspective-correct weight, divided by w. These are linear on the screen, and add up to 1/w. */
export type Weights = readonly [number, number, number];

export interface Viewport {
  readonly width: number;
  readonly height: number;
}

export interface Shape {
  /** A point or a line repeats its last vertex. */
  readonly vertices: readonly [Vertex, Vertex, Vertex];
  readonly isFront: boolean;
  /** Window positions whose bounding box holds all that it covers. */
  readonly outline: readonly Point[];
  contains(x: number, y: number): boolean;
  /** Outside the shape too, for helper pixels. */
  weightsAt(x: number, y: number): Weights;
}

/** Four pixels from an even `x` and `y`: top left, top right, bottom left, bottom right. */
export interface Quad {
  readonly x: number;
  readonly y: number;
  /** A bit for each pixel. */
  readonly coverage: number;
}

interface Point {
  readonly x: number;
  readonly y: number;
}

/** A homogeneous window position, or the line through two of them. */
interface Homogeneous extends Point {
  readonly w: number;
}

const SUBPIXELS = 256;

function snap(coordinate: number): number {
  return Math.round(coordinate * SUBPIXELS) / SUBPIXELS;
}

/** In front of the eye the result has w = 1 and lies on the subpixel grid, which makes the edge functions exact. */
function toWindow({ x, y, w }: Homogeneous, { width, height }: Viewport): Homogeneous {
  const across = ((x + w) * width) / 2;
  const down = ((y + w) * height) / 2;
  return w > 0 ? { x: snap(across / w), y: snap(down / w), w: 1 } : { x: across, y: down, w };
}

function lineThrough(p: Homogeneous, q: Homogeneous): Homogeneous {
  return { x: p.y * q.w - p.w * q.y, y: p.w * q.x - p.x * q.w, w: p.x * q.y - p.y * q.x };
}

function distanceFrom(line: Homogeneous, x: number, y: number, w: number = 1): number {
  return line.x * x + line.y * y + line.w * w;
}

/** A sample that lies on an edge belongs to the triangle if that is a left edge or a top one. */
function isInside(edge: Homogeneous, x: number, y: number): boolean {
  return (distanceFrom(edge, x, y) || edge.x || edge.y) > 0;
}

function triangle(vertices: Shape["vertices"], viewport: Viewport): Shape | undefined {
  const corners = vertices.map((vertex) => toWindow(vertex, viewport));
  const [p, q, r] = corners;
  const area = distanceFrom(lineThrough(q, r), p.x, p.y, p.w);
  if (area === 0) return undefined;
  const inward = (from: Homogeneous, to: Homogeneous): Homogeneous =>
    area > 0 ? lineThrough(from, to) : lineThrough(to, from);
  const edges = [inward(q, r), inward(r, p), inward(p, q)];
  const scales = vertices.map(({ w }) => Math.abs(area) * (w > 0 ? w : 1));
  const weight = (n: number, x: number, y: number): number => distanceFrom(edges[n], x, y) / scales[n];
  const wholeViewport = [
    { x: 0, y: 0 },
    { x: viewport.width, y: viewport.height },
  ];
  return {
    vertices,
    isFront: area < 0,
    outline: vertices.every(({ w }) => w > 0) ? corners : wholeViewport,
    contains: (x, y) => edges.every((edge) => isInside(edge, x, y)),
    weightsAt: (x, y) => [weight(0, x, y), weight(1, x, y), weight(2, x, y)],
  };
}

/** Whether a sample lies within `size / 2` of a centre. As for triangles, the top and left edges are in. */
function isNear(sample: number, center: number, size: number): boolean {
  return sample >= center - size / 2 && sample < center + size / 2;
}

/** The part of a line that lies between the near and far planes, as shares of the way from its start. */
function visiblePart(start: Vertex, end: Vertex): [number, number] {
  let [first, last] = [0, 1];
  for (const [from, to] of [
    [start.z, end.z],
    [start.w - start.z, end.w - end.z],
  ]) {
    if (from < 0) first = Math.max(first, from / (from - to));
    if (to < 0) last = Math.min(last, from / (from - to));
  }
  return [first, last];
}

/** Vulkan's parallelogram, one pixel thick along the minor axis. It has its start but not its end. */
function line(start: Vertex, end: Vertex, viewport: Viewport): Shape | undefined {
  const [first, last] = visiblePart(start, end);
  const pointAt = (share: number): Homogeneous => {
    const mix = (axis: keyof Homogeneous): number => (1 - share) * start[axis] + share * end[axis];
    // A line through the plane of the eye has no end on the screen, so it stops just short of that plane.
    return { x: mix("x"), y: mix("y"), w: mix("w") > 0 ? mix("w") : Math.max(start.w, end.w) * 2 ** -24 };
  };
  if (first >= last) return undefined;
  const [from, to] = [pointAt(first), pointAt(last)];
  const [p, q] = [toWindow(from, viewport), toWindow(to, viewport)];
  const isFlat = Math.abs(q.x - p.x) >= Math.abs(q.y - p.y);
  const progress = (x: number, y: number): number => (isFlat ? (x - p.x) / (q.x - p.x) : (y - p.y) / (q.y - p.y));
  return {
    vertices: [start, end, end],
    isFront: true,
    outline: [p, q],
    contains: (x, y) => {
      const t = progress(x, y);
      return t >= 0 && t < 1 && (isFlat ? isNear(y, p.y + t * (q.y - p.y), 1) : isNear(x, p.x + t * (q.x - p.x), 1));
    },
    weightsAt: (x, y) => {
      const t = progress(x, y);
      const [ofFrom, ofTo] = [(1 - t) / from.w, t / to.w];
      return [ofFrom * (1 - first) + ofTo * (1 - last), ofFrom * first + ofTo * last, 0];
    },
  };
}

/** A square. The second and third weights are the position within it. */
function point(vertex: Vertex, viewport: Viewport): Shape {
  const { pointSize: size, w } = vertex;
  const center = toWindow(vertex, viewport);
  return {
    vertices: [vertex, vertex, vertex],
    isFront: true,
    outline: [-size / 2, size / 2].map((offset) => ({ x: center.x + offset, y: center.y + offset })),
    contains: (x, y) => isNear(x, center.x, size) && isNear(y, center.y, size),
    weightsAt: (x, y) => {
      const [s, t] = [0.5 + (x - center.x) / size, 0.5 + (y - center.y) / size];
      return [(1 - s - t) / w, s / w, t / w];
    },
  };
}

function isDiscarded(primitive: Primitive): boolean {
  const allHave = (test: (vertex: Vertex) => boolean): boolean => primitive.every(test);
  return (
    !allHave(({ x, y, z, w }) => Number.isFinite(x + y + z + w)) ||
    allHave(({ w }) => w <= 0) ||
    allHave(({ z }) => z < 0) ||
    allHave(({ z, w }) => z > w) ||
    primitive[0].cullDistances.some((_, n) => allHave(({ cullDistances }) => cullDistances[n] < 0))
  );
}

/** Undefined for a primitive that is culled, or clearly covers nothing. */
export function shapeOf(primitive: Primitive, viewport: Viewport): Shape | undefined {
  if (isDiscarded(primitive)) return undefined;
  const [first, second, third] = primitive;
  if (third) return triangle([first, second, third], viewport);
  return second ? line(first, second, viewport) : point(first, viewport);
}

/** A value of the vertices at a sample, divided by w there. */
export function blend({ vertices }: Shape, weights: Weights, value: (vertex: Vertex) => number): number {
  return weights[0] * value(vertices[0]) + weights[1] * value(vertices[1]) + weights[2] * value(vertices[2]);
}

function covers(shape: Shape, x: number, y: number): boolean {
  if (!shape.contains(x, y)) return false;
  const weights = shape.weightsAt(x, y);
  const isKept = (distance: (vertex: Vertex) => number): boolean => blend(shape, weights, distance) >= 0;
  return (
    isKept(({ z }) => z) &&
    isKept(({ z, w }) => w - z) &&
    shape.vertices[0].clipDistances.every((_, n) => isKept(({ clipDistances }) => clipDistances[n]))
  );
}

/** The first pixel of a quad and the end of the pixels, along one axis. */
function spanOf({ outline }: Shape, axis: keyof Point, limit: number): [number, number] {
  const coordinates = outline.map((corner) => corner[axis]);
  const start = Math.max(0, Math.min(...coordinates) - 1);
  return [2 * Math.floor(start / 2), Math.min(limit, Math.max(...coordinates) + 1)];
}

/** The quads with at least one covered pixel, row by row. */
export function* quadsOf(shape: Shape, { width, height }: Viewport): Generator<Quad> {
  const [left, right] = spanOf(shape, "x", width);
  const [top, bottom] = spanOf(shape, "y", height);
  for (let y = top; y < bottom; y += 2) {
    for (let x = left; x < right; x += 2) {
      let coverage = 0;
      for (let pixel = 0; pixel < 4; pixel++) {
        const [column, row] = [x + (pixel & 1), y + (pixel >> 1)];
        if (column < width && row < height && covers(shape, column + 0.5, row + 0.5)) coverage |= 1 << pixel;
      }
      if (coverage !== 0) yield { x, y, coverage };
    }
  }
}
