// The root hooks for mocha.
import { call } from "../errors.js";
import { native, realProcess } from "../thread.js";
import { beginTest, finishTest } from "./each-test.js";

/**
 * @typedef {object} MochaTest
 * @property {() => string[]} titlePath
 * @property {string} [file]
 * @property {string} [state]
 * @property {boolean} [timedOut]
 * @property {{ uncaught?: boolean }} [err]
 */

/** @typedef {Record<"afterEach" | "afterAll", (title: string, hook: () => void) => void>} Suite */

const script = () => realProcess.argv[1] ?? "";

/** @returns {boolean} Whether this is a worker of `--parallel`. */
export const isMochaWorker = () => /[\\/]mocha[\\/]lib[\\/]nodejs[\\/]worker\./.test(script());

/** @returns {boolean} Mocha hands its `--import` on to Node, and takes no hooks from such a module. */
export function isImportedIntoMocha() {
  const isMocha = /[\\/]mocha[\\/](bin|lib)[\\/]|[\\/]_?mocha$/.test(script());
  return isMocha && /--import[= ]stricttest\/register/.test(realProcess.execArgv.join(" "));
}

/**
 * @param {MochaTest} test
 * @returns {import("../types.js").Outcome}
 */
function outcomeOf(test) {
  if (test.timedOut || test.err?.uncaught) return "givenUp";
  return test.state === "passed" ? "passed" : "ended";
}

/**
 * @param {boolean} isolates
 * @returns {object}
 */
export const hooksForMocha = (isolates) => ({
  /**
   * Hooks run in the order in which they were added, and by now the files have added theirs.
   * @this {{ runnable(): { parent: Suite } }}
   */
  beforeAll() {
    const root = this.runnable().parent;
    root.afterEach("stricttest", finishTest);
    root.afterAll("stricttest", () => {
      finishTest();
      // A worker's exit code counts for nothing. There these hooks run for each file.
      if (isMochaWorker()) call(() => native.checkProcess());
    });
  },
  /** @this {{ currentTest: MochaTest }} */
  beforeEach() {
    const { currentTest } = this;
    const test = { name: currentTest.titlePath().join(" > "), file: currentTest.file };
    beginTest({ test, outcome: () => outcomeOf(currentTest) }, isolates);
  },
});
