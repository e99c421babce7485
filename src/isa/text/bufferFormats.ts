/** MTBUF's format. GCN has a field each for the layout and the number kind; RDNA numbers the useful pairs. */
import { type Modifier, named, type Reader } from "./syntax.js";

const KINDS = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SNORM_OGL", "FLOAT"];
const SCALED = KINDS.slice(0, 6);
const ANY = [...SCALED, "FLOAT"];
const WIDE = ["UINT", "SINT", "FLOAT"];

/** By GCN's numbers, with the kinds that RDNA has of each. */
const LAYOUTS: [string, string[]][] = [
  ["INVALID", []],
  ["8", SCALED],
  ["16", ANY],
  ["8_8", SCALED],
  ["32", WIDE],
  ["16_16", ANY],
  ["10_11_11", ANY],
  ["11_11_10", ANY],
  ["10_10_10_2", SCALED],
  ["2_10_10_10", SCALED],
  ["8_8_8_8", SCALED],
  ["32_32", WIDE],
  ["16_16_16_16", ANY],
  ["32_32_32", WIDE],
  ["32_32_32_32", WIDE],
  ["RESERVED_15", []],
];

const LAYOUT_NAMES = LAYOUTS.map(([layout]) => `BUF_DATA_FORMAT_${layout}`);
const KIND_NAMES = KINDS.map((kind) => `BUF_NUM_FORMAT_${kind}`);
const UNIFIED_NAMES = [
  "BUF_FMT_INVALID",
  ...LAYOUTS.flatMap(([layout, kinds]) => kinds.map((kind) => `BUF_FMT_${layout}_${kind}`)),
];

/** 8-bit UNORM, on both families. */
export const DEFAULT_FORMAT = 1;

function printFormat(format: number, gcn: boolean): string {
  if (format === DEFAULT_FORMAT) return "";
  if (!gcn) return format < UNIFIED_NAMES.length ? `[${UNIFIED_NAMES[format]}]` : String(format);
  const [layout, kind] = [format & 0xf, format >> 4];
  return `[${[layout !== DEFAULT_FORMAT && LAYOUT_NAMES[layout], kind !== 0 && KIND_NAMES[kind]].filter(Boolean)}]`;
}

function parseNames(reader: Reader, gcn: boolean): number {
  if (!gcn && reader.sees("BUF_FMT_")) return reader.choose(UNIFIED_NAMES, "a format, such as BUF_FMT_32_FLOAT");
  const column = reader.position;
  let [layout, kind] = [DEFAULT_FORMAT, 0];
  do {
    if (reader.sees("BUF_NUM_")) kind = reader.choose(KIND_NAMES);
    else layout = reader.choose(LAYOUT_NAMES, "a format, such as BUF_DATA_FORMAT_32");
  } while (reader.take(","));
  if (gcn) return layout | (kind << 4);
  const format = UNIFIED_NAMES.indexOf(`BUF_FMT_${LAYOUTS[layout][0]}_${KINDS[kind]}`);
  return format < 0 ? reader.fail("this processor has no such format", column) : format;
}

export function bufferFormat(gcn: boolean): Modifier {
  return named(
    "format",
    ({ format }) => printFormat(format, gcn),
    (reader, instruction) => {
      const symbolic = reader.take("[");
      instruction.format = symbolic ? parseNames(reader, gcn) : reader.integer(0, 127, "format");
      if (symbolic) reader.expect("]");
    },
  );
}
