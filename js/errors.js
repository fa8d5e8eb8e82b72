// The errors that JavaScript finds itself, and the addon's as errors of the caller's context: those belong to Node's
// main context, so under jest and in vm pools they fail `instanceof`.
import { realProcess } from "./thread.js";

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
function createError(code, message) {
  if (code === "ERR_STRICTTEST_SANDBOX_REQUIRED") return new SandboxRequiredError(message);
  return Object.assign(code === "ERR_INVALID_ARG_VALUE" ? new TypeError(message) : new Error(message), { code });
}

/** @type {(message: string) => Error} */
const invalid = (message) => createError("ERR_INVALID_ARG_VALUE", message);
/** @type {(message: string) => Error} */
const unsupported = (message) => createError("ERR_STRICTTEST_UNSUPPORTED", message);

export const errors = {
  notHandle: () =>
    invalid(`t must be able to register a cleanup. Pass one of these:
  node:test    test("name", (t) => { isolate(t); })     in a suite's hook: isolate({ after })
  vitest       isolate({ after: onTestFinished })       or the test's context
  ava          test.serial("name", (t) => { isolate(t); })
  jest, mocha  const t = cleanupScope(); isolate(t);    and t.release() at the end`),
  notFunction: () => invalid("fn must be a function."),
  notFileUrl: () => invalid("A path given as a URL must be a file URL."),
  scopeReleased: () =>
    createError(
      "ERR_STRICTTEST_RELEASED",
      "This cleanup scope has been released, so it cannot be used any more.\nMake a new one for each test.",
    ),
  unknownRunner: (/** @type {keyof typeof OLDEST} */ runner) =>
    unsupported(
      `This version of ${runner} works in a way that stricttest does not know, so a floor might not hold.\n` +
        `If it is older than ${OLDEST[runner]}, update ${runner}. Otherwise update stricttest.`,
    ),
  avaHook: () =>
    unsupported(
      "This hook of ava cannot register a cleanup, so it cannot have a floor.\n" +
        'Call isolate(t) in the test: test.serial("name", (t) => { isolate(t); })\n' +
        "Or give the hook its own: const scope = cleanupScope(); isolate(scope); and scope.release() at its end.",
    ),
  jestWithoutHooks: () =>
    unsupported("stricttest/jest needs jest's hooks.\nList it in `setupFilesAfterEnv`, not in `setupFiles`."),
  eachTest: (/** @type {keyof typeof WITHOUT_EACH_TEST} */ runner) =>
    unsupported(`"eachTest" in package.json does not work under ${runner}.\n${WITHOUT_EACH_TEST[runner]}`),
};

const OLDEST = { vitest: "3.2", jest: "29" };

const WITHOUT_EACH_TEST = {
  ava: "Remove it, make the tests serial, and add to each file: test.beforeEach((t) => isolate(t));",
  "this mocha":
    "It has not been given stricttest's hooks. On its command line use: --require stricttest/register\n" +
    'In a script: import { mochaHooks } from "stricttest/register"; new Mocha({ rootHooks: mochaHooks })',
  "vitest with stricttest/register": "List stricttest/vitest in `setupFiles` instead.",
  "Playwright Test": "Remove it, and start each test with: using t = cleanupScope(); isolate(t);",
  tap: "Remove it, and add to each file: t.beforeEach((t) => isolate(t));",
};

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
    const { code, message, cause } = /** @type {NodeJS.ErrnoException & { cause?: Error }} */ (thrown);
    if (!code?.startsWith("ERR_")) throw thrown;
    throw Object.assign(createError(code, message), cause && { path: cause.message });
  }
}

/**
 * For an error at exit, when nobody is left to catch it.
 * @param {unknown} error
 * @returns {void}
 */
export function report(error) {
  const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
  realProcess.getBuiltinModule("fs").writeSync(2, `stricttest: ${message}\n(${code})\n`);
}
