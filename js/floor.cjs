// The life of one test's floor, whatever the runner.
"use strict";

const { call } = require("./errors.cjs");
const { host } = require("./host.cjs");
const { native, realProcess, thread } = require("./thread.cjs");

/** @typedef {import("./native.js").Floor} Floor */

/**
 * @param {Pick<Floor, "name" | "prefixOfInner" | "isConcurrent">} [test]
 * @returns {Floor}
 */
function createFloor(test) {
  const floor = { id: ++thread.lastId, hasFloor: false, isReleased: false, isAbandoned: false, ...test };
  Error.captureStackTrace(floor, createFloor);
  return floor;
}

/**
 * The runner has given up on the test, whose code is still running.
 * @param {Floor} floor
 * @returns {void}
 */
function abandon(floor) {
  floor.isAbandoned = true;
  native.abandon(floor.id);
}

/**
 * Whether nothing is under way that could still write into the home: no file operation, and no worker thread.
 * @returns {boolean}
 */
function isIdle() {
  const isBusy = (/** @type {string} */ kind) => kind.startsWith("FSReq") || (kind === "MessagePort" && !thread.isWorker);
  return !realProcess.getActiveResourcesInfo().some(isBusy);
}

/**
 * @param {Floor} floor
 * @returns {void}
 */
function release(floor) {
  if (floor.isReleased) return;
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

module.exports = { abandon, createFloor, release };
