// The addon's errors belong to Node's main context, so under jest and in vm pools they fail `instanceof`.
"use strict";

class SandboxRequiredError extends Error {
  /** @override */
  name = "SandboxRequiredError";
  code = /** @type {const} */ ("ERR_STRICTTEST_SANDBOX_REQUIRED");
}

/**
 * @param {string} code
 * @param {string} message
 * @returns {Error}
 */
function createError(code, message) {
  if (code === "ERR_STRICTTEST_SANDBOX_REQUIRED") return new SandboxRequiredError(message);
  return Object.assign(code === "ERR_INVALID_ARG_VALUE" ? new TypeError(message) : new Error(message), { code });
}

/** @returns {Error} */
function releasedError() {
  return createError(
    "ERR_STRICTTEST_RELEASED",
    "This test has ended and its floor is released, so its `t` cannot be used any more.\n" +
      "Await the work inside the test, or pass the `t` of the test that is running.",
  );
}

/**
 * Calls the addon, and throws its errors again as this context's.
 * @template T
 * @param {() => T} work
 * @returns {T}
 */
function call(work) {
  try {
    return work();
  } catch (thrown) {
    const { code, message, path } = /** @type {NodeJS.ErrnoException} */ (thrown);
    if (code === "ERR_STRICTTEST_RELEASED") throw releasedError();
    if (!code?.startsWith("ERR_")) throw thrown;
    throw Object.assign(createError(code, message), path === undefined ? {} : { path });
  }
}

module.exports = { SandboxRequiredError, call, createError, releasedError };
