export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const median = (numbers) => numbers.toSorted((x, y) => x - y)[numbers.length >> 1];
export const geometricMean = (numbers) => Math.exp(sum(numbers.map(Math.log)) / numbers.length);

/** The median of repeated measurements, and after `unit` how far they spread. */
export function withRange(numbers, digits, unit) {
  const [middle, least, most] = [median(numbers), Math.min(...numbers), Math.max(...numbers)].map((x) =>
    x.toFixed(digits),
  );
  return `${middle} ${unit} (${least} to ${most})`;
}

/** The first column is aligned left, and the others right. */
export function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  for (const row of rows) {
    const cells = row.map((cell, column) => String(cell)[column ? "padStart" : "padEnd"](widths[column]));
    console.log(`  ${cells.join("  ")}`);
  }
}
