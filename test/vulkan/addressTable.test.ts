import fc from "fast-check";
import { expect, test } from "vitest";
import { DIRECTORY_ROWS } from "../../src/spirv/bindings.js";
import { mapAddresses, writeAddressTable } from "../../src/vulkan/addressTable.js";
import { gridParts, largestPart } from "../../src/vulkan/gridParts.js";

const DEVICE_BASE = 2 ** 50;
const region = (address, size) => ({ name: "", address, bytes: new Uint8Array(size) });

/** The look-up of docs/hosting.md. Each span lies at its guest address plus `DEVICE_BASE`. */
function translator(regions) {
  const map = mapAddresses(regions);
  const table = new Uint32Array(map.tableWords);
  writeAddressTable(map, ({ start }) => BigInt(DEVICE_BASE + start), table);
  const row = (index) => table.subarray(4 * index, 4 * index + 4);
  return (address, bytes) => {
    const low = address >>> 0;
    const [lowest, shift, first, last] = row(Math.floor(address / 2 ** 32));
    const [start, size, deviceLow, deviceHigh] = row(DIRECTORY_ROWS + first + Math.min((low - lowest) >>> shift, last));
    const offset = (low - start) >>> 0;
    return offset + bytes <= size ? deviceHigh * 2 ** 32 + deviceLow + offset - DEVICE_BASE : undefined;
  };
}

test("an access is mapped just if its bytes lie in regions, whose ends round up to a dword", () => {
  const gapsAndSizes = fc.array(fc.tuple(fc.oneof(fc.nat(9), fc.nat(5000)), fc.integer({ min: 1, max: 300 })), {
    minLength: 1,
    maxLength: 8,
  });
  fc.assert(
    fc.property(fc.constantFrom(16, 2 ** 31 - 200, 2 ** 32 - 200, 2 ** 47 + 1), gapsAndSizes, (base, layout) => {
      let end = base;
      const regions = layout.map(([gap, size]) => {
        end += gap + size;
        return region(end - size, size);
      });
      const translate = translator(regions);
      const isMapped = (at) =>
        regions.some(({ address, bytes }) => at >= address && at < Math.ceil((address + bytes.length) / 4) * 4);
      const edges = [...regions.flatMap(({ address, bytes }) => [address, address + bytes.length]), 2 ** 32];
      const near = edges.flatMap((edge) => [-9, -4, -1, 0, 1, 3, 4].map((step) => edge + step));
      for (const address of near.flatMap((at) => [at, Math.abs(at - 2 ** 32), at + 2 ** 32])) {
        for (const bytes of [1, 8]) {
          const isInside = Array.from({ length: bytes }, (_, byte) => address + byte).every(isMapped);
          if (translate(address, bytes) !== (isInside ? address : undefined)) throw new Error(`${address}, ${bytes}`);
        }
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("near and far regions together keep the table small", () => {
  const regions = [region(0, 4), region(8, 4), region(0xf000_0000, 4)];
  expect(mapAddresses(regions).tableWords * 4).toBeLessThan(6 << 20);
  const translate = translator(regions);
  expect([0, 8, 0xf000_0000, 0x8000_0000].map((address) => translate(address, 4))).toEqual([
    0,
    8,
    0xf000_0000,
    undefined,
  ]);
});

test("the parts of a grid cover each workgroup once, within the limits", () => {
  const size = fc.tuple(...[0, 1, 2].map(() => fc.integer({ min: 1, max: 7 })));
  fc.assert(
    fc.property(size, size, fc.integer({ min: 1, max: 60 }), (grid, limits, most) => {
      const seen = new Uint8Array(grid[0] * grid[1] * grid[2]);
      for (const { first, size } of gridParts(grid, largestPart(grid, limits, most))) {
        const [x, y, z] = size;
        expect(x * y * z <= most && size.every((length, axis) => length <= limits[axis])).toBe(true);
        for (let index = 0; index < x * y * z; index++) {
          const [i, j, k] = [index % x, Math.floor(index / x) % y, Math.floor(index / x / y)];
          seen[first[0] + i + grid[0] * (first[1] + j + grid[1] * (first[2] + k))]++;
        }
      }
      expect(new Set(seen)).toEqual(new Set([1]));
    }),
    { seed: 1 },
  );
});
