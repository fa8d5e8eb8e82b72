// The addon's errors belong to Node's main context, so under jest and in vm pools they fail `instanceof`.

export class SandboxRequiredError extends Error {
  name = "SandboxRequiredError";
  code = /** @type {const} */ ("ERR_STRICTTEST_SANDBOX_REQUIRED");

  /**
   * The class exists once for `import`, once for `require`, and again after each `resetModules`.
   * @param {any} error
   * @returns {boolean}
   */
  static [Symbol.hasInstance](error) {
    return error instanceof Error && error.name === this.name;
  }
}

/**
 * @param {string} code
 * @param {string} message
 * @returns {Error}
 */
export function createError(code, message) {
  if (code === "ERR_STRICTTEST_SANDBOX_REQUIRED") return new SandboxRequiredError(message);
  return Object.assign(code === "ERR_INVALID_ARG_VALUE" ? new TypeError(message) : new Error(message), { code });
}

/** @returns {Error} */
export function releasedError() {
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
export function call(work) {
  try {
    return work();
  } catch (thrown) {
    const { code, message, path } = /** @type {NodeJS.ErrnoException} */ (thrown);
    if (code === "ERR_STRICTTEST_RELEASED") throw releasedError();
    if (!code?.startsWith("ERR_")) throw thrown;
    throw Object.assign(createError(code, message), path === undefined ? {} : { path });
  }
}
