// A `t` for runners that have none.
import { errors } from "./errors.js";
import { outlastPromises } from "./work/promises.js";

/** @returns {import("../index.js").CleanupScope} */
export function cleanupScope() {
  /** @type {(() => any)[]} */
  const cleanups = [];
  /** @type {unknown[]} */
  const failures = [];
  let isReleased = false;
  /** @type {Promise<void> | undefined} */
  let pending;

  /** @returns {Promise<void> | undefined} */
  function runCleanups() {
    for (let cleanup; (cleanup = cleanups.pop());) {
      try {
        const result = cleanup();
        // The floor is among the cleanups that are left, so it stays until this one has finished.
        if (typeof result?.then === "function")
          return Promise.resolve(result)
            .catch((error) => void failures.push(error))
            .then(runCleanups);
      } catch (error) {
        failures.push(error);
      }
    }
    isReleased = true;
    if (failures.length > 0) throw failures.splice(0)[0];
    return undefined;
  }

  /** @returns {Promise<void> | undefined} */
  function release() {
    if (!isReleased) pending ??= runCleanups();
    return isReleased ? undefined : pending;
  }

  return {
    after(cleanup) {
      if (typeof cleanup !== "function") throw errors.notFunction();
      if (isReleased) throw errors.scopeReleased();
      cleanups.push(cleanup);
    },
    release,
    // Older vm contexts lack these two symbols, and compilers of `using` then fall back to the registered ones.
    [/** @type {typeof Symbol.dispose} */ (Symbol.dispose ?? Symbol.for("Symbol.dispose"))]: release,
    [/** @type {typeof Symbol.asyncDispose} */ (Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose"))]: () =>
      outlastPromises().then(release),
  };
}
