// The process floor for vitest, listed in `setupFiles`.
import { beforeAll, beforeEach, expect } from "vitest";

import { isolatesEachTest, openProcessFloor } from "./process-floor.js";
import { addBlocks, claimUnderVitest, describeTask, outcomeOf, pathTo } from "./runners/vitest.js";
import { startTest } from "./running-tests.js";
import { apply } from "./test-floor.js";

const file = expect.getState().testPath;
const { release } = openProcessFloor(undefined, { file });
const isolates = isolatesEachTest(file);

// Vitest reads this parameter's text to find the fixtures that a hook wants.
beforeEach(({ task, onTestFinished }) => {
  const { id, end } = startTest({ ...describeTask(task), file });
  onTestFinished(() => {
    end(outcomeOf(task));
    addBlocks(task, id);
  });
  if (isolates && !pathTo(task).some(({ concurrent }) => concurrent)) {
    apply(claimUnderVitest({ task }, onTestFinished), "eachTest");
  }
});

// Vitest ends its workers without an `exit` event that could fail the run. What a `beforeAll` returns runs
// after every `afterAll`, whatever `sequence.hooks` says, and by default after what the file's own return.
beforeAll(() => () => release());
