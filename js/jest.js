// The process floor for jest, listed in `setupFilesAfterEnv`.
import { createError } from "./errors.js";
import { openProcessFloor } from "./process-floor.js";

/** @typedef {{ rootDescribeBlock: { hooks: { fn: unknown }[] } }} CircusState */

const globals = /** @type {Record<string | symbol, any>} */ (globalThis);
// Jest answers for this module itself, also with `injectGlobals: false`.
const { afterAll, expect } = jestGlobals();

/** @returns {typeof import("@jest/globals")} */
function jestGlobals() {
  try {
    const found = require("@jest/globals");
    if (typeof found.afterAll === "function") return found;
  } catch {
    // Outside a test file's context the module throws, or is missing.
  }
  throw createError(
    "ERR_STRICTTEST_UNSUPPORTED",
    "stricttest/jest needs jest's hooks.\nList it in `setupFilesAfterEnv`, not in `setupFiles`.",
  );
}

const { release } = openProcessFloor(undefined, expect.getState().testPath);

// Jest ends its workers without an `exit` event that could fail the run.
afterAll(release);

// It runs `afterAll` hooks in the order in which they were added, and the file's own must come before the check.
globals[Symbol.for("EVENT_HANDLERS")]?.push(
  (/** @type {{ name: string }} */ event, /** @type {CircusState} */ state) => {
    if (event.name === "run_start")
      state.rootDescribeBlock.hooks.sort((a, b) => Number(a.fn === release) - Number(b.fn === release));
  },
);
