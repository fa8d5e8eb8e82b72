// `stricttest/guard`: a runner that loads this starts again under the guard. src/cli/restart.rs does the work.
import { load, mainContext, ownFolder } from "./addon.js";
import { callerOf, callStack, isCutOff, isVitestsListener, VITESTS_EVENT } from "./guard-caller.js";
import { afterRemovalOfCopy, hasFreshCopy } from "./guard-vite.js";

/**
 * What src/bindings/command.rs exports for this file.
 * @typedef {object} Native
 * @property {() => boolean} isProtected
 * @property {(node: string, script: string, args: string[]) => never} restart
 * @property {(host: object, obstacle: string, node: string, addon: string) => [string, string][]} fallBackInPlace
 * @property {(code: number) => number} finishInPlace
 */

const NOT_STARTED = 125;
const IN_WORKER =
  "stricttest/guard was loaded in a runner's worker, where the run has already begun unguarded.\n" +
  "Load it first in the runner's config instead; npx stricttest init does that.";
const node = mainContext().process;
const ownCommand = node.getBuiltinModule("path").join(ownFolder(node), "cli.cjs");

/**
 * @param {Native} native
 * @returns {never}
 */
function restart(native) {
  // Jest's watch mode has the keyboard by now. The next process would take raw mode for the terminal's usual one.
  if (node.getBuiltinModule("tty").isatty(0) && node.stdin.isRaw) node.stdin.setRawMode(false);
  // On Windows Ctrl-C reaches the tests by itself, and this process must wait for their report.
  if (node.platform === "win32") node.on("SIGINT", () => {});
  return native.restart(node.execPath, ownCommand, [node.argv0, ...node.execArgv, ...node.argv.slice(1)]);
}

/**
 * Only vite knows for certain which copy of a config is its own. So under vite the import fails, which also keeps the
 * rest of the config from running, and `end` follows on vite's removal of the copy.
 * @param {NodeJS.CallSite[]} stack
 * @param {() => never} end
 * @returns {never}
 */
function endWithoutLitter(stack, end) {
  const isInCopy = isCutOff(stack)
    ? Boolean(node.env.VITEST) && hasFreshCopy(node)
    : stack.some((site) => site.isAsync() && site.getFunctionName() === "loadConfigFromBundledFile");
  if (!isInCopy) end();
  // For a vite that removes it in another way.
  node.once("exit", end);
  afterRemovalOfCopy(node, () => {
    node.off("exit", end);
    end();
  });
  throw new Error("stricttest/guard is ending this start of the runner.");
}

/**
 * Throws the refusal, unless `ifAvailable` allows a run without walls.
 * @param {Native} native
 * @param {string} obstacle
 * @returns {void}
 */
function fallBackInPlace(native, obstacle) {
  const { call } = require("./errors.js");
  const { host } = require("./host.js");
  const { thread } = require("./thread.js");
  const env = new Map(call(() => native.fallBackInPlace(host, obstacle, node.execPath, thread.file)));
  for (const name of Object.keys(node.env)) if (!env.has(name)) delete node.env[name];
  Object.assign(node.env, Object.fromEntries(env));
  node.on("exit", (code) => (node.exitCode = native.finishInPlace(Number(node.exitCode ?? code))));
}

/**
 * @param {unknown} error
 * @returns {never}
 */
function refuseInspected(error) {
  node.getBuiltinModule("fs").writeSync(2, `stricttest: ${/** @type {Error} */ (error).message}\n`);
  // Node would wait for the debugger to leave.
  node.getBuiltinModule("inspector").close();
  return node.exit(NOT_STARTED);
}

/**
 * @param {() => void} action It is called from vitest's code, and what it throws ends vitest's start.
 * @returns {void}
 */
function whenVitestStarts(action) {
  node.on("newListener", (event, listener) => {
    if (event === VITESTS_EVENT && isVitestsListener(listener)) action();
  });
}

/**
 * Runs when this module is loaded. It is exported because jest wants a function for `globalSetup`.
 * @returns {void}
 */
export default function guard() {
  const stack = callStack();
  const caller = callerOf(node, stack, ownCommand);
  // Without the addon, which a build for production may lack.
  if (caller === "reader") return;
  if (caller === "undecided") return whenVitestStarts(guard);
  const native = /** @type {Native} */ (/** @type {unknown} */ (load(node).native));
  if (native.isProtected()) return;

  if (caller === "worker") {
    throw Object.assign(new Error(IN_WORKER), { code: "ERR_STRICTTEST_UNSUPPORTED" });
  } else if (caller === "api") {
    // The process is the caller's, so a refusal is thrown.
    fallBackInPlace(native, "The tests were started through the runner's API");
  } else if (node.features.inspector && node.getBuiltinModule("inspector").url()) {
    try {
      fallBackInPlace(native, "An inspector is open");
    } catch (error) {
      endWithoutLitter(stack, () => refuseInspected(error));
    }
  } else {
    endWithoutLitter(stack, () => restart(native));
  }
}

guard();
