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
 * @param {{ title?: unknown, passed?: unknown, teardown?: unknown }} t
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
  // In any other hook `t.teardown` does not throw, but fails the hook later.
  if (typeof t.passed !== "boolean" || /^afterEach(\.always)? \w+ for /.test(t.title)) throw errors.avaHook();
  return { test: named(t.title), outcome };
}

/**
 * A hook cannot be declared ahead of the test file, so this wraps the method that runs a test with its hooks. Without
 * it only the file is named.
 * @returns {void}
 */
export function reportAvaTests() {
  let runner;
  try {
    runner = avaModule("../runner.js").default.prototype;
  } catch {
    return;
  }
  const { runTest } = runner;
  if (typeof runTest !== "function") return;
  runner.runTest = async function (/** @type {{ title: string }} */ task, /** @type {unknown[]} */ ...rest) {
    const end = startTest(named(task.title));
    const hasPassed = await runTest.call(this, task, ...rest);
    end(hasPassed === true ? "passed" : "ended");
    return hasPassed;
  };
}
