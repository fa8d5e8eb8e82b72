// Under vitest `{ after: onTestFinished }` may be a new object in each call or one for the whole file. Either way it
// means the current test, so the floor belongs to vitest's task, and to one attempt at it.
import { releasedError } from "../errors.js";
import { abandon, createFloor, release } from "../floor.js";
import { thread } from "../thread.js";
import { setStubsAside } from "./vitest-stubs.js";

/** @typedef {import("../types.js").Floor & { attempt?: string }} Floor */
/** @typedef {import("./vitest-state.js").Task} Task */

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
 * Before vitest 3.2 a context has no signal, and only the error tells.
 * @param {Task} task
 * @returns {boolean}
 */
function isStillRunning(task) {
  if (task.tasks) return task.tasks.some(isStillRunning);
  return (
    task.context?.signal?.aborted ?? task.result?.errors?.some((error) => / timed out in /.test(error.message)) ?? false
  );
}

/**
 * @param {import("./vitest-state.js").Worker} worker
 * @param {{ task?: Task }} t
 * @param {import("./index.js").Register} register
 * @returns {Floor}
 */
export function vitestFloor(worker, t, register) {
  const task = t.task ?? (worker.current?.type === "test" ? worker.current : undefined);
  /** @type {Floor | undefined} */
  const earlier = task && thread.floors.get(task);
  const known = task && earlier?.attempt === attemptAt(task) ? earlier : undefined;
  if (t.task && known) return known;
  if (task ? task.concurrent : runsConcurrentTest(worker.current?.file)) {
    return createFloor({ name: task?.name, isConcurrent: true });
  }
  if (t.task && t.task !== worker.current) throw releasedError();

  /** @type {Floor} */
  const floor = createFloor();
  const owner = task ?? worker.current;
  const hooksBefore = task?.onFinished?.length ?? 0;
  register(() => {
    if (owner && isStillRunning(owner)) abandon(floor);
    release(floor);
  });
  // Only its effect tells vitest's own `onTestFinished`, wrapped or not, from some other registry.
  if (!task || (task.onFinished?.length ?? 0) === hooksBefore) {
    thread.floors.set(t, floor);
  } else if (known) {
    return known;
  } else {
    thread.floors.set(task, Object.assign(floor, { name: task.name, attempt: attemptAt(task) }));
  }
  setStubsAside(worker, floor);
  return floor;
}
