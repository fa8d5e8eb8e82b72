// `vi.stubEnv` remembers a variable's old value, and `vi.unstubAllEnvs` writes it back at any later time. Across the
// edge of a floor that would bring a real token into it, or a removed home out of it. So those memories are set
// aside while a floor is open, and the ones made under it are forgotten with it.
import { vitestUtilities } from "./vitest-state.js";

/** @typedef {import("./vitest-state.js").Worker} Worker */
/** @typedef {import("./vitest-state.js").Vi} Vi */
/** @typedef {Map<string, unknown>} Memories */

/** Vitest forgets this one when the test asks it to undo its stubs. */
const WITNESS = "STRICTTEST_STUBS";

/**
 * Lets vitest work on a stand-in, so that the environment does not change.
 * @param {Worker} worker
 * @param {object} standIn
 * @param {() => void} work
 * @returns {void}
 */
function withStandIn(worker, standIn, work) {
  const real = /** @type {const} */ ([worker.metaEnv, process.env]);
  // Vitest 3 writes to the second.
  worker.metaEnv = process.env = /** @type {NodeJS.ProcessEnv} */ (standIn);
  try {
    work();
  } finally {
    [worker.metaEnv, process.env] = real;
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
 * @param {Worker} worker
 * @param {import("../types.js").Floor} floor
 * @returns {void}
 */
export function setStubsAside(worker, floor) {
  const vi = vitestUtilities();
  if (!vi) return;
  const earlier = takeMemories(worker, vi);
  if (earlier.size > 0) putMemories(worker, vi, new Map([[WITNESS, undefined]]));
  floor.around = (release) => {
    const wereUndone = !takeMemories(worker, vi).has(WITNESS);
    release();
    if (floor.isAbandoned || earlier.size === 0) return;
    putMemories(worker, vi, earlier);
    if (wereUndone) vi.unstubAllEnvs();
  };
}
