import { CodeError, InputError } from "../../isa/errors.js";
import type { Problem, Project } from "../protocol.js";

export function describeError(error: unknown): string {
  return error instanceof InputError ? error.message : `internal error: ${error}. This is a fault in wavelift`;
}

/** Errors give their places in words, as `file:line:column` or, for the job's own JSON, as `line L, column C`. */
function placed(message: string, { files, main }: Project): Problem {
  const inJson = /^line (\d+), column (\d+): (.*)/.exec(message);
  if (inJson) return { message: inJson[3], place: { file: main, line: Number(inJson[1]), column: Number(inJson[2]) } };
  const inText = /^(.*?):(\d+):(\d+): (.*)/.exec(message);
  const file = files.filter(({ name }) => inText?.[1].endsWith(name)).sort((x, y) => y.name.length - x.name.length)[0];
  if (!inText || !file) return { message };
  return { message: inText[4], place: { file: file.name, line: Number(inText[2]), column: Number(inText[3]) } };
}

/** `isShown` says whether the error's pcs are those of the shader in view. */
export function problemsOf(error: unknown, project: Project, isShown: boolean): Problem[] {
  if (error instanceof CodeError && isShown) return error.problems.map(({ pc, cause }) => ({ pc, message: cause }));
  return describeError(error)
    .split("\n")
    .map((line) => placed(line, project));
}
