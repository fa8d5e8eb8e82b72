// The process floor for node:test, mocha, ava and any runner that can load a module first.
import { errors } from "./errors.js";
import { isolatesEachTest, openProcessFloor, runsAllNodeTests } from "./process-floor.js";
import { reportAvaTests } from "./runners/ava.js";
import { avaOptions, isAva } from "./runners/ava-state.js";
import { hooksForMocha, isImportedIntoMocha, isMochaWorker } from "./runners/mocha.js";
import { reportNodeTests } from "./runners/node-test.js";
import { realProcess, thread } from "./thread.js";

/** @returns {Parameters<typeof errors.eachTest>[0] | undefined} */
function runnerWithoutHooks() {
  if (isAva()) return "ava";
  if (isImportedIntoMocha()) return "mocha's --import";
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

openProcessFloor(undefined, { file: onlyFile(), needsOwnHome: isMochaWorker() });

const isolates = isolatesEachTest();
const refused = isolates && runnerWithoutHooks();
if (refused) throw errors.eachTest(refused);

if (avaOptions()) reportAvaTests();
// A worker inherits `--test` from a process that has it, but runs none of its tests.
else if (!(thread.isWorker && runsAllNodeTests())) reportNodeTests(isolates);

/** Mocha finds these by their name. */
export const mochaHooks = hooksForMocha(isolates);
