// The process floor for vitest, listed in `setupFiles`.
import { beforeAll, beforeEach, expect } from "vitest";

import { isolatesEachTest, openProcessFloor } from "./process-floor.js";
import { claimUnderVitest, pathTo, reportVitestTest } from "./runners/vitest.js";
import { apply } from "./test-floor.js";

const file = expect.getState().testPath;
const { release } = openProcessFloor(undefined, { file });
const isolates = isolatesEachTest(file);

// Vitest reads this parameter's text to find the fixtures that a hook wants.
beforeEach(({ task, onTestFinished }) => {
  reportVitestTest(task, onTestFinished);
  if (isolates && !pathTo(task).some(({ concurrent }) => concurrent)) {
    apply(claimUnderVitest({ task }, onTestFinished), "eachTest");
  }
});

// Vitest ends its workers without an `exit` event that could fail the run. What a `beforeAll` returns runs
// after every `afterAll`, whatever `sequence.hooks` says, and by default after what the file's own return.
beforeAll(() => () => release());
