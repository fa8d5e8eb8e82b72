// A chain of promises that waits for nothing else cannot be seen, and may be longer than a runner's own steps from
// the end of a test to its release.
import { perThread, realProcess } from "../thread.js";

// Fake timers that were installed before this package was loaded would never call back.
const unmockedNextTick = perThread("next-tick", () =>
  "clock" in realProcess.nextTick ? (/** @type {Function} */ run) => run() : realProcess.nextTick,
);

/** @returns {Promise<void>} Fulfilled when every such chain has run out. */
export const outlastPromises = () => new Promise((resolve) => unmockedNextTick(resolve));
