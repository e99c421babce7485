#!/usr/bin/env node
/**
 * Starts the bundled command line, from the bytecode that the build left beside each of its files. Parsing them would take
 * longer than compiling a shader. Another version of Node rejects the bytecode, and parses after all.
 */

import fs = require("node:fs");
import path = require("node:path");
import vm = require("node:vm");

const BUNDLE = path.join(__dirname, "../bundle");
const loaded = new Map<string, object>();

/** What most runs ask for and never use: a pool's processes, the assembler and the reader of code objects. */
const LOADED_ON_USE = ["node:child_process", "./assembler.js", "./codeObjects.js"];

/** The file, which the build keeps to ASCII, as a function of what CommonJS gives a module. */
function scriptOf(filename: string, cachedData?: Buffer): vm.Script {
  const source = `(function (exports, require, __filename) {${fs.readFileSync(filename, "latin1")}\n})`;
  return new vm.Script(source, { filename, cachedData });
}

function runInto(exports: object, name: string): void {
  if (!name.startsWith("./")) {
    Object.assign(exports, require(name));
    return;
  }
  const filename = path.join(BUNDLE, name);
  const bytecode = fs.existsSync(`${filename}.bytecode`) ? fs.readFileSync(`${filename}.bytecode`) : undefined;
  scriptOf(filename, bytecode).runInThisContext()(exports, load, filename);
}

/** Fills the object when it is first asked for something. After that it is a plain one, and as quick. */
function runOnUse(exports: Record<string | symbol, unknown>, name: string): void {
  const get = (_: object, key: string | symbol): unknown => {
    Object.setPrototypeOf(exports, Object.prototype);
    runInto(exports, name);
    return exports[key];
  };
  Object.setPrototypeOf(exports, new Proxy({}, { get }));
}

function load(name: string): unknown {
  const isDeferred = LOADED_ON_USE.includes(name);
  if (!isDeferred && !name.startsWith("./")) return require(name);
  if (!loaded.has(name)) {
    const exports = {};
    loaded.set(name, exports);
    (isDeferred ? runOnUse : runInto)(exports, name);
  }
  return loaded.get(name);
}

if (require.main === module) load("./main.js");

export = { scriptOf };
