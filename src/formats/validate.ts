import * as v from "valibot";
import { InputError } from "../isa/errors.js";
import { suggest } from "./messages.js";

const MAX_ISSUES = 8;

/** A path such as `kernel.args[2].buffer`. */
function pathOf(issue: v.BaseIssue<unknown>): string {
  const steps = (issue.path ?? []).map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return steps.join("").replace(/^\./, "");
}

function defaultMessage({ expected, received }: v.BaseIssue<unknown>): string {
  if (received === "undefined") return "is missing";
  return `expected ${expected?.replace(/^(Array|Object)$/, (name) => `an ${name.toLowerCase()}`)}, not ${received}`;
}

/** Checks `input`, and reports its faults one a line, each after its key path. */
export function validate<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input, { message: defaultMessage, abortPipeEarly: true });
  if (result.success) return result.output;
  const lines = result.issues.slice(0, MAX_ISSUES).map((issue) => [pathOf(issue), issue.message].filter(Boolean));
  throw new InputError(lines.map((line) => line.join(": ")).join("\n"));
}

/** An object that has no other keys, so that a misspelt one is named rather than ignored. */
export function only<const Entries extends v.ObjectEntries>(
  entries: Entries,
): v.StrictObjectSchema<Entries, v.ErrorMessage<v.StrictObjectIssue>> {
  return v.strictObject(entries, (issue) =>
    issue.expected === "never"
      ? `unknown key; ${suggest(String(issue.input), Object.keys(entries))}`
      : defaultMessage(issue),
  );
}

/** One of several names. A wrong one is answered with the likeliest. */
export function oneOf<const Names extends readonly string[]>(
  names: Names,
): v.PicklistSchema<Names, v.ErrorMessage<v.PicklistIssue>> {
  return v.picklist(names, ({ input, received }) => `${received} is unknown; ${suggest(String(input), names)}`);
}
