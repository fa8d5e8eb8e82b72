// What outlives a module: jest and vitest load the package again for each file and after `resetModules`.
"use strict";

const { load } = require("./addon.cjs");

/**
 * @typedef {object} Thread
 * @property {import("./native.js").Native} native
 * @property {string} file The addon's path.
 * @property {boolean} isWorker
 * @property {NodeJS.ProcessEnv} firstEnv What `process.env` was when the package was first loaded.
 * @property {import("./native.js").Host["environments"]} environments
 * @property {WeakMap<object, boolean>} isProcessEnv
 * @property {WeakMap<object, import("./native.js").Floor>} floors
 * @property {number} lastId
 * @property {boolean} [isAttached]
 * @property {boolean} [checksAtExit]
 * @property {string} [suspect] What first wrote into the home of the process floor, where a runner tells.
 */

// Jest runs tests in a context of their own, whose `process` is a copy.
/** @type {typeof globalThis & Record<symbol, Thread>} */
const realGlobal = require("node:vm").runInThisContext("globalThis");
const realProcess = realGlobal.process;

/** @returns {Thread} */
function start() {
  return {
    ...load(realProcess),
    isWorker: !realProcess.getBuiltinModule("worker_threads").isMainThread,
    firstEnv: realProcess.env,
    environments: [undefined],
    isProcessEnv: new WeakMap(),
    floors: new WeakMap(),
    lastId: 0,
  };
}

const key = Symbol.for(`stricttest ${__dirname}`);
if (!realGlobal[key]) Object.defineProperty(realGlobal, key, { value: start() });
const thread = realGlobal[key];

module.exports = { thread, native: thread.native, realProcess };
