// Finds every object that stands for the environment in this thread.
import { isFirstLoad, native, perThread, realProcess, thread } from "./thread.js";
import { watch } from "./work/watch.js";

/** @typedef {import("./types.js").Environments} Environments */

const state = perThread("environments", () => ({
  /** What `process.env` was when the package was first loaded. */
  first: realProcess.env,
  /** @type {Environments["objects"]} */
  objects: [undefined],
  /** @type {WeakMap<object, boolean>} */
  probed: new WeakMap(),
}));

// A suite may swap `process.env` for a copy and swap this one back in mid-test.
const envAtLoad = process.env;

// Loading `worker_threads` takes longer than all the rest, so it is asked only when there is a sign of a worker.
if (isFirstLoad && ("disabled" in realProcess.abort || !isProcessEnv(realProcess.env))) {
  thread.isWorker = !realProcess.getBuiltinModule("worker_threads").isMainThread;
}

/**
 * Whether writing to this object writes the environment of the process itself. Only trying tells.
 * @param {NodeJS.ProcessEnv} env
 * @returns {boolean}
 */
function isProcessEnv(env) {
  let known = state.probed.get(env);
  if (known === undefined) {
    Reflect.set(env, "STRICTTEST_PROBE", "1");
    known = native.isProcessVariable("STRICTTEST_PROBE");
    Reflect.deleteProperty(env, "STRICTTEST_PROBE");
    state.probed.set(env, known);
  }
  return known;
}

/**
 * @param {NodeJS.ProcessEnv} env
 * @returns {boolean}
 */
export const isThreadsOwn = (env) => (thread.isWorker ? env === state.first : isProcessEnv(env));

/** @returns {Environments["role"]} */
function role() {
  if (thread.isWorker) return "worker";
  if (watch.hasStartedWorker) return "mainWithOthers";
  return watch.seesEveryWorker ? "mainAlone" : "mainPerhapsAlone";
}

/** @returns {Environments["obstacle"]} */
function obstacle() {
  if (realProcess.versions.bun) return "bun";
  if (thread.isWorker && isProcessEnv(state.first)) return "sharedEnvironment";
  return state.objects.every((env) => !env || Object.isExtensible(env)) ? undefined : "frozenEnvironment";
}

/**
 * @param {number} inUse How many of the last answer keep their indexes.
 * @returns {Environments}
 */
export function environments(inUse) {
  const { objects } = state;
  objects.length = Math.max(1, inUse);
  let visible = 0;
  for (const env of [state.first, envAtLoad, realProcess.env, process.env]) {
    // A mocked getter may return nothing.
    if (Object(env) !== env) continue;
    if (isThreadsOwn(env)) objects[0] = env;
    if (!objects.includes(env)) objects.push(env);
    visible = objects.indexOf(env);
  }
  return { objects, visible, role: role(), obstacle: obstacle() };
}
