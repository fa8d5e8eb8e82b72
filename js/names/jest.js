// What `stricttest/guard` loads in a test file of jest inside the guard.
import { circusState, reportJestTests } from "../runners/jest.js";
import { watchWork } from "../work/watch.js";

/** @returns {void} */
export function nameTests() {
  // Jest takes no hook in `setupFiles`, nor from a helper that is loaded in the middle of a test.
  if (circusState()?.hasStarted !== false) return;
  watchWork();
  reportJestTests(require("@jest/globals"), false);
}
