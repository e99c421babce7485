const LINE_WIDTH = 120;
const NUMBERS_A_LINE = 8;

/** As a person would lay it out: what fits on a line stays on one. */
export function formatJson(value: unknown, indent: string = ""): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const isArray = Array.isArray(value);
  const inner = `${indent}  `;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  const items = entries.map(([key, item]) => (isArray ? "" : `"${key}": `) + formatJson(item, inner));
  const flat = isArray ? `[${items.join(", ")}]` : items.length === 0 ? "{}" : `{ ${items.join(", ")} }`;
  if (indent !== "" && !flat.includes("\n") && indent.length + flat.length < LINE_WIDTH - 16) return flat;
  const step = isArray && typeof value[0] !== "object" ? NUMBERS_A_LINE : 1;
  const lines = items.flatMap((_, n) => (n % step === 0 ? inner + items.slice(n, n + step).join(", ") : []));
  return `${isArray ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${isArray ? "]" : "}"}`;
}
