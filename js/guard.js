// `stricttest/guard`: a runner's command that loads this starts again under the guard, and any other start of tests
// is refused. Inside the guard it gives the tests their names.
import { findCaller } from "./guard/caller.js";
import { addon, demandGuard } from "./guard/protection.js";
import { restart, stopPreloading } from "./guard/restart.js";

export { guardJest, guardPlaywright, guardVitest } from "./guard/wrappers.js";

/** Jest calls this where it is the `globalSetup` or the `testSequencer`. */
export default demandGuard;

/**
 * @param {import("./guard/caller.js").Runner} runner
 * @returns {object | undefined} What the bundle of its file in names/ returns.
 */
const nameTests = (runner) => (addon().insideGuard() ? require(`./names-${runner}.cjs`).nameTests() : undefined);

/**
 * Mocha calls this for a module in its `require`, before any global set-up.
 * @returns {object}
 */
export function mochaHooks() {
  demandGuard();
  return nameTests("mocha") ?? {};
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
  if (runner && (role === "worker" || runner === "node-test")) nameTests(runner);
}

guard(findCaller());
