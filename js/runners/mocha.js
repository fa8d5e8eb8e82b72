// The root hooks for mocha.
import { takeBlocks, withBlocks } from "../blocks.js";
import { call, errors } from "../errors.js";
import { isolatesEachTest } from "../process-floor.js";
import { native, perThread, realProcess, thread } from "../thread.js";
import { isCalledFrom } from "../work/call-sites.js";
import { watch } from "../work/watch.js";
import { beginTest, currentTest, finishTest } from "./each-test.js";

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

const state = perThread("mocha", () => ({ hasGivenHooks: false }));

/**
 * Mocha takes hooks from a module of its `--require`, but not from its `--import`, from a module that another imports,
 * or where a script starts it. Its run begins with a listener for `uncaughtException`.
 * @returns {void}
 */
export function refuseMochaWithoutHooks() {
  realProcess.on("newListener", (event) => {
    // A test of node:test may itself run mocha.
    if (event !== "uncaughtException" || state.hasGivenHooks || watch.nodeTestCount > 0) return;
    if (isCalledFrom(/\/mocha\/lib\/runner\./)) throw errors.eachTest("this mocha");
  });
}

/**
 * @param {MochaTest} test
 * @returns {import("../types.js").Outcome}
 */
function outcomeOf(test) {
  if (test.timedOut) return "givenUp";
  if (test.err?.uncaught) return "interrupted";
  return test.state === "passed" ? "passed" : "ended";
}

/**
 * Mocha reports a test before its `afterEach` hooks run, so this wraps the method that runs each test and hook.
 * @param {object} hook
 * @returns {void}
 */
function reportBlocks(hook) {
  const runnable = Object.getPrototypeOf(Object.getPrototypeOf(hook));
  const { run } = runnable;
  if (typeof run !== "function" || run.name === "runWithBlocks") return;
  runnable.run = function runWithBlocks(/** @type {(error: unknown) => void} */ done) {
    const test = currentTest();
    // A hook that fails takes the rest of its suite with it, so one that passed is left alone.
    const explain = (/** @type {unknown} */ error) =>
      test && (error || this.type === "test") ? withBlocks(error, takeBlocks([test.id])) : error;
    return run.call(this, (/** @type {unknown} */ error) => done(explain(error)));
  };
}

/**
 * Hooks run in the order in which they were added, and by now the files have added theirs.
 * @this {{ runnable(): { parent: Suite } }}
 */
function beforeAll() {
  if (thread.isGuarded) reportBlocks(this.runnable());
  const root = this.runnable().parent;
  root.afterEach("stricttest", finishTest);
  root.afterAll("stricttest", () => {
    finishTest();
    // A worker's exit code counts for nothing. There these hooks run for each file.
    if (isMochaWorker()) call(() => native.checkProcess());
  });
}

/**
 * @param {MochaTest} own
 * @param {boolean} isolates
 * @returns {void}
 */
function begin(own, isolates) {
  const test = { name: own.titlePath().join(" > "), file: own.file };
  beginTest({ test, outcome: () => outcomeOf(own) }, isolates);
}

/** Those of the entry point. Mocha finds them by their name. */
export const mochaHooks = {
  get beforeAll() {
    state.hasGivenHooks = true;
    return beforeAll;
  },
  /** @this {{ currentTest: MochaTest }} */
  beforeEach() {
    begin(this.currentTest, isolatesEachTest(this.currentTest.file));
  },
};

/** Those of `stricttest/guard`, which leave the work to the entry point's where mocha has both. */
export const hooksForNames = {
  /** @this {{ runnable(): { parent: Suite } }} */
  beforeAll() {
    if (!state.hasGivenHooks) beforeAll.call(this);
  },
  /** @this {{ currentTest: MochaTest }} */
  beforeEach() {
    if (!state.hasGivenHooks) begin(this.currentTest, false);
  },
};
