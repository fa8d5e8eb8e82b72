// What outlives a module: jest and vitest load the package again for each file and after `resetModules`.
import { load, mainContext, ownFolder } from "./addon.js";

/**
 * @typedef {object} Thread
 * @property {import("./types.js").Native} native
 * @property {string} file The addon's path.
 * @property {boolean} isWorker
 * @property {NodeJS.ProcessEnv} firstEnv What `process.env` was when the package was first loaded.
 * @property {import("./types.js").Host["environments"]} environments
 * @property {WeakMap<object, boolean>} probed What `isProcessEnv` has found.
 * @property {WeakMap<object, import("./types.js").Floor>} floors
 * @property {number} lastId
 * @property {boolean} [checksAtExit]
 * @property {string} [suspect] What first wrote into the home of the process floor, where a runner tells.
 */

const realGlobal = /** @type {typeof globalThis & Record<symbol, Thread>} */ (mainContext());
export const realProcess = realGlobal.process;

/**
 * Whether writing to this object writes the environment of the process itself. Only trying tells.
 * @param {NodeJS.ProcessEnv} env
 * @returns {boolean}
 */
export function isProcessEnv(env) {
  let known = thread.probed.get(env);
  if (known === undefined) {
    Reflect.set(env, "STRICTTEST_PROBE", "1");
    known = native.isProcessVariable("STRICTTEST_PROBE");
    Reflect.deleteProperty(env, "STRICTTEST_PROBE");
    thread.probed.set(env, known);
  }
  return known;
}

const key = Symbol.for(`stricttest ${ownFolder(realProcess)}`);
export const isFirstLoad = !realGlobal[key];
if (isFirstLoad) {
  /** @type {Thread} */
  const value = {
    ...load(realProcess),
    isWorker: false,
    firstEnv: realProcess.env,
    environments: [undefined],
    probed: new WeakMap(),
    floors: new WeakMap(),
    lastId: 0,
  };
  Object.defineProperty(realGlobal, key, { value });
}
export const thread = realGlobal[key];
export const { native } = thread;

// Loading `worker_threads` takes longer than all the rest, so it is asked only when there is a sign of a worker.
if (isFirstLoad && ("disabled" in realProcess.abort || !isProcessEnv(realProcess.env))) {
  thread.isWorker = !realProcess.getBuiltinModule("worker_threads").isMainThread;
}
