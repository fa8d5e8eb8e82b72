// The process floor for vitest, listed in `setupFiles`.
import { afterAll, expect } from "vitest";

import { openProcessFloor } from "./process-floor.js";

const { release } = openProcessFloor(undefined, expect.getState().testPath);

// Vitest ends its workers without an `exit` event that could fail the run. Its hooks run last in, first out.
afterAll(() => release());
