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

/** The file, which the build keeps to ASCII, as a function of what CommonJS gives a module. */
function scriptOf(filename: string, cachedData?: Buffer): vm.Script {
  const source = `(function (exports, require, __filename) {${fs.readFileSync(filename, "latin1")}\n})`;
  return new vm.Script(source, { filename, cachedData });
}

/** Commander asks for a module that takes milliseconds to load, and that only a pool of workers uses. */
function loadedOnUse(name: string): object {
  return new Proxy({}, { get: (_, key) => require(name)[key] });
}

function load(name: string): unknown {
  if (name === "node:child_process") return loadedOnUse(name);
  if (!name.startsWith("./")) return require(name);
  if (!loaded.has(name)) {
    const filename = path.join(BUNDLE, name);
    const bytecode = fs.existsSync(`${filename}.bytecode`) ? fs.readFileSync(`${filename}.bytecode`) : undefined;
    loaded.set(name, {});
    scriptOf(filename, bytecode).runInThisContext()(loaded.get(name), load, filename);
  }
  return loaded.get(name);
}

if (require.main === module) load("./main.js");

export = { scriptOf };
