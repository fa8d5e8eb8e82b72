// What `stricttest/guard` loads in a worker of Playwright Test inside the guard. A config can declare no hook, so this
// follows what the worker tells its parent. With messages of another shape, the tests only lack their names.
import { takeBlocks } from "../blocks.js";
import { startTest } from "../running-tests.js";
import { realProcess } from "../thread.js";
import { watchWork } from "../work/watch.js";

/** @typedef {{ message?: string, stack?: string }} Failure */
/** @typedef {{ stepId?: string, title?: string, status?: string, errors?: Failure[] }} Event */

const BROWSERS_FIXTURE = /^(Fixture "|fixture: )browser"?$/;

/** @type {ReturnType<typeof startTest>[]} The stretches of the current test before and after the browser's start. */
let stretches = [];
/** @type {string | undefined} */
let browsersStep;

/** @returns {void} */
function begin() {
  const { test } = realProcess.getBuiltinModule("module").createRequire(realProcess.argv[1])("playwright/test");
  const { file, titlePath } = test.info();
  stretches.push(startTest({ name: titlePath.slice(1).join(" > "), file }));
}

/**
 * @param {Event} result
 * @returns {void}
 */
function finish(result) {
  stretches.at(-1)?.end(result.status === "timedOut" ? "givenUp" : "passed");
  const blocks = takeBlocks(stretches.map(({ id }) => id));
  stretches = [];
  if (!blocks || !result.errors || (result.errors.length === 0 && !blocks.failsTest)) return;
  result.errors.push({ message: blocks.text, stack: blocks.text });
  if (result.status === "passed") result.status = "failed";
}

/**
 * @param {string} name
 * @param {Event} event
 * @returns {void}
 */
function follow(name, event) {
  if (name === "testBegin") {
    begin();
  } else if (name === "testEnd") {
    finish(event);
  } else if (name === "stepBegin" && BROWSERS_FIXTURE.test(event.title ?? "")) {
    // The browser serves all the worker's tests, so it must not count as the work of the one that starts it.
    browsersStep = event.stepId;
    stretches.at(-1)?.end("passed");
  } else if (name === "stepEnd" && browsersStep !== undefined && event.stepId === browsersStep) {
    browsersStep = undefined;
    begin();
  }
}

/** @returns {void} */
export function nameTests() {
  const { send } = realProcess;
  if (!send) return;
  watchWork();
  realProcess.send = (/** @type {any} */ message, /** @type {any[]} */ ...rest) => {
    if (message?.method === "__dispatch__") follow(message.params.method, message.params.params);
    return Reflect.apply(send, realProcess, [message, ...rest]);
  };
}
