// Tells the addon which tests run, so that the tripwire and the guard can name one.
import { call } from "./errors.js";
import { host } from "./host.js";
import { native, nextId } from "./thread.js";

/**
 * @param {Omit<import("./types.js").Test, "id">} test
 * @returns {(outcome: import("./types.js").Outcome) => void} To be called at its end.
 */
export function startTest(test) {
  const id = nextId();
  call(() => native.startTest(host, { ...test, id }));
  return (outcome) => call(() => native.endTest(host, id, outcome));
}
