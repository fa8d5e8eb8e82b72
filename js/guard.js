// `stricttest/guard`: a runner's command that loads this starts again under the guard, and any other start of tests
// is refused. Inside the guard it gives the tests their names.
import { findCaller } from "./guard/caller.js";
import { addon, demandGuard, names } from "./guard/protection.js";
import { restart, stopPreloading } from "./guard/restart.js";

export { guardJest, guardPlaywright, guardVitest } from "./guard/wrappers.js";

/** Jest calls this where it is the `globalSetup` or the `testSequencer`. */
export default demandGuard;

/**
 * Mocha calls this for a module in its `require`, before any global set-up.
 * @returns {object}
 */
export function mochaHooks() {
  demandGuard();
  return addon().insideGuard() ? names().mochaHooks : {};
}

/**
 * @param {import("./guard/caller.js").Caller} caller
 * @returns {void}
 */
function guard({ role, runner, isPreloaded }) {
  // Without the addon, which a build for production may lack.
  if (role === "reader") return;
  if (role === "command" && !addon().isProtected()) restart(runner === "vitest" && !isPreloaded);
  demandGuard();
  if (runner === "playwright" && isPreloaded) stopPreloading();
  const runsTests = role === "worker" || runner === "node:test";
  if (runsTests && addon().insideGuard()) names().nameTests(runner);
}

guard(findCaller());
