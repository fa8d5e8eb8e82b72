// Inside the guard: tells it which test runs, and puts its blocks into that test's result. It opens no floor.
import { reportAvaTests } from "./runners/ava.js";
import { circusState, reportJestTests } from "./runners/jest.js";
import { hooksForNames } from "./runners/mocha.js";
import { reportNodeTests } from "./runners/node-test.js";
import { reportVitestTest } from "./runners/vitest.js";
import { vitestModule, vitestWorker } from "./runners/vitest-state.js";
import { watchWork } from "./work/watch.js";

watchWork();

export const mochaHooks = hooksForNames;

/**
 * A helper with the line may also be loaded in the middle of a test, where no runner takes a hook.
 * @param {import("./guard/caller.js").Runner | undefined} runner
 * @returns {void}
 */
export function nameTests(runner) {
  if (runner === "vitest" && vitestWorker()?.current?.type !== "test") {
    // Vitest reads this parameter's text to find the fixtures that a hook wants.
    vitestModule()?.beforeEach(({ task, onTestFinished }) => reportVitestTest(task, onTestFinished));
  } else if (runner === "jest" && circusState()?.hasStarted === false) {
    reportJestTests(require("@jest/globals"), false);
  } else if (runner === "ava") {
    reportAvaTests();
  } else if (runner === "node:test") {
    reportNodeTests();
  }
}
