// node:test runs `after` hooks first in, first out, skips the rest when one throws, and then aborts the test's
// signal. So a floor is released in a hook that is known to be the last, where an error can still fail the test, and
// otherwise at the abort, which always comes.
import { addToError, blockedError, takeBlocks } from "../blocks.js";
import { call } from "../errors.js";
import { host } from "../host.js";
import { isolatesEachTest, runsAllNodeTests } from "../process-floor.js";
import { startTest } from "../running-tests.js";
import { apply, release } from "../test-floor.js";
import { hasLoaded, native, perThread, realProcess, thread } from "../thread.js";
import { outlastPromises } from "../work/promises.js";
import { watch } from "../work/watch.js";
import { claimOf, endedClaim, knownClaim, remember } from "./handles.js";
import * as internals from "./node-test-internals.js";

export { strayHook } from "./node-test-internals.js";

/** @typedef {import("../types.js").Outcome} Outcome */
/**
 * @typedef {import("node:test").TestContext
 *   & { passed?: boolean, error?: { message: string, failureType?: string, cause?: unknown } | null }} Context
 */

/** After these the test's own function has returned or thrown. */
const ENDED = ["testCodeFailure", "subtestsFailed", "hookFailed", "expectedFailure", "callbackAndPromisePresent"];
/** After these the signal aborts first, the hooks run afterwards, and the test's code goes on. */
const GIVEN_UP = ["testTimeoutFailure", "cancelledByParent", "testAborted"];
/** These are handled in the same order. */
const INTERRUPTED = ["uncaughtException", "unhandledRejection"];
/** Two copies of this package would otherwise make way for each other without end. */
const MOST_ROUNDS = 10;
const ROOT = "<root>";

/**
 * @typedef {object} Known What is kept for each test.
 * @property {boolean} isFollowed
 * @property {number[]} ids Its own number, and those of all its floors.
 * @property {number[]} [toRelease] Innermost first. A helper's own `{ after }` gives a test a second floor.
 * @property {string[]} blocks
 */

/** @type {WeakMap<Context, Known>} */
const tests = perThread("node-test", () => new WeakMap());
/** @type {{ hasHook?: boolean, isolate?: (t: Context) => void }} */
const everyTest = perThread("node-test-hook", () => ({}));

/** @type {(t: Context) => Known} */
function about(t) {
  const known = tests.get(t) ?? { isFollowed: false, ids: [], blocks: [] };
  tests.set(t, known);
  return known;
}

/**
 * @param {any} t
 * @returns {t is Context}
 */
export function isContext(t) {
  return typeof t?.after === "function" && typeof t.diagnostic === "function" && t.signal !== undefined;
}

/**
 * @param {Context} t
 * @returns {Outcome}
 */
function outcomeOf(t) {
  if (!t.error) return t.passed === true ? "passed" : "unknownRunner";
  const { failureType = "", cause } = t.error;
  const hookTimedOut = typeof cause === "string" && /^test timed out after \d/.test(cause);
  if (GIVEN_UP.includes(failureType) || hookTimedOut) return "givenUp";
  if (INTERRUPTED.includes(failureType)) return "interrupted";
  return ENDED.includes(failureType) ? "ended" : "unknownRunner";
}

/**
 * @param {Context} t
 * @returns {Omit<import("../types.js").Test, "id">}
 */
function describe(t) {
  const place = { file: t.filePath, isOnlyFile: !runsAllNodeTests() };
  if (t.fullName === ROOT) return { ...place, prefixOfInner: "" };
  return { ...place, name: t.fullName, prefixOfInner: `${t.fullName} > ` };
}

/**
 * Reports a test that may never ask for a floor itself. It can still outlive the one around it.
 * @param {any} t
 * @returns {void}
 */
function follow(t) {
  const known = about(t);
  if (known.isFollowed) return;
  known.isFollowed = true;
  const { id, end } = startTest(describe(t));
  known.ids.push(id);
  t.signal.addEventListener("abort", () => end(outcomeOf(t)));
  if (thread.isGuarded) known.toRelease ??= arrangeEnd(t);
}

/**
 * Adds what the guard has blocked to the test's error, if it has one by now.
 * @param {Context} t
 * @returns {import("../types.js").Blocks | undefined} The new ones.
 */
function addBlocks(t) {
  const known = about(t);
  const blocks = takeBlocks(known.ids);
  if (blocks) known.blocks.push(blocks.text);
  for (const text of known.blocks) {
    // Some reporters print the wrapper, and others what the test threw.
    if (addToError(t.error, text) && !addToError(t.error?.cause, text))
      Reflect.set(t.error ?? {}, "cause", t.error?.message);
  }
  return blocks;
}

/**
 * @param {Context} t
 * @returns {import("../types.js").Claim}
 */
export function claimContext(t) {
  if (t.signal.aborted) return endedClaim();
  const isBesideOthers = !about(t).isFollowed && internals.runsConcurrently();
  return claimOf(t, { ...describe(t), isBesideOthers }, (id) => releaseLast(t, id));
}

/**
 * @param {Context} t
 * @param {number} id
 * @returns {void}
 */
function releaseLast(t, id) {
  if (t.signal.aborted) releaseOnAbort(t, id);
  const known = about(t);
  known.ids.push(id);
  const ids = (known.toRelease ??= arrangeEnd(t));
  ids.push(id);
  ids.sort((a, b) => b - a);
}

/**
 * @param {Context} t
 * @returns {number[]} The floors to release, for the caller to fill.
 */
function arrangeEnd(t) {
  /** @type {number[]} */
  const ids = [];
  t.signal.addEventListener("abort", () => {
    addBlocks(t);
    ids.forEach((id) => releaseOnAbort(t, id));
  });
  t.beforeEach(follow);
  t.after(() => {
    afterTheOthers(t, MOST_ROUNDS, (isLast) => {
      const willAbort = !t.signal.aborted && t.fullName !== ROOT;
      if (isLast || !willAbort) for (let id; (id = ids.shift());) release(id, outcomeOf(t));
      const blocks = addBlocks(t);
      if (blocks?.failsTest && !t.error) throw blockedError(blocks.text);
    });
    return outlastPromises();
  });
  return ids;
}

/**
 * A hook that is added from inside a hook runs after the others. Those may add more, and then it has to go again.
 * @param {Context} t
 * @param {number} rounds
 * @param {(isLast: boolean) => void} finish Is told whether it is certain that no hook follows.
 * @returns {void}
 */
function afterTheOthers(t, rounds, finish) {
  const before = watch.nodeTestCount;
  t.after(() => {
    const isLast = watch.nodeTestCount === before + 1;
    if (isLast || rounds === 0) finish(isLast);
    else afterTheOthers(t, rounds - 1, finish);
  });
}

/**
 * @param {Context} t
 * @param {number} id
 * @returns {void}
 */
function releaseOnAbort(t, id) {
  const outcome = outcomeOf(t);
  if (outcome !== "passed" && outcome !== "ended") {
    // Its hooks may have yet to run.
    call(() => native.abandon(host, id, outcome));
    return;
  }
  try {
    release(id, outcome);
  } catch (error) {
    if (!t.error) throw error;
  }
}

/**
 * The cleanup of any other `t`. If one of node:test's hooks has called it, the tests or the hooks that the floor is
 * for may be still to come.
 * @param {number} id
 * @param {Outcome} outcome
 * @param {any} argument What the cleanup was called with.
 * @param {unknown} openedIn The stray hook that was running when the floor was opened.
 * @returns {void}
 */
export function releaseInTime(id, outcome, argument, openedIn) {
  const running = internals.strayHook();
  const stray = running === openedIn ? undefined : running;
  const context = stray ? internals.contextOf(stray) : argument;
  const isSuite = Boolean(stray) || (context?.signal !== undefined && hasLoaded("test") !== false);
  if (internals.hasUnknownShape()) {
    release(id, "unknownRunner");
  } else if (isContext(context)) {
    if (!knownClaim(context)) remember(context, { id });
    releaseLast(context, id);
  } else if (isSuite) {
    // The tests that fail under it say so themselves.
    const hooks = { beforeEach: follow, after: () => release(id, "passed") };
    if (!internals.addHooksToSuiteOf(stray ?? internals.callingHook(), hooks)) {
      call(() => native.abandon(host, id, "unknownRunner"));
    }
  } else {
    release(id, outcome);
  }
}

/**
 * At the top of a file or a suite, the imported `after` tells nothing until the tests are over.
 * @param {{ after?: unknown }} t
 * @returns {void}
 */
export function followIfImportedAfter(t) {
  const runner = hasLoaded("test") && realProcess.getBuiltinModule("node:test");
  if (runner && t.after === runner.after) runner.beforeEach(follow);
}

/**
 * @param {Context} t
 * @returns {void}
 */
export function isolateNodeTest(t) {
  if (isolatesEachTest(t.filePath) && !internals.runsConcurrently())
    apply(knownClaim(t) ?? claimContext(t), "eachTest");
}

/**
 * Adds a hook for every test, once: both the entry point and `stricttest/guard` may ask. Any hook makes node:test print
 * a summary, so it waits until the process uses that runner.
 * @param {(t: Context) => void} [isolate]
 * @returns {void}
 */
export function reportNodeTests(isolate) {
  everyTest.isolate ??= isolate;
  if (everyTest.hasHook) return;
  everyTest.hasHook = true;
  /** @type {(t: any) => void} */
  const begin = (t) => {
    follow(t);
    everyTest.isolate?.(t);
  };
  const addHook = () => {
    watch.onNodeTest = undefined;
    realProcess.getBuiltinModule("node:test").beforeEach(begin);
  };
  if (runsAllNodeTests() || hasLoaded("test")) addHook();
  // The first to be made is the root, which takes hooks once it is complete.
  else watch.onNodeTest = () => (watch.onNodeTest = addHook);
}
