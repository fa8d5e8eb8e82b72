// The life of one test's floor, whatever the runner.
import { call } from "./errors.js";
import { host } from "./host.js";
import { native, realProcess, thread } from "./thread.js";

/** @typedef {import("./types.js").Floor} Floor */

/**
 * @param {Pick<Floor, "name" | "prefixOfInner" | "isConcurrent">} [test]
 * @returns {Floor}
 */
export function createFloor(test) {
  const floor = {
    id: ++thread.lastId,
    hasFloor: false,
    isReleased: false,
    isAbandoned: false,
    testsRunning: 0,
    ...test,
  };
  Error.captureStackTrace(floor, createFloor);
  return floor;
}

/**
 * The runner has given up on the test, whose code is still running.
 * @param {Floor} floor
 * @returns {void}
 */
export function abandon(floor) {
  floor.isAbandoned = true;
  native.abandon(floor.id);
}

/**
 * Whether nothing is under way that could still write into the home: no file operation, and no worker thread.
 * @returns {boolean}
 */
function isIdle() {
  const isBusy = (/** @type {string} */ kind) =>
    kind.startsWith("FSReq") || (kind === "MessagePort" && !thread.isWorker);
  return !realProcess.getActiveResourcesInfo().some(isBusy);
}

/**
 * @param {Floor} floor
 * @returns {void}
 */
export function release(floor) {
  if (floor.isReleased) return;
  if (floor.testsRunning > 0) abandon(floor);
  floor.isReleased = true;
  const undo = () => call(() => native.release(host(), floor.id, isIdle()));
  try {
    if (floor.around) floor.around(undo);
    else undo();
  } catch (error) {
    // The stack of a cleanup shows only the runner.
    /** @type {Error} */ (error).stack += floor.stack?.slice(floor.stack.indexOf("\n")) ?? "";
    throw error;
  }
}
