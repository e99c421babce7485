// Moves the code of a bundled ES module into a function. The engine takes a function's variables that nothing assigns
// for constants, but checks a module's variables, and its imports above all, at each use.
import MagicString from "magic-string";
import { parseAst } from "rolldown/parseAst";

/** Gives the new code. The chunk must be in no cycle of imports, and what it exports must never be assigned again. */
export function encloseChunk(code) {
  const body = new MagicString(code);
  const imports = [];
  const imported = [];
  const exported = [];
  for (const { type, start, end, specifiers } of parseAst(code).body) {
    if (type === "ImportDeclaration") {
      imports.push(code.slice(start, end));
      imported.push(...specifiers.map(({ local }) => local.name));
    } else if (type === "ExportNamedDeclaration") {
      exported.push(...specifiers.map(({ local, exported: { name } }) => ({ inside: local.name, outside: name })));
    } else continue;
    body.remove(start, end);
  }
  const values = exported.map(({ inside }) => inside);
  // Names of its own, since a chunk may export what it imports.
  const results = exported.map((_, index) => `$result${index}`);
  return `${imports.join("\n")}
const [${results}] = (function (${imported}) {${body}
return [${values}];
})(${imported});
export { ${exported.map(({ outside }, index) => `${results[index]} as ${outside}`).join(", ")} };
`;
}
