// Writes job.schema.json from the schema that checks jobs. `npm run build` runs it.
import { writeFileSync } from "node:fs";
import { toJsonSchema } from "@valibot/to-json-schema";
import { job } from "../dist/formats/jobSchema.js";

const KINDS = ["kernel", "compute", "draw"];

const { $schema, ...shape } = toJsonSchema(job, {
  typeMode: "input",
  overrideSchema: ({ valibotSchema }) => valibotSchema.jsonSchema,
});
const schema = {
  $schema,
  title: "wavelift job",
  description: "One piece of GPU work that can be replayed. docs/jobs.md says what the keys mean.",
  ...shape,
  oneOf: KINDS.map((kind) => ({ required: [kind] })),
};

/** What fits on a line stays on one. */
function format(value, indent) {
  const flat = JSON.stringify(value);
  if (typeof value !== "object" || flat.length < 160) return flat;
  const isArray = Array.isArray(value);
  const items = Object.entries(value).map(
    ([key, item]) => `${isArray ? "" : `"${key}": `}${format(item, `${indent}  `)}`,
  );
  return `${isArray ? "[" : "{"}\n${indent}  ${items.join(`,\n${indent}  `)}\n${indent}${isArray ? "]" : "}"}`;
}

writeFileSync(new URL("../job.schema.json", import.meta.url), `${format(JSON.parse(JSON.stringify(schema)), "")}\n`);
