// What ava tells about a test.
import { errors } from "../errors.js";
import { startTest } from "../running-tests.js";
import { avaModule, avaOptions, isAva } from "./ava-state.js";

/**
 * Ava's tests do not nest, apart from the attempts of `t.try`.
 * @param {string} name
 * @returns {Omit<import("../types.js").Test, "id">}
 */
const named = (name) => ({ name, prefixOfInner: `${name} ─ `, file: avaOptions()?.file, isOnlyFile: true });

/**
 * @param {string} path
 * @returns {any} The prototype of the class that this module of ava exports, if it still does.
 */
function prototypeIn(path) {
  try {
    return avaModule(path).default.prototype;
  } catch {
    return undefined;
  }
}

/**
 * The `t` of an `afterEach` looks like a test's. Its `teardown` does not throw, but notes an error for later.
 * @param {(cleanup: () => void) => void} teardown
 * @returns {boolean}
 */
function refusesTeardown(teardown) {
  const test = prototypeIn("../test.js");
  const saveFirstError = test?.saveFirstError;
  if (!saveFirstError) return false;
  let isRefused = false;
  test.saveFirstError = () => (isRefused = true);
  try {
    teardown(() => {});
  } finally {
    test.saveFirstError = saveFirstError;
  }
  return isRefused;
}

/**
 * @param {{ title?: unknown, passed?: unknown, teardown?: (cleanup: () => void) => void }} t
 * @returns {import("../types.js").Running | undefined}
 */
export function describeAvaTest(t) {
  if (!isAva() || typeof t.title !== "string" || !t.teardown) return undefined;
  const outcome = () => (t.passed === true ? "passed" : "ended");
  if (t.constructor.name.startsWith("Setup")) {
    // It has a title of its own, but belongs to the test that follows it, which may isolate too.
    const name = /^beforeEach \w+ for (.*)/s.exec(t.title)?.[1];
    return { test: name === undefined ? {} : { ...named(name), prefixOfInner: name }, outcome };
  }
  if (refusesTeardown(t.teardown)) throw errors.avaHook();
  return { test: named(t.title), outcome };
}

/**
 * A hook cannot be declared ahead of the test file, so this wraps the method that runs a test with its hooks. Without
 * it only the file is named.
 * @returns {void}
 */
export function reportAvaTests() {
  const runner = prototypeIn("../runner.js");
  const runTest = runner?.runTest;
  if (typeof runTest !== "function") return;
  runner.runTest = async function (/** @type {{ title: string }} */ task, /** @type {unknown[]} */ ...rest) {
    const end = startTest(named(task.title));
    const hasPassed = await runTest.call(this, task, ...rest);
    end(hasPassed === true ? "passed" : "ended");
    return hasPassed;
  };
}
