// Puts the bodies of small accessors in place of their calls, in a bundled chunk. The engine inlines only so much into one
// function, and nothing at all while a process is young.
import { attachScopes } from "@rollup/pluginutils";
import { walk } from "estree-walker";
import MagicString from "magic-string";
import { parseAst } from "rolldown/parseAst";

/** In the compiler, what has one of these names and a method of the class is an instance of it. */
const RECEIVERS = { fn: "Fn", from: "Fn", graph: "Graph", bdd: "Bdd", predicates: "Predicates", loops: "Loops" };
const MAX_BODY_LENGTH = 200;
const WITHOUT_EFFECT = /^(Identifier|Literal|(This|Member|Binary|Logical|Conditional|Unary|Parenthesized)Expression)$/;

/** Gives the new code. Classes in `exported` may have subclasses elsewhere. */
export function inlineAccessors(code, exported = []) {
  const program = parseAst(code);
  const accessors = findAccessors(program, code, exported);
  const output = new MagicString(code);
  const textOf = (node) => code.slice(node.start, node.end);
  const outermost = attachScopes(program, "scope");
  let scope = outermost;
  /** For each function around the walk, the class that its `this` has, if that is known. */
  const owners = [];
  let outerClass;
  const isLocal = (name, from = scope) =>
    from !== outermost && (name in from.declarations || isLocal(name, from.parent));

  walk(program, {
    enter(node, parent, key) {
      if (parent === program) outerClass = classOf(node);
      if (hasOwnThis(node)) owners.push(outerClass?.members.includes(parent) && !parent.static && outerClass.name);
      scope = node.scope ?? scope;
      if (node.type !== "CallExpression" || node.optional || key === "callee") return;
      const accessor = accessors.get(calleeKey(node.callee, owners.at(-1), isLocal));
      const given = [node.callee.object, ...node.arguments];
      if (!accessor || !suits(accessor, given) || accessor.globals.some((name) => isLocal(name))) return;
      const parts = accessor.parts.map((part) => (typeof part === "string" ? part : `(${textOf(given[part])})`));
      output.overwrite(node.start, node.end, `(${parts.join("")})`);
      this.skip();
    },
    leave(node) {
      if (hasOwnThis(node)) owners.pop();
      if (node.scope) scope = scope.parent;
    },
  });
  // An accessor that calls another becomes fit in a later round.
  return output.hasChanged() ? inlineAccessors(output.toString(), exported) : code;
}

function hasOwnThis({ type }) {
  return type === "FunctionExpression" || type === "FunctionDeclaration" || type === "ClassBody";
}

function calleeKey(callee, owner, isLocal) {
  if (callee.type === "Identifier") return isLocal(callee.name) ? undefined : callee.name;
  if (callee.type !== "MemberExpression" || callee.computed || callee.optional) return undefined;
  const { object, property } = callee;
  const receiver = object.name ?? (object.computed ? undefined : object.property?.name);
  return `${object.type === "ThisExpression" ? owner : RECEIVERS[receiver]}.${property.name}`;
}

/** Nothing has an effect, so order doesn't matter. An argument that takes work must not be repeated. */
function suits({ parts, parameters }, given) {
  const fits = (argument, index) =>
    argument === undefined ||
    (hasNoEffect(argument) && (isPath(argument) || parts.filter((part) => part === index).length <= 1));
  return given.length === parameters && given.every(fits);
}

function isPath(node) {
  if (node.type === "MemberExpression") return !node.computed && isPath(node.object);
  return node.type === "Identifier" || node.type === "Literal" || node.type === "ThisExpression";
}

function hasNoEffect(expression) {
  let isPlain = true;
  walk(expression, {
    enter(node) {
      isPlain &&= WITHOUT_EFFECT.test(node.type) && node.operator !== "delete";
    },
  });
  return isPlain;
}

function classOf(statement) {
  const { id, init } = statement.declarations?.[0] ?? { id: statement.id, init: statement };
  return /^Class/.test(init?.type)
    ? { name: id.name, members: init.body.body, base: init.superClass?.name }
    : undefined;
}

/** By a function's name, or by `Class.method` where no subclass can override it. */
function findAccessors(program, code, exported) {
  const functions = program.body.filter(({ type }) => type === "FunctionDeclaration").map((f) => [f.id.name, f]);
  const classes = program.body.map(classOf).filter(Boolean);
  const methods = classes
    .filter(({ name }) => !exported.includes(name) && !classes.some(({ base }) => base === name))
    .flatMap(({ name, members }) =>
      members
        .filter((member) => member.kind === "method" && !member.static)
        .map(({ key, value }) => [`${name}.${key.name}`, value]),
    );
  return new Map([...functions, ...methods].map(([key, definition]) => [key, accessorOf(definition, code)]));
}

/** The expression that a function returns, as text and places for `this` (0) and its parameters, if that is all it does. */
function accessorOf({ params, body, async, generator }, code) {
  const [{ type, argument: result } = {}] = body.body;
  if (async || generator || type !== "ReturnStatement" || !result || !hasNoEffect(result)) return undefined;
  if (result.end - result.start > MAX_BODY_LENGTH || params.some(({ type }) => type !== "Identifier")) return undefined;
  const names = ["this", ...params.map(({ name }) => name)];
  const parts = [];
  const globals = [];
  let at = result.start;
  walk(result, {
    enter(node, parent, key) {
      const name = node.type === "ThisExpression" ? "this" : node.name;
      if (name === undefined || (key === "property" && !parent.computed)) return;
      if (!names.includes(name)) globals.push(name);
      else {
        parts.push(code.slice(at, node.start), names.indexOf(name));
        at = node.end;
      }
    },
  });
  return { parts: [...parts, code.slice(at, result.end)], parameters: names.length, globals };
}
