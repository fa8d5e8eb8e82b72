// The process floor for jest, listed in `setupFilesAfterEnv`.
import { errors } from "./errors.js";
import { isolatesEachTest, openProcessFloor } from "./process-floor.js";
import { circusState, keptLast, reportJestTests } from "./runners/jest.js";

// Jest answers for this module itself, also with `injectGlobals: false`.
const hooks = jestGlobals();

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

const file = hooks.expect.getState().testPath;
const { release } = openProcessFloor(undefined, { file });
const isolates = isolatesEachTest(file);
if (isolates && !circusState()) throw errors.unknownRunner("jest");

reportJestTests(hooks, isolates);
// Jest ends its workers without an `exit` event that could fail the run.
hooks.afterAll(keptLast(release));
