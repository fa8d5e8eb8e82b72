// What jest-circus tells about the running test, through two globals.
import { addToError, blockedError } from "../blocks.js";
import { perThread } from "../thread.js";
import { outlastPromises } from "../work/promises.js";

/**
 * @typedef {object} Block
 * @property {string} name
 * @property {Block} [parent]
 * @property {boolean} [concurrent]
 * @property {unknown[]} [errors]
 */

/** @typedef {{ currentlyRunningTest: Block | null, rootDescribeBlock: { hooks: { fn: unknown }[] } }} CircusState */
/** @typedef {(event: { name: string, test: Block }) => unknown} Handler Jest waits for its result. */

const globals = /** @type {Record<symbol, any>} */ (globalThis);

const state = perThread("jest", () => {
  /** @type {WeakSet<Block>} The tests whose own function has ended well. */
  const succeeded = new WeakSet();
  /** @type {Handler} */
  const handler = ({ name, test }) => {
    if (name === "test_start") succeeded.delete(test);
    if (name === "test_fn_success") succeeded.add(test);
    return name === "test_fn_success" || name === "test_fn_failure" ? outlastPromises() : undefined;
  };
  return { succeeded, handler };
});

/**
 * Jest 29 has no such list.
 * @param {Handler} handler
 * @returns {void}
 */
function onJestEvent(handler) {
  const handlers = globals[Symbol.for("EVENT_HANDLERS")];
  if (Array.isArray(handlers) && !handlers.includes(handler)) handlers.push(handler);
}

/** @returns {CircusState | undefined} */
export function circusState() {
  const symbol = Object.getOwnPropertySymbols(globals).find(({ description }) => description === "JEST_STATE_SYMBOL");
  const found = symbol && globals[symbol];
  return found && "currentlyRunningTest" in found && Array.isArray(found.rootDescribeBlock?.hooks) ? found : undefined;
}

/**
 * @param {Block} block
 * @returns {string[]}
 */
const namesOf = (block) => (block.parent ? [...namesOf(block.parent), block.name] : []);

/** @returns {import("../types.js").Running | undefined} */
export function currentJestTest() {
  const file = globals[Symbol.for("$$jest-matchers-object")]?.state?.testPath;
  if (typeof file !== "string") return undefined;
  const test = circusState()?.currentlyRunningTest;
  if (!test || test.concurrent) return { test: { file }, outcome: () => "ended" };
  onJestEvent(state.handler);
  return {
    test: { name: namesOf(test).join(" > "), file },
    outcome: () => (state.succeeded.has(test) && test.errors?.length === 0 ? "passed" : "ended"),
    addBlocks(blocks) {
      const { errors = [] } = test;
      if (!blocks || (errors.length === 0 && !blocks.failsTest)) return;
      // An entry is an error, or a pair of one and the place of its test.
      if (!addToError([errors[0]].flat()[0], blocks.text)) errors.push(blockedError(blocks.text));
    },
  };
}
