// A chain of promises that waits for nothing else cannot be seen, and may be longer than a runner's own steps from
// the end of a test to its release.
import { perThread, realProcess } from "../thread.js";

const unmockedNextTick = perThread("next-tick", () => realProcess.nextTick);

/** @returns {Promise<void>} Fulfilled when every such chain has run out. */
export const outlastPromises = () => new Promise((resolve) => unmockedNextTick(resolve));
