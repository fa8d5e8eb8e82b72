// What jest-circus tells about the running test, through two globals.
import { addToError, blockedError } from "../blocks.js";
import { perThread } from "../thread.js";
import { outlastPromises } from "../work/promises.js";
import { beginTest, finishTest } from "./each-test.js";

/**
 * @typedef {object} Block
 * @property {string} name
 * @property {Block} [parent]
 * @property {boolean} [concurrent]
 * @property {unknown[]} [errors]
 */

/**
 * @typedef {object} CircusState
 * @property {Block | null} currentlyRunningTest
 * @property {boolean} hasStarted
 * @property {{ hooks: { fn: object }[] }} rootDescribeBlock
 */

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
  /** @type {WeakMap<object, { isolates: boolean }>} By the globals of each file whose tests are reported. */
  const files = new WeakMap();
  return { succeeded, handler, files, lastHooks: new WeakSet() };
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

/** @type {symbol | undefined} Listing the symbols of jest's globals is slow, and each test asks. */
let stateKey;

/** @returns {CircusState | undefined} */
export function circusState() {
  stateKey ??= Object.getOwnPropertySymbols(globals).find(({ description }) => description === "JEST_STATE_SYMBOL");
  const found = stateKey && globals[stateKey];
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

/**
 * Marks a hook that must run after the file's own.
 * @template {object} T
 * @param {T} hook
 * @returns {T}
 */
export function keptLast(hook) {
  state.lastHooks.add(hook);
  return hook;
}

/**
 * Adds hooks around each test of the file, once: both the entry point and `stricttest/guard` may ask.
 * @param {Pick<typeof import("@jest/globals"), "beforeEach" | "afterEach">} jest
 * @param {boolean} isolates
 * @returns {void}
 */
export function reportJestTests({ beforeEach, afterEach }, isolates) {
  const earlier = state.files.get(globals);
  if (earlier) {
    earlier.isolates ||= isolates;
    return;
  }
  const file = { isolates };
  state.files.set(globals, file);
  // Jest runs no such hook around a concurrent test, which therefore stays on the process floor.
  beforeEach(() => beginTest(currentJestTest() ?? { test: {}, outcome: () => "ended" }, file.isolates));
  afterEach(keptLast(finishTest));

  // Hooks run in the order in which they were added. Jest 29 has no event at which they could be sorted in time, so
  // each is put in its place as it is added.
  const hooks = circusState()?.rootDescribeBlock.hooks;
  if (!hooks) return;
  const rank = (/** @type {{ fn: object }} */ { fn }) => Number(state.lastHooks.has(fn));
  hooks.push = (...added) => {
    Array.prototype.push.apply(hooks, added);
    return hooks.sort((a, b) => rank(a) - rank(b)).length;
  };
}
