// The hooks that the entry points put around every test of jest and mocha.
import { takeBlocks } from "../blocks.js";
import { startTest } from "../running-tests.js";
import { apply, release } from "../test-floor.js";
import { nextId, perThread } from "../thread.js";

/** @typedef {import("../types.js").Running} Running */
/** @typedef {import("../types.js").Test} Test */

const state = perThread("each-test", () => ({
  /** @type {(Running & { id: number, join(): Test | undefined, finish(): void }) | undefined} */
  current: undefined,
}));

export const currentTest = () => state.current;

/**
 * @param {Running} running
 * @param {boolean} isolates
 * @returns {void}
 */
export function beginTest(running, isolates) {
  // A hook that fails makes the runner skip those after it.
  finishTest();
  const { id, end } = startTest(running.test);
  const test = { ...running.test, id: nextId() };
  let canBeJoined = isolates;
  state.current = {
    ...running,
    id,
    join() {
      const joined = canBeJoined ? test : undefined;
      canBeJoined = false;
      return joined;
    },
    finish() {
      end(running.outcome());
      if (isolates) release(test.id, running.outcome());
      running.addBlocks?.(takeBlocks([id]));
    },
  };
  if (isolates) apply({ test }, "eachTest");
}

/** @returns {void} */
export function finishTest() {
  const { current } = state;
  state.current = undefined;
  current?.finish();
}
