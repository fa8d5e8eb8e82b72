// What outlives a module: jest and vitest load the package again for each file and after `resetModules`.
import { load, mainContext, ownFolder } from "./addon.js";

export const realGlobal = /** @type {typeof globalThis & Record<symbol, any>} */ (mainContext());
export const realProcess = realGlobal.process;

const key = Symbol.for(`stricttest ${ownFolder(realProcess)}`);
export const isFirstLoad = !realGlobal[key];
if (isFirstLoad) {
  const { chdir, nextTick } = realProcess;
  const value = {
    ...load(realProcess),
    isWorker: false,
    isGuarded: false,
    lastId: 0,
    atLoad: { chdir, nextTick },
    parts: new Map(),
  };
  Object.defineProperty(realGlobal, key, { value });
}

/**
 * @typedef {object} Thread
 * @property {import("./types.js").Native} native
 * @property {string} file The addon's path.
 * @property {boolean} isWorker
 * @property {boolean} isGuarded
 * @property {number} lastId The number of the last test or floor that began.
 * @property {Pick<NodeJS.Process, "chdir" | "nextTick">} atLoad A test may mock these later.
 * @property {Map<string, any>} parts
 */

/** @type {Thread} */
export const thread = realGlobal[key];
export const { native } = thread;

/**
 * A module's own state, made once for the thread.
 * @template T
 * @param {string} name
 * @param {() => T} create
 * @returns {T}
 */
export function perThread(name, create) {
  if (!thread.parts.has(name)) thread.parts.set(name, create());
  return thread.parts.get(name);
}

/** @returns {number} */
export const nextId = () => ++thread.lastId;

/**
 * Whether something else has loaded one of Node's own modules. Loading one only to ask would cost every test file.
 * @param {string} name
 * @returns {boolean | undefined} Nothing if Node does not tell.
 */
export function hasLoaded(name) {
  const { moduleLoadList } = /** @type {{ moduleLoadList?: string[] }} */ (realProcess);
  return moduleLoadList?.includes("NativeModule fs") ? moduleLoadList.includes(`NativeModule ${name}`) : undefined;
}
