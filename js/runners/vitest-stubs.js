// `vi.stubEnv` remembers a variable's old value, and `vi.unstubAllEnvs` writes it back at any later time. Across the
// edge of a floor that would bring a real token into it, or a removed home out of it. So those old values are set
// aside while a floor is open, and the ones made under it are forgotten with it.
import { perThread } from "../thread.js";

/** @typedef {import("./vitest-state.js").Worker} Worker */
/** @typedef {import("./vitest-state.js").Vi} Vi */
/** @typedef {Map<string, unknown>} OldValues */

/** Vitest forgets this one when the test asks it to undo its stubs. */
const MARKER = "STRICTTEST_STUBS";
const PROBE = "STRICTTEST_PROBE";

/** @type {WeakMap<Vi, boolean>} */
const tried = perThread("vitest-stubs", () => new WeakMap());

/**
 * Lets vitest work on a fake environment, so that the environment does not change.
 * @param {Worker} worker
 * @param {object} fakeEnv
 * @param {() => void} work
 * @returns {void}
 */
function withFakeEnv(worker, fakeEnv, work) {
  const { metaEnv } = worker;
  const descriptor = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(process, "env"));
  worker.metaEnv = fakeEnv;
  // Vitest 3 writes to this. An assignment would go to a floor's accessor, or fail on a spy's.
  Object.defineProperty(process, "env", { value: fakeEnv, writable: true });
  try {
    work();
  } finally {
    worker.metaEnv = metaEnv;
    Object.defineProperty(process, "env", descriptor);
  }
}

/**
 * @param {Worker} worker
 * @param {Vi} vi
 * @returns {OldValues}
 */
function takeOldValues(worker, vi) {
  /** @type {OldValues} */
  const oldValues = new Map();
  const note = (/** @type {object} */ _, /** @type {string} */ name, /** @type {unknown} */ value = undefined) =>
    Boolean(oldValues.set(name, value));
  withFakeEnv(worker, new Proxy({}, { set: note, deleteProperty: note }), () => vi.unstubAllEnvs());
  return oldValues;
}

/**
 * @param {Worker} worker
 * @param {Vi} vi
 * @param {OldValues} oldValues
 * @returns {void}
 */
function putOldValues(worker, vi, oldValues) {
  withFakeEnv(worker, Object.fromEntries(oldValues), () => oldValues.forEach((_, name) => vi.stubEnv(name, "")));
}

/**
 * Whether vitest keeps its stubs in the way that this module counts on. Only trying tells.
 * @param {Worker} worker
 * @param {Vi} vi
 * @returns {boolean}
 */
export function canSetStubsAside(worker, vi) {
  if (!tried.has(vi)) {
    /** @type {Record<string, string>} */
    const fakeEnv = {};
    withFakeEnv(worker, fakeEnv, () => vi.stubEnv(PROBE, "1"));
    delete process.env?.[PROBE];
    tried.set(vi, PROBE in fakeEnv);
  }
  return tried.get(vi) === true;
}

/**
 * @param {Worker} worker
 * @param {Vi} vi
 * @returns {(release: () => import("../types.js").Released) => void} Runs the floor's release, and puts them back.
 */
export function setStubsAside(worker, vi) {
  const earlier = takeOldValues(worker, vi);
  earlier.delete(PROBE);
  if (earlier.size > 0) putOldValues(worker, vi, new Map([[MARKER, undefined]]));
  return (release) => {
    const wereUndone = !takeOldValues(worker, vi).has(MARKER);
    if (release() === "toFallbackFloor" || earlier.size === 0) return;
    putOldValues(worker, vi, earlier);
    if (wereUndone) vi.unstubAllEnvs();
  };
}
