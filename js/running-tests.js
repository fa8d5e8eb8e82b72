// Tells the addon which tests run, so that the tripwire and the guard can name one.
import { call } from "./errors.js";
import { host } from "./host.js";
import { native, nextId } from "./thread.js";

/**
 * @param {Omit<import("./types.js").Test, "id">} test
 * @returns {{ id: number, end(outcome: import("./types.js").Outcome): void }}
 */
export function startTest(test) {
  const id = nextId();
  call(() => native.startTest(host, { ...test, id }));
  return { id, end: (outcome) => call(() => native.endTest(host, id, outcome)) };
}
