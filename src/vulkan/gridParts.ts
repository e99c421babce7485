import type { Size3 } from "../guest/shader.js";

/** One Vulkan dispatch. */
export interface GridPart {
  readonly first: Size3;
  readonly size: Size3;
}

/** The largest box, long in x first, within the grid, the device's limits and a number of workgroups. */
export function largestPart(grid: Size3, limits: Size3, maxWorkgroups: number): Size3 {
  const fit = (axis: number, taken: number): number =>
    Math.max(1, Math.min(grid[axis], limits[axis], Math.floor(maxWorkgroups / taken)));
  const x = fit(0, 1);
  const y = fit(1, x);
  return [x, y, fit(2, x * y)];
}

export function* gridParts(grid: Size3, part: Size3): Generator<GridPart> {
  if (grid.includes(0)) return;
  for (let z = 0; z < grid[2]; z += part[2]) {
    for (let y = 0; y < grid[1]; y += part[1]) {
      for (let x = 0; x < grid[0]; x += part[0]) {
        const size: Size3 = [
          Math.min(part[0], grid[0] - x),
          Math.min(part[1], grid[1] - y),
          Math.min(part[2], grid[2] - z),
        ];
        yield { first: [x, y, z], size };
      }
    }
  }
}
