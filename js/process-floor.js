// Puts the process on a floor, and makes a tripped wire fail the run.
import { call } from "./errors.js";
import { isolableHost } from "./host.js";
import { avaOptions } from "./runners/ava.js";
import { native, realProcess, thread } from "./thread.js";

/**
 * Node passes this flag to no child, so where tests run it means `--test-isolation=none`.
 * @returns {boolean}
 */
export const runsAllNodeTests = () => realProcess.execArgv.includes("--test");

/**
 * @param {string} [home] Without it, whichever home this thread has made.
 * @returns {void}
 */
function release(home) {
  const script = realProcess.argv[1] ?? "This process";
  const isRunner = script.includes("node_modules") || runsAllNodeTests();
  const whatRan = thread.suspect ?? avaOptions()?.file ?? (isRunner ? "A test file" : script);
  call(() => native.releaseProcess(home, whatRan));
}

/** @returns {void} */
function checkAtExit() {
  try {
    release();
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    realProcess.getBuiltinModule("fs").writeSync(2, `stricttest: ${message}\n(${code})\n`);
    realProcess.exitCode ||= 1;
  }
}

/**
 * @param {unknown} options
 * @param {string} [file] The test file, where the runner tells.
 * @returns {import("../index.js").ProcessFloor}
 */
export function openProcessFloor(options, file) {
  const home = call(() => native.isolateProcess(isolableHost(), options, file));
  if (!thread.checksAtExit) {
    thread.checksAtExit = true;
    realProcess.on("exit", checkAtExit);
    // Moves to the end of the line: mocha sets the exit code in a listener, and others may still write.
    realProcess.on("beforeExit", () => realProcess.off("exit", checkAtExit).on("exit", checkAtExit));
  }
  return { home, release: () => release(home) };
}
