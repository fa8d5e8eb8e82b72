// What node:test's contexts do not tell, read from its tests and hooks themselves. They are async resources.
import { perThread, realProcess } from "../thread.js";
import { watch } from "../work/watch.js";

const state = perThread("node-test-internals", () => ({
  /** @type {any[]} Tests and suites whose subtests may run at the same time. */
  concurrent: [],
  /** @type {any[]} The `after` hooks that were added inside a `before` or `beforeEach` hook. */
  strays: [],
  hasUnknownShape: false,
}));

/** @returns {void} */
function readNewTests() {
  for (const resource of watch.nodeTests.splice(0)) {
    const isHook = Boolean(resource.parentTest) && typeof resource.hookType === "string";
    const isTest = Boolean(resource.parent) || resource.name === "<root>";
    if (!(isHook || isTest) || resource.startTime === undefined) state.hasUnknownShape = true;
    if (resource.concurrency > 1) state.concurrent.push(resource);
    if (resource.hookType === "after" && resource.parentTest?.hookType?.startsWith("before")) {
      state.strays.push(resource);
    }
  }
}

/** @returns {boolean} */
export function hasUnknownShape() {
  readNewTests();
  return state.hasUnknownShape;
}

/** @returns {boolean} */
export function runsConcurrently() {
  readNewTests();
  state.concurrent = state.concurrent.filter((test) => !test.finished);
  return state.concurrent.some((test) => test.activeSubtests > 0);
}

/**
 * Called inside a `before` hook, the imported `after` belongs to that hook and runs as soon as it ends.
 * @returns {any} The one of that kind that is running now.
 */
export function strayHook() {
  readNewTests();
  state.strays = state.strays.filter((hook) => !hook.passed && !hook.error);
  return state.strays.find((hook) => hook.startTime !== null);
}

/** @returns {any} The hook that has called us, unless it has awaited something. */
export const callingHook = () => realProcess.getBuiltinModule("async_hooks").executionAsyncResource();

/**
 * @param {any} hook
 * @returns {unknown} The context that it was given.
 */
export const contextOf = (hook) => hook.getRunArgs?.()?.ctx;

/**
 * A suite's context has no `after`, so only one of its hooks leads to it.
 * @param {any} hook
 * @param {Record<string, (t: any) => void>} added By their kind.
 * @returns {boolean} Whether the suite was found.
 */
export function addHooksToSuiteOf(hook, added) {
  const parent = hook?.parentTest?.parentTest ?? hook?.parentTest;
  if (typeof parent?.createHook !== "function" || parent.hookType) return false;
  for (const [hookType, fn] of Object.entries(added)) parent.createHook(hookType, fn, { hookType, parent });
  return true;
}
