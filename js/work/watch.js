// Follows each timer, file operation, child and socket of this thread. Counts would not do: the runner has timers of
// its own, and one that ends would hide one that begins. `init` and `before` run for all the work of the code under
// test, so they do as little as they can.
import { hasLoaded, perThread, realProcess, thread } from "../thread.js";
import { originOf, placeOf, traceTick, traceTimer } from "./call-sites.js";
import { closingStream } from "./file-streams.js";
import { TICK, typeOf, typeOfTick } from "./resources.js";

/**
 * @typedef {object} Started
 * @property {number} asyncId
 * @property {import("./resources.js").ResourceType} type
 * @property {any} resource
 * @property {number} after The last test or floor that had begun.
 * @property {import("./call-sites.js").Trace | undefined} trace
 * @property {import("./file-streams.js").Stream | undefined} closes
 * @property {boolean} hasRun
 */

const FEWEST_TO_PRUNE = 256;
const asyncHooks = () => realProcess.getBuiltinModule("async_hooks");

export const watch = perThread("work", () => ({
  isOn: false,
  /** @type {Started[]} Oldest first. */
  started: [],
  pruneAt: FEWEST_TO_PRUNE,
  /** @type {Map<number, Started>} Those whose callback ends them, or may be a runner's time limit. */
  byAsyncId: new Map(),
  /** Ticks run in order, so of those without a trace only the newest is kept. */
  lastTick: { asyncId: 0, after: -1 },
  /** The last test or floor that had begun when a runner's time limit ran out. */
  missedDeadlineAfter: -1,
  hasStartedWorker: false,
  seesEveryWorker: false,
  /** @type {any[]} Node:test's tests, suites and hooks, until its adapter takes them. */
  nodeTests: [],
  nodeTestCount: 0,
  /** @type {(() => void) | undefined} Runs inside the constructor of each. */
  onNodeTest: undefined,
}));

/** @type {(asyncId: number, name: string, trigger: number, resource: any) => void} */
function init(asyncId, name, _trigger, resource) {
  if (name === "PROMISE") return;
  const type = name === "TickObject" ? typeOfTick(resource) : typeOf(name);
  if (!type) {
    if (name === "Test") noteNodeTest(resource);
    return;
  }
  let trace;
  if (type === TICK) {
    trace = traceTick(init);
    if (!trace) {
      watch.lastTick.asyncId = asyncId;
      watch.lastTick.after = thread.lastId;
      return;
    }
  } else if (type.kind === "timer") {
    trace = traceTimer(resource, init);
  } else if (type.kind === "worker") {
    watch.hasStartedWorker = true;
  }
  const closes = type.kind === "fileOperation" ? closingStream() : undefined;
  const work = { asyncId, type, resource, after: thread.lastId, trace, closes, hasRun: false };
  if (watch.started.length >= watch.pruneAt) prune();
  watch.started.push(work);
  if (type.endsWithCallback || (trace && name === "Timeout")) watch.byAsyncId.set(asyncId, work);
}

/** @type {(asyncId: number) => void} */
function before(asyncId) {
  if (asyncId === watch.lastTick.asyncId) {
    watch.lastTick.after = -1;
    return;
  }
  const work = watch.byAsyncId.get(asyncId);
  if (!work) return;
  watch.byAsyncId.delete(asyncId);
  if (work.type.endsWithCallback) work.hasRun = true;
  else if (originOf(work.trace).isDeadline) watch.missedDeadlineAfter = thread.lastId;
}

/** @type {(resource: object) => void} */
function noteNodeTest(resource) {
  watch.nodeTests.push(resource);
  watch.nodeTestCount++;
  watch.onNodeTest?.();
}

/** @type {(work: Started) => boolean} */
const isOver = (work) => work.hasRun || work.type.isOver(work.resource);

/** @returns {void} */
function prune() {
  // The newest may not be set up yet: a child has no process id while its pipes are being made.
  const firstNew = watch.started.length - FEWEST_TO_PRUNE / 4;
  watch.started = watch.started.filter((work, index) => {
    if (index >= firstNew || !isOver(work)) return true;
    watch.byAsyncId.delete(work.asyncId);
    return false;
  });
  watch.pruneAt = Math.max(FEWEST_TO_PRUNE, 2 * watch.started.length);
}

/**
 * Starts at load and never stops, because a runner sets a test's time limit before the test can ask for a floor.
 * @returns {void}
 */
export function watchWork() {
  if (watch.isOn) return;
  watch.isOn = true;
  watch.seesEveryWorker = hasLoaded("internal/worker") === false;
  const hooks = { init, before, trackPromises: false };
  asyncHooks().createHook(hooks).enable();
}

/**
 * A request that failed before it was sent never calls back, so Node's own list decides. An older Node lists even that one.
 * @returns {boolean}
 */
const hasFileOperation = () => realProcess.getActiveResourcesInfo().some((name) => /^(FSReq|CloseReq)/.test(name));

/**
 * @param {Started} work One that is not over.
 * @returns {boolean} Whether it can still run code of the test.
 */
function isLate({ type, resource, trace, closes }) {
  if (closes?.listenerCount("close") === 0 || type.isIdle?.(resource)) return false;
  if (type.kind === "fileOperation") return type.isTick || hasFileOperation();
  if (type.kind !== "timer") return true;
  if (type.isTick) return originOf(trace).isTests;
  const isCaller = resource === asyncHooks().executionAsyncResource() && !resource._repeat;
  return resource.hasRef() && !isCaller && originOf(trace).isTests;
}

/**
 * @param {number} since A test or a floor.
 * @param {boolean} withSockets
 * @returns {import("../types.js").Work | undefined} The oldest work that began after it, and is not over.
 */
export function pendingWork(since, withSockets) {
  if (watch.missedDeadlineAfter >= since) return { kind: "givenUp" };
  const recent = watch.started.slice(watch.started.findLastIndex(({ after }) => after < since) + 1);
  const found = recent.find((work) => (withSockets || work.type.kind !== "socket") && !isOver(work) && isLate(work));
  if (found) return { kind: found.type.kind, place: placeOf(found.trace) };
  return watch.lastTick.after >= since ? { kind: "timer" } : undefined;
}
