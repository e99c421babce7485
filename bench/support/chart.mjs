// Draws each shader's compile time against its size, both on logarithmic axes.

const [WIDTH, HEIGHT] = [750, 360];
const PLOT = { left: 64, right: 590, top: 20, bottom: 310 };
const SIZES = [10, 100, 1000, 10_000];
const MICROS = [1, 2, 5, 10, 20, 50];
const [INK, FAINT, DOT] = ["#444", "#e2e2e2", "#1f6fb2"];

function axis([least, most], from, to) {
  return (value) => Math.round(from + ((to - from) * Math.log(value / least)) / Math.log(most / least));
}

function rangeOf(ticks, values) {
  return [Math.min(...ticks, ...values), Math.max(...ticks, ...values)];
}

const text = (x, y, anchor, words, more = "") =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}"${more}>${words}</text>`;
const line = (x1, y1, x2, y2, style) => `<line x1="${x1}" y1="${y1}" x2="${x2}" y2="${y2}" ${style}/>`;

export function chartOf({ baseline, shaders }) {
  const { left, right, top, bottom } = PLOT;
  const sizes = shaders.map(({ instructions }) => instructions);
  const times = shaders.map(({ instructions, micros }) => micros / instructions);
  const x = axis(rangeOf(SIZES, sizes), left, right);
  const y = axis(rangeOf(MICROS, [...times, baseline]), bottom, top);
  const level = (micros, name) => [
    line(left, y(micros), right, y(micros), `stroke="${INK}" stroke-dasharray="5 4"`),
    text(right + 8, y(micros) + 4, "start", name),
  ];
  const marks = [
    `<title>Warm compile time of ${shaders.length} shaders</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    ...SIZES.flatMap((size) => [
      line(x(size), top, x(size), bottom, `stroke="${FAINT}"`),
      text(x(size), bottom + 18, "middle", size.toLocaleString("en")),
    ]),
    ...MICROS.flatMap((micros) => [
      line(left, y(micros), right, y(micros), `stroke="${FAINT}"`),
      text(left - 8, y(micros) + 4, "end", micros),
    ]),
    text((left + right) / 2, HEIGHT - 12, "middle", "instructions in the shader"),
    text(-(top + bottom) / 2, 22, "middle", "µs per instruction", ' transform="rotate(-90)"'),
    ...sizes.map(
      (size, index) => `<circle cx="${x(size)}" cy="${y(times[index])}" r="3" fill="${DOT}" opacity="0.6"/>`,
    ),
    ...level(baseline, "llvm-mc"),
    ...level(baseline / 5, "goal for the median"),
  ];
  const style = `font-family="sans-serif" font-size="13" fill="${INK}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" ${style}>\n${marks.join("\n")}\n</svg>\n`;
}
