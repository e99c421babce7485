// Writes src/isa/tables/index.ts anew for the bundles. A shader uses a few dozen of some 1,500 rows, and parsing all of
// them would take a new process longer than decoding it.

/** Gives the code of a module with the same exports as `tables`. */
export function packedTables({ SLOTS, rowWithId }) {
  const rows = SLOTS.rdna.map((_, id) => rowWithId(id));
  const shapes = [...new Set(rows.map(({ shape }) => JSON.stringify(shape)))];
  const packed = rows.map(({ name, encoding, rdna, gcn, shape }) =>
    JSON.stringify([name, encoding, rdna, gcn, shapes.indexOf(JSON.stringify(shape))]),
  );
  const lines = (texts) => `${JSON.stringify(texts.join("\n"))}.split("\\n")`;
  return `const PACKED_ROWS = ${lines(packed)};
    const PACKED_SHAPES = ${lines(shapes)};
    export const SLOTS = JSON.parse(${JSON.stringify(JSON.stringify(SLOTS))});
    export function rowWithId(id) {
      const [name, encoding, rdna, gcn, shape] = JSON.parse(PACKED_ROWS[id]);
      return { name, encoding, rdna, gcn, shape: JSON.parse(PACKED_SHAPES[shape]) };
    }`;
}
