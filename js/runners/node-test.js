// node:test runs `after` hooks first in, first out, skips the rest when one throws, and then aborts the test's
// signal. So the abort is the one moment that always comes, and comes last.
import { releasedError } from "../errors.js";
import { abandon, createFloor, release } from "../floor.js";
import { native, realProcess, thread } from "../thread.js";

/** @typedef {import("../types.js").Floor} Floor */
/** @typedef {import("node:test").TestContext & { error?: { failureType?: string, cause?: unknown } | null }} Context */

/** After these the signal aborts first, the hooks run afterwards, and the test's code goes on. */
const GIVEN_UP = ["testTimeoutFailure", "cancelledByParent", "testAborted", "uncaughtException", "unhandledRejection"];
const ROOT = "<root>";

/**
 * @param {any} t
 * @returns {t is Context}
 */
export function isContext(t) {
  return typeof t?.after === "function" && typeof t.diagnostic === "function" && t.signal !== undefined;
}

/**
 * @param {any} context
 * @returns {boolean}
 */
export function isSuiteContext(context) {
  return context?.constructor?.name === "SuiteContext";
}

/**
 * @param {Context} t
 * @returns {Floor}
 */
export function floorFor(t) {
  if (t.signal.aborted) throw releasedError();
  const name = t.fullName;
  const floor = createFloor({ name, prefixOfInner: name === ROOT ? "" : `${name} > ` });
  releaseLast(t, floor);
  return floor;
}

/**
 * Also for a floor that learns of its test only when an `after` hook runs, which may be that of a `beforeEach`.
 * @param {Context} t
 * @param {Floor} floor
 * @returns {void}
 */
export function releaseLast(t, floor) {
  if (!thread.floors.has(t)) thread.floors.set(t, floor);
  if (t.signal.aborted) abandon(floor);
  t.signal.addEventListener("abort", () => releaseOnAbort(t, floor));
  t.beforeEach((inner) => track(/** @type {Context} */ (inner), floor));
  // A hook that is registered from inside a hook runs after the others. It releases where no abort will follow, and
  // where the release is going to fail, since only a hook can still fail the test.
  const last = () => (t.signal.aborted || t.fullName === ROOT || native.releaseWouldFail(floor.id)) && release(floor);
  t.after(() => t.after(last));
}

/**
 * Called inside a suite's `before` hook, the imported `after` belongs to that hook and runs as soon as it ends, which
 * would leave the suite's tests bare. A suite's context has no `after`, so only the running hook leads to the suite.
 * @param {Floor} floor
 * @returns {void}
 */
export function releaseWithSuite(floor) {
  /** @type {any} */
  const hook = realProcess.getBuiltinModule("async_hooks").executionAsyncResource();
  const parent = hook.parentTest.parentTest ?? hook.parentTest;
  const hooks = { beforeEach: (/** @type {Context} */ inner) => track(inner, floor), after: () => release(floor) };
  for (const [hookType, fn] of Object.entries(hooks)) parent.createHook(hookType, fn, { hookType, parent });
}

/**
 * At the top of a file or a suite, the imported `after` tells nothing until the tests are over.
 * @param {{ after?: unknown }} t
 * @param {Floor} floor
 * @returns {void}
 */
export function trackIfImportedAfter(t, floor) {
  // Loading node:test only to compare would slow every other runner down.
  const { moduleLoadList } = /** @type {{ moduleLoadList?: string[] }} */ (realProcess);
  const runner = moduleLoadList?.includes("NativeModule test") && realProcess.getBuiltinModule("node:test");
  if (runner && t.after === runner.after) runner.beforeEach((inner) => track(/** @type {Context} */ (inner), floor));
}

/**
 * A test inside the floor may outlive it, without ever having asked for a floor itself.
 * @param {Context} inner
 * @param {Floor} floor
 * @returns {void}
 */
function track(inner, floor) {
  floor.testsRunning++;
  inner.signal.addEventListener("abort", () => isStillRunning(inner) || floor.testsRunning--);
}

/**
 * @param {Context} t A test whose signal has aborted.
 * @returns {boolean}
 */
function isStillRunning(t) {
  const { failureType = "", cause } = t.error ?? {};
  return (
    GIVEN_UP.includes(failureType) ||
    (failureType === "hookFailed" && typeof cause === "string" && cause.includes("timed out"))
  );
}

/**
 * @param {Context} t
 * @param {Floor} floor
 * @returns {void}
 */
function releaseOnAbort(t, floor) {
  if (isStillRunning(t)) abandon(floor);
  // Its hooks have yet to run.
  if (GIVEN_UP.includes(t.error?.failureType ?? "")) return;
  try {
    release(floor);
  } catch (error) {
    if (!t.error) throw error;
  }
}
