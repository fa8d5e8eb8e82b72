// What `stricttest/guard` loads in a test file of node:test inside the guard.
import { reportNodeTests } from "../runners/node-test.js";
import { watchWork } from "../work/watch.js";

/** @returns {void} */
export function nameTests() {
  watchWork();
  reportNodeTests();
}
