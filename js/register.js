// The process floor for node:test, mocha and ava.
import processFloor from "./process-floor.cjs";
import state from "./thread.cjs";

const { home } = processFloor.openProcessFloor(undefined);

/**
 * @param {string | undefined} suspect
 * @returns {void}
 */
function blameIfTouched(suspect) {
  if (!state.thread.suspect && state.native.entriesUnder(home).length > 0) state.thread.suspect = suspect;
}

/** Mocha runs all its files in one process. It finds these by their name, and they tell which file wrote. */
export const mochaHooks = {
  beforeAll: () => blameIfTouched("A test file, while it was loading,"),
  /** @this {{ currentTest?: { file?: string } }} */
  afterEach() {
    blameIfTouched(this.currentTest?.file);
  },
};
