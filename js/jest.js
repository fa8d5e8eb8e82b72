// The process floor for jest, listed in `setupFilesAfterEnv`.
import { errors } from "./errors.js";
import { isolatesEachTest, openProcessFloor } from "./process-floor.js";
import { beginTest, finishTest } from "./runners/each-test.js";
import { circusState, currentJestTest, onJestEvent } from "./runners/jest.js";

// Jest answers for this module itself, also with `injectGlobals: false`.
const { afterAll, afterEach, beforeAll, beforeEach, expect } = jestGlobals();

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

const { release } = openProcessFloor(undefined, { file: expect.getState().testPath });
const isolates = isolatesEachTest();
if (isolates && !circusState()) throw errors.unknownRunner("jest");

// Jest runs no such hook around a concurrent test, which therefore stays on the process floor.
beforeEach(() => beginTest(currentJestTest() ?? { test: {}, outcome: () => "ended" }, isolates));
afterEach(finishTest);
// Jest ends its workers without an `exit` event that could fail the run.
afterAll(release);

/**
 * Hooks run in the order in which they were added, and the file's own must come before these two.
 * @returns {void}
 */
function moveOursLast() {
  const rank = (/** @type {{ fn: unknown }} */ { fn }) => Number(fn === finishTest || fn === release);
  circusState()?.rootDescribeBlock.hooks.sort((a, b) => rank(a) - rank(b));
}

onJestEvent(({ name }) => name === "run_start" && moveOursLast());
// For jest 29, where it is in time for `afterEach` only.
beforeAll(moveOursLast);
