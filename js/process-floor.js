// Puts the process on a floor, and makes a tripped wire fail the run.
import { call, report } from "./errors.js";
import { host } from "./host.js";
import { native, perThread, realProcess } from "./thread.js";
import { watchWork } from "./work/watch.js";

const state = perThread("process-floor", () => ({ checksAtExit: false }));

/**
 * Node passes this flag to no child, so where tests run it means `--test-isolation=none`.
 * @returns {boolean}
 */
export const runsAllNodeTests = () => realProcess.execArgv.includes("--test");

/** @returns {string | undefined} What to blame where no test file is known. */
function script() {
  const path = realProcess.argv[1] ?? "This process";
  return path.includes("node_modules") || runsAllNodeTests() ? undefined : path;
}

/** @returns {boolean} Whether the home is in order. */
function check() {
  try {
    native.checkProcessAtExit(script());
    return true;
  } catch (error) {
    report(error);
    return false;
  }
}

/** @returns {void} */
function checkAtExit() {
  if (!check()) realProcess.exitCode ||= 1;
  // `process.exit()` emits no `beforeExit`, so other handlers may still follow. This is its very last step.
  const node = /** @type {{ reallyExit(code?: number): void }} */ (/** @type {unknown} */ (realProcess));
  const { reallyExit } = node;
  node.reallyExit = (code) => reallyExit.call(node, check() ? code : code || 1);
}

/**
 * @param {unknown} options
 * @param {import("./types.js").EntryPoint} entry
 * @returns {import("../index.js").ProcessFloor}
 */
export function openProcessFloor(options, entry) {
  watchWork();
  const home = call(() => native.isolateProcess(host, options, entry));
  if (!state.checksAtExit) {
    state.checksAtExit = true;
    realProcess.on("exit", checkAtExit);
    // Moves to the end of the line: mocha sets the exit code in a listener, and others may still write.
    realProcess.on("beforeExit", () => realProcess.off("exit", checkAtExit).on("exit", checkAtExit));
  }
  return { home, release: () => call(() => native.releaseProcess(home, script())) };
}

/** @type {Map<string | undefined, boolean>} */
const isolatedFiles = new Map();

/**
 * @param {string} [file]
 * @returns {boolean} Whether `eachTest` in `package.json` is on, and does not exclude this test file.
 */
export function isolatesEachTest(file) {
  const isolates = isolatedFiles.get(file) ?? call(() => native.isolatesEachTest(host, file));
  isolatedFiles.set(file, isolates);
  return isolates;
}
