// Follows the timers, file operations, children and sockets of this thread by identity. Counts would not do: the
// runner has timers of its own, and one that ends hides one that begins.
import { hasLoaded, perThread, realProcess, thread } from "../thread.js";
import { closingStream } from "./file-streams.js";
import { sortOf } from "./sorts.js";
import { originOf, traceTimer } from "./timers.js";

/**
 * @typedef {object} Started
 * @property {import("./sorts.js").Sort} sort
 * @property {any} resource
 * @property {number} after The last test or floor that had begun.
 * @property {import("./timers.js").Trace} [trace]
 * @property {import("./file-streams.js").Stream} [closes]
 */

const FEWEST_TO_PRUNE = 256;

const state = perThread("work", () => ({
  isWatching: false,
  /** @type {Map<number, Started>} */
  started: new Map(),
  pruneAt: FEWEST_TO_PRUNE,
  /** The last test or floor that had begun when a runner's time limit ran out. */
  missedDeadlineAfter: 0,
  hasStartedWorker: false,
  beganBeforeAnyWorker: false,
  /** @type {any[]} Node:test's tests, suites and hooks, until its adapter takes them. */
  nodeTests: [],
  nodeTestCount: 0,
  /** @type {(() => void) | undefined} */
  onNodeTest: undefined,
}));

/**
 * @param {number} asyncId
 * @param {string} type
 * @param {number} _trigger
 * @param {object} resource
 * @returns {void}
 */
function init(asyncId, type, _trigger, resource) {
  if (type === "PROMISE") return;
  if (type === "Test") {
    state.nodeTests.push(resource);
    state.nodeTestCount++;
    state.onNodeTest?.();
    return;
  }
  const sort = sortOf(type, resource);
  if (!sort) return;
  if (sort.kind === "worker") state.hasStartedWorker = true;
  if (state.started.size >= state.pruneAt) prune();
  const trace = sort.kind === "timer" ? traceTimer(init) : undefined;
  const closes = sort.kind === "fileOperation" ? closingStream() : undefined;
  state.started.set(asyncId, { sort, resource, after: thread.lastId, trace, closes });
}

/**
 * @param {number} asyncId
 * @returns {void}
 */
function before(asyncId) {
  const work = state.started.get(asyncId);
  if (!work) return;
  if (work.sort.canBeDeadline && work.trace && originOf(work.trace).isDeadline) {
    state.missedDeadlineAfter = thread.lastId;
  }
  if (work.sort.endsWithCallback) state.started.delete(asyncId);
}

/** @returns {void} */
function prune() {
  for (const [asyncId, { sort, resource }] of state.started) {
    if (sort.isOver(resource)) state.started.delete(asyncId);
  }
  state.pruneAt = Math.max(FEWEST_TO_PRUNE, 2 * state.started.size);
}

/**
 * Starts at load and never stops, because a runner sets a test's time limit before the test can ask for a floor.
 * @returns {void}
 */
export function watchWork() {
  if (state.isWatching) return;
  state.isWatching = true;
  state.beganBeforeAnyWorker = hasLoaded("internal/worker") === false;
  const hooks = { init, before, trackPromises: false };
  realProcess.getBuiltinModule("async_hooks").createHook(hooks).enable();
}

/** @returns {boolean} */
export const hasStartedWorker = () => state.hasStartedWorker;

/** @returns {boolean} */
export const seesEveryWorker = () => state.beganBeforeAnyWorker;

/** @returns {number} How many tests, suites and hooks node:test has made. */
export const nodeTestCount = () => state.nodeTestCount;

/** @returns {any[]} Those made since the last call. */
export const takeNodeTests = () => state.nodeTests.splice(0);

/**
 * @param {(() => void) | undefined} listener Runs inside the constructor of each.
 * @returns {void}
 */
export function onNodeTest(listener) {
  state.onNodeTest = listener;
}

/**
 * A request that failed before it was sent never calls back, so Node's own list has the last word. Node 22
 * lists even that one.
 * @returns {boolean}
 */
const hasFileOperation = () => realProcess.getActiveResourcesInfo().some((name) => /^(FSReq|CloseReq)/.test(name));

/**
 * @param {Started} work One that is not over.
 * @returns {import("../types.js").Work | undefined} Nothing if it is not the test's, or keeps nothing waiting.
 */
function describe({ sort, resource, trace, closes }) {
  if (closes?.listenerCount("close") === 0) return undefined;
  if (sort.kind === "fileOperation" && !sort.isTick && !hasFileOperation()) return undefined;
  if (!trace) return { kind: sort.kind };
  if (!sort.isTick && !resource.hasRef()) return undefined;
  const isCaller = resource === realProcess.getBuiltinModule("async_hooks").executionAsyncResource();
  if (isCaller && !resource._repeat) return undefined;
  const { isTests, isIndirect, place } = originOf(trace);
  // Those pass on a test's output and results in ticks.
  if (sort.isTick && isIndirect) return undefined;
  return isTests ? { kind: sort.kind, place } : undefined;
}

/**
 * @param {number} since
 * @returns {import("../types.js").Work[]} The first of each kind.
 */
export function pendingWork(since) {
  /** @type {import("../types.js").Work[]} */
  const pending = [];
  if (state.missedDeadlineAfter >= since) pending.push({ kind: "missedDeadline" });
  for (const [asyncId, work] of state.started) {
    if (work.after < since) continue;
    if (work.sort.isOver(work.resource)) {
      state.started.delete(asyncId);
    } else if (!pending.some(({ kind }) => kind === work.sort.kind)) {
      const found = describe(work);
      if (found) pending.push(found);
    }
  }
  return pending;
}
