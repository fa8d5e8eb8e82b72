// The process floor for node:test, mocha, ava and any runner that can load a module first.
import { errors } from "./errors.js";
import { isolatesEachTest, openProcessFloor, runsAllNodeTests } from "./process-floor.js";
import { reportAvaTests } from "./runners/ava.js";
import { avaOptions, isAva } from "./runners/ava-state.js";
import { isMochaWorker, refuseMochaWithoutHooks } from "./runners/mocha.js";
import { isolateNodeTest, reportNodeTests } from "./runners/node-test.js";
import { vitestWorker } from "./runners/vitest-state.js";
import { realProcess, thread } from "./thread.js";

export { mochaHooks } from "./runners/mocha.js";

/** @returns {Parameters<typeof errors.eachTest>[0] | undefined} */
function runnerWithoutHooks() {
  if (isAva()) return "ava";
  if (vitestWorker()) return "vitest with stricttest/register";
  if (/node_modules[\\/](\.bin[\\/])?@?playwright/.test(realProcess.argv[1] ?? "")) return "Playwright Test";
  return realProcess.execArgv.some((argument) => argument.includes("@tapjs")) ? "tap" : undefined;
}

/** @returns {string | undefined} The test file, where the process runs only one. */
function onlyFile() {
  // A test's own children inherit the variable, but their parent has a process floor already.
  const { NODE_TEST_CONTEXT, STRICTTEST_HOME } = realProcess.env;
  const isNodeTestFile = NODE_TEST_CONTEXT && !STRICTTEST_HOME && !runsAllNodeTests() && !thread.isWorker;
  return isNodeTestFile ? realProcess.argv[1] : avaOptions()?.file;
}

const file = onlyFile();
openProcessFloor(undefined, { file, needsOwnHome: isMochaWorker() });

if (isolatesEachTest(file)) {
  const runner = runnerWithoutHooks();
  if (runner) throw errors.eachTest(runner);
  refuseMochaWithoutHooks();
}

if (avaOptions()) reportAvaTests();
// A worker inherits `--test` from a process that has it, but runs none of its tests.
else if (!(thread.isWorker && runsAllNodeTests())) reportNodeTests(isolateNodeTest);
