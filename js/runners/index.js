// From a `t` to its floor: picks the runner's adapter, which registers the release.
import { createError, releasedError } from "../errors.js";
import { createFloor, release } from "../floor.js";
import { thread } from "../thread.js";
import { describeAvaTest } from "./ava.js";
import * as nodeTest from "./node-test.js";
import { vitestFloor } from "./vitest.js";
import { vitestWorker } from "./vitest-state.js";

/** @typedef {import("../types.js").Floor} Floor */
/** @typedef {(cleanup: (...args: unknown[]) => void) => unknown} Register */

const FORMS = `t must be able to register a cleanup. Pass one of these:
  node:test    test("name", (t) => { isolate(t); })     in a suite's hook: isolate({ after })
  vitest       isolate({ after: onTestFinished })       or the test's context
  ava          test.serial("name", (t) => { isolate(t); })
  jest, mocha  const t = cleanupScope(); isolate(t);    and t.release() at the end`;

/**
 * @param {any} t
 * @returns {Register}
 */
export function registryOf(t) {
  const method = ["after", "onTestFinished", "teardown"].find((name) => typeof t?.[name] === "function");
  if (!method) throw createError("ERR_INVALID_ARG_VALUE", FORMS);
  return (cleanup) => t[method](cleanup);
}

/**
 * @param {object} t
 * @param {Register} register
 * @returns {Floor}
 */
function newFloor(t, register) {
  if (nodeTest.isContext(t)) return nodeTest.floorFor(t);
  const floor = createFloor(describeAvaTest(t));
  nodeTest.trackIfImportedAfter(t, floor);
  // To mocha and jest, a hook that declares a parameter is one that will call `done`.
  register((...[context]) => {
    if (nodeTest.isContext(context)) nodeTest.releaseLast(context, floor);
    else if (nodeTest.isSuiteContext(context)) nodeTest.releaseWithSuite(floor);
    else release(floor);
  });
  return floor;
}

/**
 * @param {object} t
 * @param {Register} register
 * @returns {Floor}
 */
export function floorOf(t, register) {
  let floor = thread.floors.get(t);
  if (!floor) {
    const worker = vitestWorker();
    if (worker) floor = vitestFloor(worker, t, register);
    else thread.floors.set(t, (floor = newFloor(t, register)));
  }
  if (floor.isReleased) throw releasedError();
  return floor;
}
