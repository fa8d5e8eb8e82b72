// `vi.stubEnv` remembers a variable's old value, and `vi.unstubAllEnvs` writes it back at any later time. Across the
// edge of a floor that would bring a real token into it, or a removed home out of it. So those memories are set
// aside while a floor is open, and the ones made under it are forgotten with it.
import { perThread } from "../thread.js";

/** @typedef {import("./vitest-state.js").Worker} Worker */
/** @typedef {import("./vitest-state.js").Vi} Vi */
/** @typedef {Map<string, unknown>} Memories */

/** Vitest forgets this one when the test asks it to undo its stubs. */
const WITNESS = "STRICTTEST_STUBS";
const PROBE = "STRICTTEST_PROBE";

/** @type {WeakMap<Vi, boolean>} */
const tried = perThread("vitest-stubs", () => new WeakMap());

/**
 * Lets vitest work on a stand-in, so that the environment does not change.
 * @param {Worker} worker
 * @param {object} standIn
 * @param {() => void} work
 * @returns {void}
 */
function withStandIn(worker, standIn, work) {
  const { metaEnv } = worker;
  const descriptor = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(process, "env"));
  worker.metaEnv = standIn;
  // Vitest 3 writes to this. An assignment would go to a floor's accessor, or fail on a spy's.
  Object.defineProperty(process, "env", { value: standIn, writable: true });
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
 * @returns {Memories}
 */
function takeMemories(worker, vi) {
  /** @type {Memories} */
  const memories = new Map();
  const note = (/** @type {object} */ _, /** @type {string} */ name, /** @type {unknown} */ value = undefined) =>
    Boolean(memories.set(name, value));
  withStandIn(worker, new Proxy({}, { set: note, deleteProperty: note }), () => vi.unstubAllEnvs());
  return memories;
}

/**
 * @param {Worker} worker
 * @param {Vi} vi
 * @param {Memories} memories
 * @returns {void}
 */
function putMemories(worker, vi, memories) {
  withStandIn(worker, Object.fromEntries(memories), () => memories.forEach((_, name) => vi.stubEnv(name, "")));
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
    const standIn = {};
    withStandIn(worker, standIn, () => vi.stubEnv(PROBE, "1"));
    delete process.env?.[PROBE];
    tried.set(vi, PROBE in standIn);
  }
  return tried.get(vi) === true;
}

/**
 * @param {Worker} worker
 * @param {Vi} vi
 * @returns {(release: () => import("../types.js").Released) => void} Runs the floor's release, and puts them back.
 */
export function setStubsAside(worker, vi) {
  const earlier = takeMemories(worker, vi);
  earlier.delete(PROBE);
  if (earlier.size > 0) putMemories(worker, vi, new Map([[WITNESS, undefined]]));
  return (release) => {
    const wereUndone = !takeMemories(worker, vi).has(WITNESS);
    if (release().isSheltered || earlier.size === 0) return;
    putMemories(worker, vi, earlier);
    if (wereUndone) vi.unstubAllEnvs();
  };
}
