// Under vitest `{ after: onTestFinished }` may be a new object in each call or one for the whole file. Either way it
// means the current test, so the floor belongs to vitest's task, and to one attempt at it.
import { addToError, takeBlocks } from "../blocks.js";
import { errors } from "../errors.js";
import { startTest } from "../running-tests.js";
import { release } from "../test-floor.js";
import { nextId, perThread } from "../thread.js";
import { outlastPromises } from "../work/promises.js";
import { endedClaim, remember } from "./handles.js";
import { vitestUtilities, vitestWorker } from "./vitest-state.js";
import { canSetStubsAside, setStubsAside } from "./vitest-stubs.js";

/** @typedef {import("../types.js").Outcome} Outcome */
/** @typedef {import("../types.js").Test} Test */
/** @typedef {import("./vitest-state.js").Task} Task */

/** @type {Outcome[]} */
const WORST_FIRST = ["givenUp", "unknownRunner", "ended"];

/** @type {WeakMap<Task, { test: Test, attempt: string }>} */
const opened = perThread("vitest", () => new WeakMap());
/** @type {WeakSet<Task>} Both the entry point and `stricttest/guard` may have a hook. */
const reported = perThread("vitest-reported", () => new WeakSet());

/**
 * @param {Task} task
 * @returns {string}
 */
function attemptAt(task) {
  return `${task.result?.repeatCount ?? 0}.${task.result?.retryCount ?? 0}`;
}

/**
 * Once one of several concurrent tests has ended, vitest's current task is their suite.
 * @param {Task} [task]
 * @returns {boolean}
 */
function runsConcurrentTest(task) {
  if (task?.type === "test") return Boolean(task.concurrent) && task.result?.state === "run";
  return task?.tasks?.some(runsConcurrentTest) ?? false;
}

/**
 * @param {Task} task
 * @returns {Task[]} The suites around it and the task itself, outermost first. The file is none of them.
 */
export const pathTo = (task) => (task.filepath ? [] : [...(task.suite ? pathTo(task.suite) : []), task]);

/**
 * @param {Task} [task]
 * @returns {Omit<Test, "id">}
 */
function describeTask(task) {
  const { config, filepath } = vitestWorker() ?? {};
  const names = task && pathTo(task).map(({ name }) => name);
  const isOnlyFile = config?.isolate === true && !config.pool?.startsWith("vm");
  return { name: names?.join(" > "), file: filepath, isOnlyFile };
}

/**
 * @param {Task} task A test, or a suite with all that it has run.
 * @returns {Outcome}
 */
function outcomeOf(task) {
  if (task.tasks) {
    const outcomes = task.tasks.filter(({ result }) => result).map(outcomeOf);
    return WORST_FIRST.find((outcome) => outcomes.includes(outcome)) ?? "passed";
  }
  const isAborted = task.context?.signal?.aborted;
  if (isAborted !== false) return isAborted ? "givenUp" : "unknownRunner";
  return task.result?.state === "pass" || task.result?.state === "skip" ? "passed" : "ended";
}

/**
 * Adds what the guard has blocked to a test's result.
 * @param {Task} task
 * @param {number} id
 * @returns {void}
 */
function addBlocks({ result }, id) {
  const blocks = takeBlocks([id]);
  if (!blocks || !result || (result.state !== "fail" && !blocks.failsTest)) return;
  // The errors of earlier attempts stay in the list.
  if (result.state === "fail" && addToError(result.errors?.at(-1), blocks.text)) return;
  result.state = "fail";
  (result.errors ??= []).push({ name: "Error", message: blocks.text, stack: `Error: ${blocks.text}` });
}

/**
 * Call it in a `beforeEach`.
 * @param {Task} task
 * @param {import("../types.js").Register} onTestFinished
 * @returns {void}
 */
export function reportVitestTest(task, onTestFinished) {
  if (reported.has(task)) return;
  reported.add(task);
  const { id, end } = startTest(describeTask(task));
  onTestFinished(() => {
    reported.delete(task);
    end(outcomeOf(task));
    addBlocks(task, id);
  });
}

/**
 * @param {{ task?: Task }} t
 * @param {import("../types.js").Register} register
 * @returns {import("../types.js").Claim}
 */
export function claimUnderVitest(t, register) {
  const worker = vitestWorker();
  const vi = vitestUtilities();
  if (!worker?.config || !vi?.stubEnv || !canSetStubsAside(worker, vi)) throw errors.unknownRunner("vitest");

  const task = t.task ?? (worker.current?.type === "test" ? worker.current : undefined);
  const earlier = task && opened.get(task);
  const known = task && earlier?.attempt === attemptAt(task) ? { test: earlier.test } : undefined;
  if (t.task && known) return known;
  const isConcurrent = task ? Boolean(task.concurrent) : runsConcurrentTest(worker.current?.file);
  const test = { ...describeTask(task), id: nextId(), isConcurrent };
  if (isConcurrent) return { test };
  if (t.task && t.task !== worker.current) return endedClaim();

  const owner = task ?? worker.current;
  /** @type {ReturnType<typeof setStubsAside> | undefined} */
  let withStubsBack;
  const hooksBefore = task?.onFinished?.length ?? 0;
  // Before the floor opens, since only its effect tells vitest's own `onTestFinished` from some other registry.
  register((/** @type {any} */ ...[context]) => {
    const ended = owner ?? context?.task ?? worker.current;
    withStubsBack?.(() => release(test.id, ended ? outcomeOf(ended) : "ended"));
    if (task) addBlocks(task, test.id);
  });
  const isTasks = task && (task.onFinished?.length ?? 0) > hooksBefore;
  if (isTasks && known) return known;
  // These hooks run last in, first out.
  if (isTasks) register(outlastPromises);
  return {
    test,
    arm() {
      if (isTasks) opened.set(task, { test: { ...test, hasFloor: true }, attempt: attemptAt(task) });
      else remember(t, test);
      withStubsBack = setStubsAside(worker, vi);
    },
  };
}
