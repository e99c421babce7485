import { OPTIONAL_PASSES } from "../../compile.js";
import { suggest } from "../../formats/messages.js";
import { UsageError } from "../outcome.js";

export function checkDisabled(passes: readonly string[] = []): void {
  const wrong = passes.find((pass) => !OPTIONAL_PASSES.includes(pass));
  if (wrong !== undefined)
    throw new UsageError(`--disable: "${wrong}" is no optional pass; ${suggest(wrong, OPTIONAL_PASSES)}`);
}
