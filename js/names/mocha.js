// What `stricttest/guard` loads under mocha inside the guard.
import { hooksForNames } from "../runners/mocha.js";
import { watchWork } from "../work/watch.js";

/** @returns {object} Mocha takes hooks only from the exports of a module in its `require`. */
export function nameTests() {
  watchWork();
  return hooksForNames;
}
