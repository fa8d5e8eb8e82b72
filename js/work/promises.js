// A chain of promises that waits for nothing else cannot be seen, and may be longer than a runner's own steps from
// the end of a test to its release.
import { thread } from "../thread.js";

const { nextTick } = thread.atLoad;

/**
 * Does not wait under fake timers that were installed before this package was loaded, which would never call back.
 * @returns {Promise<void>} Fulfilled when every such chain has run out.
 */
export const outlastPromises = () => new Promise((resolve) => ("clock" in nextTick ? resolve() : nextTick(resolve)));
