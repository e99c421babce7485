import fc from "fast-check";
import { expect, test } from "vitest";
import { PairMap } from "../../src/ir/pairMap.js";

const word = fc.oneof(fc.integer({ min: -2, max: 6 }), fc.integer());

test("a pair map holds what a Map would, as it grows", () => {
  const entries = fc.array(fc.tuple(word, word, fc.integer({ min: 1 })), { maxLength: 300, size: "max" });
  fc.assert(
    fc.property(entries, (all) => {
      const map = new PairMap(2);
      const model = new Map();
      for (const [first, second, entry] of all) {
        expect(map.get(first, second)).toBe(model.get(`${first} ${second}`) ?? 0);
        map.set(first, second, entry);
        model.set(`${first} ${second}`, entry);
      }
      for (const [first, second] of all) expect(map.get(first >>> 0, second)).toBe(model.get(`${first} ${second}`));
    }),
    { seed: 1 },
  );
});
