// Under a floor `process.env` is an accessor, so that `process.env = { ...savedAtLoad }` cannot bring the real
// environment back. Jest's own `process` is left alone: `jest.replaceProperty` refuses an accessor.
import { isThreadsOwn } from "./environments.js";
import { call } from "./errors.js";
import { host } from "./host.js";
import { hasLoaded, native, perThread, realProcess } from "./thread.js";

const state = perThread("assigned-env", () => ({
  value: realProcess.env,
  isForGood: false,
  hasAdaptedMocks: false,
  get: () => state.value,
  set: (/** @type {NodeJS.ProcessEnv} */ env) => void (state.value = admit(env)),
}));

const descriptor = () => Object.getOwnPropertyDescriptor(realProcess, "env");

/**
 * @param {NodeJS.ProcessEnv} env
 * @returns {NodeJS.ProcessEnv} The object itself, or a mended copy. The suite may need the original again.
 */
function admit(env) {
  if (Object(env) !== env || isThreadsOwn(env)) return env;
  const changes = call(() => native.admitAssigned(host, env));
  if (changes.length === 0) return env;
  const copy = { ...env };
  for (const [name, value] of changes) {
    if (value === null) delete copy[name];
    else copy[name] = value;
  }
  return copy;
}

/** @returns {void} */
function removeAccessor() {
  if (descriptor()?.get !== state.get) return;
  Object.defineProperty(realProcess, "env", { value: state.value, writable: true });
}

/**
 * `mock.property` of node:test throws when it restores an accessor, so it must find a plain value.
 * @returns {void}
 */
function adaptNodeTestMocks() {
  state.hasAdaptedMocks = true;
  const tracker = Object.getPrototypeOf(realProcess.getBuiltinModule("node:test").mock);
  const original = tracker.property;
  if (!original) return;
  tracker.property = function property(
    /** @type {unknown} */ object,
    /** @type {unknown} */ name,
    /** @type {any[]} */ ...value
  ) {
    if (object !== realProcess || name !== "env") return original.call(this, object, name, ...value);
    removeAccessor();
    return original.call(this, object, name, ...value.map(admit));
  };
}

/**
 * @param {boolean} [isForGood]
 * @returns {void}
 */
export function watchAssignments(isForGood = false) {
  state.isForGood ||= isForGood;
  const current = descriptor();
  // Otherwise it is ours already, or a mock's.
  if (!current?.writable || !current.configurable) return;
  if (!state.hasAdaptedMocks && hasLoaded("test")) adaptNodeTestMocks();
  state.value = current.value;
  Object.defineProperty(realProcess, "env", { get: state.get, set: state.set });
}

/** @returns {void} */
export function stopWatchingAssignments() {
  if (!state.isForGood) removeAccessor();
}
