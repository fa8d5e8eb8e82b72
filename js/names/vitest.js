// What `stricttest/guard` loads in a worker of vitest inside the guard. Each file of this folder is a bundle of its
// own, which tells the guard the running test and puts its blocks into that test's result. None opens a floor.
import { reportVitestTest } from "../runners/vitest.js";
import { vitestModule, vitestWorker } from "../runners/vitest-state.js";
import { watchWork } from "../work/watch.js";

/** @returns {void} */
export function nameTests() {
  // A helper with the line may be loaded in the middle of a test.
  if (vitestWorker()?.current?.type === "test") return;
  watchWork();
  // Vitest reads this parameter's text to find the fixtures that a hook wants.
  vitestModule()?.beforeEach(({ task, onTestFinished }) => reportVitestTest(task, onTestFinished));
}
