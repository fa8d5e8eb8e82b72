// `stricttest/guard`: a runner that loads this starts again under the guard. src/cli/restart.rs does the work.
import { load, mainContext, ownFolder } from "./addon.js";
import { callerOf, callStack, isInVitesCopy } from "./guard-caller.js";

/**
 * What src/bindings/command.rs exports for this file.
 * @typedef {object} Native
 * @property {() => boolean} isProtected
 * @property {(node: string, script: string, args: string[]) => never} restart
 * @property {(host: object, obstacle: string, isWorker: boolean, node: string, addon: string) => [string, string][]} fallBackInPlace
 * @property {() => boolean} finishInPlace
 */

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
  return native.restart(node.execPath, ownCommand, [...node.execArgv, ...node.argv.slice(1)]);
}

/**
 * Vite removes its copy of the config once the import has ended, and only vite knows the file's name. So the import
 * fails, which also keeps the rest of the config from running, and the restart follows on the removal.
 * @param {Native} native
 * @returns {never}
 */
function restartAfterVitesCleanUp(native) {
  const fs = node.getBuiltinModule("fs");
  const unlink = (/** @type {string} */ file) => {
    fs.rmSync(file, { force: true });
    restart(native);
  };
  Object.assign(fs, { unlink });
  // For a vite that removes it in another way.
  node.once("exit", () => restart(native));
  throw new Error("stricttest is starting this run again under the guard.");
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
  const env = new Map(call(() => native.fallBackInPlace(host, obstacle, thread.isWorker, node.execPath, thread.file)));
  for (const name of Object.keys(node.env)) if (!env.has(name)) delete node.env[name];
  Object.assign(node.env, Object.fromEntries(env));
  node.on("exit", (code) => {
    if (native.finishInPlace() && !code) node.exitCode = 1;
  });
}

/**
 * @param {"command" | "api"} caller
 * @returns {string | undefined} Why this process cannot start again.
 */
function obstacleFor(caller) {
  if (caller === "api" || !node.getBuiltinModule("worker_threads").isMainThread) {
    return "The tests were started through the runner's API";
  }
  return node.features.inspector && node.getBuiltinModule("inspector").url() ? "An inspector is open" : undefined;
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
  const native = /** @type {Native} */ (/** @type {unknown} */ (load(node).native));
  if (native.isProtected()) return;

  const obstacle = obstacleFor(caller);
  if (obstacle) fallBackInPlace(native, obstacle);
  else if (isInVitesCopy(stack)) restartAfterVitesCleanUp(native);
  else restart(native);
}

guard();
