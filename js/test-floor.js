// Opens and releases a test's floor, whatever the runner. The addon knows which floors are open.
import { stopWatchingAssignments, watchAssignments } from "./assigned-env.js";
import { call } from "./errors.js";
import { confineExitHandlers, isolateExitHandlers, noteExitHandlers } from "./exit-handlers.js";
import { host } from "./host.js";
import { native } from "./thread.js";

/** @typedef {import("./types.js").Outcome} Outcome */

/**
 * @param {import("./types.js").Claim} claim
 * @param {import("./types.js").Helper} helper
 * @param {unknown} [argument]
 * @returns {string | null} The test's home.
 */
export function apply({ test, arm }, helper, argument) {
  confineExitHandlers();
  const home = call(() => native.apply(host, test, helper, argument));
  watchAssignments();
  isolateExitHandlers();
  if (helper === "chdir") noteExitHandlers();
  try {
    arm?.();
  } catch (error) {
    release(test.id, "passed");
    throw error;
  }
  return home;
}

/**
 * A floor that is not open is left alone.
 * @param {number} id
 * @param {Outcome} outcome
 * @returns {import("./types.js").Released}
 */
export function release(id, outcome) {
  try {
    const released = call(() => native.release(host, id, outcome));
    if (released === "completely") stopWatchingAssignments();
    else watchAssignments();
    return released;
  } finally {
    confineExitHandlers();
    isolateExitHandlers();
  }
}
