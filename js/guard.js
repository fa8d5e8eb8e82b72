// `stricttest/guard`: a runner's command that loads this starts again under the guard, and any other start of tests
// is refused. Inside the guard it gives the tests their names.
import { findCaller } from "./guard/caller.js";
import { addon, demandGuard } from "./guard/protection.js";
import { restart, stopPreloading } from "./guard/restart.js";

export { guardJest, guardPlaywright, guardVitest } from "./guard/wrappers.js";

/**
 * Jest calls this as its `globalSetup`, or makes one as its `testSequencer`. A config may call it too, for a linter that
 * forbids a bare import, and then it has nothing left to do.
 * @param {object} [jestsConfig]
 * @returns {void}
 */
export default function guard(jestsConfig) {
  if (jestsConfig || new.target) demandGuard();
}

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
function actFor({ role, runner, isPreloaded }) {
  // Without the addon, which a build for production may lack.
  if (role === "reader") return;
  if (role === "command" && !addon().isProtected()) restart(runner === "vitest" && !isPreloaded);
  demandGuard();
  if (runner === "playwright" && isPreloaded) stopPreloading();
  if (runner && (role === "worker" || runner === "node-test")) nameTests(runner);
}

actFor(findCaller());
