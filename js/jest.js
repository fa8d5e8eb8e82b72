// The process floor for jest, listed in `setupFilesAfterEnv`.
import { errors } from "./errors.js";
import { isolatesEachTest, openProcessFloor } from "./process-floor.js";
import { beginTest, finishTest } from "./runners/each-test.js";
import { circusState, currentJestTest } from "./runners/jest.js";

// Jest answers for this module itself, also with `injectGlobals: false`.
const { afterAll, afterEach, beforeEach, expect } = jestGlobals();

/** @returns {typeof import("@jest/globals")} */
function jestGlobals() {
  try {
    const found = require("@jest/globals");
    if (typeof found.afterAll === "function") return found;
  } catch {
    // Outside a test file's context the module throws, or is missing.
  }
  throw errors.jestWithoutHooks();
}

const file = expect.getState().testPath;
const { release } = openProcessFloor(undefined, { file });
const isolates = isolatesEachTest(file);
if (isolates && !circusState()) throw errors.unknownRunner("jest");

// Jest runs no such hook around a concurrent test, which therefore stays on the process floor.
beforeEach(() => beginTest(currentJestTest() ?? { test: {}, outcome: () => "ended" }, isolates));
afterEach(finishTest);
// Jest ends its workers without an `exit` event that could fail the run.
afterAll(release);

// Hooks run in the order in which they were added, and the file's own must come before those two. Jest 29 has no
// event at which they could be sorted in time, so each is put in its place as it is added.
const hooks = circusState()?.rootDescribeBlock.hooks;
if (hooks) {
  const rank = (/** @type {{ fn: unknown }} */ { fn }) => Number(fn === finishTest || fn === release);
  hooks.push = (...added) => {
    Array.prototype.push.apply(hooks, added);
    return hooks.sort((a, b) => rank(a) - rank(b)).length;
  };
}
