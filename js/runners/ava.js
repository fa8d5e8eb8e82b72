// What ava tells about a test. A hook cannot be declared ahead of the test file, so this wraps methods of its classes.
import { takeBlocks, withBlocks } from "../blocks.js";
import { errors } from "../errors.js";
import { startTest } from "../running-tests.js";
import { perThread, thread } from "../thread.js";
import { outlastPromises } from "../work/promises.js";
import { avaModule, avaOptions, isAva } from "./ava-state.js";

/** @typedef {{ title: string, isHook?: boolean, metadata: { type: string }, contextRef: object }} Runnable */

const state = perThread("ava", () => ({
  /** @type {Map<string, number[]>} The numbers of each test and its floors, by its title. */
  ids: new Map(),
  /** @type {WeakMap<object, (() => unknown)[]>} What hooks have left to do, by the context that they share. */
  cleanups: new WeakMap(),
  /** @type {Set<string>} */
  wrapped: new Set(),
}));

// Written as a number, because one such character in the bundle makes V8 take a sixth longer to compile it.
const DASH = String.fromCharCode(0x2500);

/**
 * Ava's tests do not nest, apart from the attempts of `t.try`.
 * @param {string} name
 * @returns {Omit<import("../types.js").Test, "id">}
 */
const named = (name) => ({ name, prefixOfInner: `${name} ${DASH} `, file: avaOptions()?.file, isOnlyFile: true });

/** @type {(title: string) => string | undefined} */
const testOfHook = (title) => /^.*? for (.*)/s.exec(title)?.[1];

/**
 * @param {string} path
 * @returns {any} The prototype of the class that this module of ava exports, if it still does.
 */
function prototypeIn(path) {
  try {
    return avaModule(path).default.prototype;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} path
 * @param {string} method
 * @param {(self: any, args: any[], original: () => Promise<any>) => Promise<unknown>} wrapper
 * @returns {boolean} Whether ava has that method.
 */
function wrapOnce(path, method, wrapper) {
  if (state.wrapped.has(method)) return true;
  const prototype = prototypeIn(path);
  const original = prototype?.[method];
  if (typeof original !== "function") return false;
  state.wrapped.add(method);
  prototype[method] = function (/** @type {unknown[]} */ ...args) {
    return wrapper(this, args, () => original.apply(this, args));
  };
  return true;
}

/**
 * The `t` of a hook looks like a test's. Where it refuses a `teardown` it does not throw, but notes an error for later.
 * @param {(cleanup: () => void) => void} teardown
 * @returns {Runnable | undefined} The hook, if it does.
 */
function hookThatRefuses(teardown) {
  const test = prototypeIn("../test.js");
  const saveFirstError = test?.saveFirstError;
  if (!saveFirstError) return undefined;
  /** @type {Runnable[]} */
  const refusing = [];
  test.saveFirstError = function () {
    refusing.push(this);
  };
  try {
    teardown(() => {});
  } finally {
    test.saveFirstError = saveFirstError;
  }
  return refusing[0];
}

/**
 * Before ava 8 no hook has a `teardown`. The cleanups of one that runs before then follow the last that runs after.
 * @param {Runnable} hook
 * @returns {import("../types.js").Register}
 */
function teardownFor({ metadata, contextRef }) {
  const canWait = wrapOnce("../runner.js", "runHooks", async ({ tasks }, [hooks, context], runHooks) => {
    const havePassed = await runHooks();
    if (hooks === tasks.afterEachAlways || hooks === tasks.afterAlways) {
      for (const cleanup of state.cleanups.get(context)?.splice(0).toReversed() ?? []) await cleanup();
    }
    return havePassed;
  });
  if (!canWait || !contextRef || !metadata?.type.startsWith("before")) throw errors.avaHook();
  return (cleanup) => state.cleanups.set(contextRef, [...(state.cleanups.get(contextRef) ?? []), cleanup]);
}

/**
 * @param {{ title?: unknown, passed?: unknown, teardown?: (cleanup: () => void) => void }} t
 * @param {import("../types.js").Register} teardown
 * @returns {(import("../types.js").Running & { register(id: number, release: () => void): void }) | undefined}
 */
export function describeAvaTest(t, teardown) {
  if (!isAva() || typeof t.title !== "string" || !t.teardown) return undefined;
  const isSetup = t.constructor.name.startsWith("Setup");
  const hook = isSetup ? undefined : hookThatRefuses(t.teardown);
  const register = hook ? teardownFor(hook) : teardown;
  let test = named(t.title);
  if (isSetup || hook) {
    // A `beforeEach` has a title of its own, but belongs to the test that follows it, which may isolate too.
    const name = t.title.startsWith("beforeEach ") ? testOfHook(t.title) : undefined;
    test = name === undefined ? {} : { ...named(name), prefixOfInner: name };
  }
  return {
    test,
    outcome: () => (t.passed === true ? "passed" : "ended"),
    register(id, release) {
      if (test.name) reportBlocks(test.name, id);
      // They run last in, first out.
      register(release);
      register(outlastPromises);
    },
  };
}

/**
 * Adds what the guard blocks to the result of this test, or of a hook of its that fails or comes after it.
 * @param {string} title
 * @param {number} id
 * @returns {void}
 */
function reportBlocks(title, id) {
  if (!thread.isGuarded) return;
  state.ids.set(title, [...(state.ids.get(title) ?? []), id]);
  wrapOnce("../test.js", "finish", async (/** @type {Runnable} */ runnable, _, finish) => {
    const result = await finish();
    if (result.passed && runnable.metadata.type.startsWith("before")) return result;
    const ids = state.ids.get(runnable.isHook ? (testOfHook(runnable.title) ?? "") : runnable.title);
    const error = withBlocks(result.error, takeBlocks(ids ?? []));
    return error ? Object.assign(result, { error, passed: false }) : result;
  });
}

/**
 * Without the method that runs a test with its hooks, only the file is named.
 * @returns {void}
 */
export function reportAvaTests() {
  wrapOnce("../runner.js", "runTest", async (_, [{ title }], runTest) => {
    const { id, end } = startTest(named(title));
    reportBlocks(title, id);
    const hasPassed = await runTest();
    end(hasPassed === true ? "passed" : "ended");
    return hasPassed;
  });
}
