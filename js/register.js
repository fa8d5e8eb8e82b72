// The process floor for node:test, mocha and ava.
import { openProcessFloor } from "./process-floor.js";
import { native, thread } from "./thread.js";

const { home } = openProcessFloor(undefined);

/**
 * @param {string | undefined} suspect
 * @returns {void}
 */
function blameIfTouched(suspect) {
  if (!thread.suspect && native.entriesUnder(home).length > 0) thread.suspect = suspect;
}

/** Mocha runs all its files in one process. It finds these by their name, and they tell which file wrote. */
export const mochaHooks = {
  beforeAll: () => blameIfTouched("A test file, while it was loading,"),
  /** @this {{ currentTest?: { file?: string } }} */
  afterEach() {
    blameIfTouched(this.currentTest?.file);
  },
};
