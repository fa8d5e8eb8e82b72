// What `stricttest/guard` loads in a worker of ava inside the guard.
import { reportAvaTests } from "../runners/ava.js";
import { watchWork } from "../work/watch.js";

/** @returns {void} */
export function nameTests() {
  watchWork();
  reportAvaTests();
}
