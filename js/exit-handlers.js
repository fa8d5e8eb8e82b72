// A test may arm a handler that runs at exit, long after its floor is gone.
import { report } from "./errors.js";
import { host } from "./host.js";
import { native, nextId, perThread, realProcess } from "./thread.js";

/** @typedef {((...args: any[]) => unknown) & { listener?: Function }} Listener */

const EVENTS = /** @type {const} */ (["beforeExit", "exit"]);
const events = /** @type {import("node:events").EventEmitter} */ (realProcess);

const state = perThread("exit-handlers", () => ({
  /** @type {Set<Function> | undefined} While `chdir(t)` is in force: the handlers that are not its test's. */
  others: undefined,
  /** @type {{ folder: string, since: number } | undefined} Where the process was before one of its test's ran. */
  away: undefined,
  prepare() {
    comeBack();
    // Signal-exit, which many tools use, runs its handlers from an `emit` of its own.
    const isAlone = EVENTS.every((event) => events.rawListeners(event).every((each) => each === state.prepare));
    if (isAlone && !Object.hasOwn(realProcess, "emit")) return;
    try {
      native.prepareExit(host);
    } catch (error) {
      report(error);
      // No handler runs, rather than one on the real home.
      /** @type {any} */ (realProcess).reallyExit(1);
    }
  },
}));

/**
 * Makes ours the first handler, so that the others run on a floor.
 * @returns {void}
 */
export function isolateExitHandlers() {
  for (const event of EVENTS) {
    if (events.rawListeners(event)[0] !== state.prepare) {
      events.off(event, state.prepare).prependListener(event, state.prepare);
    }
  }
}

/**
 * Call it when `chdir(t)` has moved the process.
 * @returns {void}
 */
export function noteExitHandlers() {
  state.others ??= new Set(EVENTS.flatMap((event) => events.rawListeners(event)));
}

/**
 * A handler for `beforeExit` may start work, and then that event comes again.
 * @returns {void}
 */
function comeBack() {
  if (!state.away || host.pendingWork(state.away.since, true)) return;
  host.chdir(state.away.folder);
  state.away = undefined;
}

/**
 * @param {Listener} handler
 * @returns {Listener}
 */
function inEmptyFolder(handler) {
  /** @type {Listener} */
  const confined = (...args) => {
    const folder = native.enterEmptyFolder(host);
    if (folder !== null) state.away ??= { folder, since: nextId() };
    const result = handler.apply(realProcess, args);
    if (!realProcess.getBuiltinModule("util/types").isPromise(result)) comeBack();
    return result;
  };
  // As for `once`: `process.off` finds the wrapper by this.
  confined.listener = handler.listener ?? handler;
  return confined;
}

/**
 * The handlers that were added under `chdir(t)` were meant for that folder, so they get an empty one.
 * @returns {void}
 */
export function confineExitHandlers() {
  const { others } = state;
  if (!others) return;
  for (const event of EVENTS) {
    const handlers = /** @type {Listener[]} */ (events.rawListeners(event));
    if (handlers.every((handler) => others.has(handler))) continue;
    events.removeAllListeners(event);
    for (const handler of handlers) {
      const next = others.has(handler) ? handler : inEmptyFolder(handler);
      others.add(next);
      events.on(event, next);
    }
  }
  if (!native.hasMoved()) state.others = undefined;
}
