// The process floor for node:test, mocha and ava.
import { openProcessFloor, runsAllNodeTests } from "./process-floor.js";
import { native, realProcess, thread } from "./thread.js";

const { home } = openProcessFloor(undefined);

/**
 * Where one process runs many files, only a look after each test tells which of them wrote.
 * @param {string | undefined} suspect
 * @returns {boolean} Whether this is the first to be blamed.
 */
function blameIfTouched(suspect) {
  const isTouched = () => realProcess.getBuiltinModule("fs").existsSync(home) && native.entriesUnder(home).length > 0;
  if (thread.suspect || !isTouched()) return false;
  thread.suspect = suspect;
  return true;
}

const OUTSIDE_TESTS = "A test file, outside its tests,";

/** Mocha finds these by their name. */
export const mochaHooks = {
  beforeAll: () => void blameIfTouched(OUTSIDE_TESTS),
  /** @this {{ currentTest?: { file?: string } }} */
  afterEach() {
    const file = this.currentTest?.file;
    // The workers of `--parallel` share the home of mocha's main process, which makes the check but sees no test.
    if (blameIfTouched(file) && realProcess.env.MOCHA_WORKER_ID) {
      realProcess.stderr.write(`stricttest: ${file} wrote into the home, unless it was a file that ran beside it.\n`);
    }
  },
};

if (runsAllNodeTests() && !thread.isWorker) {
  const { beforeEach, afterEach } = realProcess.getBuiltinModule("node:test");
  let hasStarted = false;
  beforeEach(() => {
    if (!hasStarted) blameIfTouched(OUTSIDE_TESTS);
    hasStarted = true;
  });
  afterEach((t) => void blameIfTouched(t.filePath));
}
