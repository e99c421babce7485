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

const BEFORE = "(function (exports, require, __filename) {";
const AFTER = "\n})";

/** Every file is read into this one buffer, since touching new memory takes longer than reading. */
let scratch = Buffer.allocUnsafeSlow(2 << 20);

/** Gives the file's bytes between the two texts. They last until the next file is read. */
function readBetween(before: string, filename: string, after: string): Buffer {
  const file = fs.openSync(filename, "r");
  try {
    const length = before.length + fs.fstatSync(file).size + after.length;
    if (length > scratch.length) scratch = Buffer.allocUnsafeSlow(length);
    let end = scratch.write(before, "latin1");
    for (let count = 1; count > 0; end += count) count = fs.readSync(file, scratch, end, length - end, null);
    return scratch.subarray(0, end + scratch.write(after, end, "latin1"));
  } finally {
    fs.closeSync(file);
  }
}

/** The file, which the build keeps to ASCII, as a function of what CommonJS gives a module. */
function scriptOf(filename: string): vm.Script {
  const source = readBetween(BEFORE, filename, AFTER).toString("latin1");
  const bytecode = `${filename}.bytecode`;
  return new vm.Script(source, {
    filename,
    cachedData: fs.existsSync(bytecode) ? readBetween("", bytecode, "") : undefined,
  });
}

function runInto(exports: object, name: string): void {
  if (!name.startsWith("./")) {
    Object.assign(exports, require(name));
    return;
  }
  const filename = path.join(BUNDLE, name);
  scriptOf(filename).runInThisContext()(exports, load, filename);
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
