// Vitest's state in a worker, which it keeps in two globals. Importing vitest is no option for a synchronous call.
import { realProcess } from "../thread.js";

/**
 * @typedef {object} Task
 * @property {string} type
 * @property {string} name
 * @property {boolean} [concurrent]
 * @property {unknown[]} [onFinished]
 * @property {Task} [file]
 * @property {Task} [suite]
 * @property {string} [filepath]
 * @property {Task[]} [tasks]
 * @property {{ state: string, errors?: object[], retryCount?: number, repeatCount?: number }} [result]
 * @property {{ signal?: AbortSignal }} [context]
 */

/**
 * @typedef {object} Worker
 * @property {Task} [current]
 * @property {{ env?: object, root?: string, isolate?: boolean, pool?: string }} config
 * @property {string} [filepath]
 * @property {Set<string>} [resolvingModules]
 * @property {Map<string, LoadedModule>} [moduleCache] Only vitest 3 has this, in place of `resolvingModules`.
 * @property {object} [metaEnv] What `vi.stubEnv` writes to.
 * @property {(listener: () => void) => void} [onCleanup]
 */

/** @typedef {{ resolving?: boolean, promise?: unknown, exports?: unknown, evaluated?: boolean }} LoadedModule */
/** @typedef {{ stubEnv(name: string, value: string): void, unstubAllEnvs(): void }} Vi */

const globals = /** @type {Record<string, any>} */ (globalThis);

/**
 * By any sign, so that a vitest whose globals have changed is refused and not taken for another runner.
 * @param {{ task?: unknown, onTestFinished?: unknown }} t
 * @returns {boolean}
 */
export function isVitest(t) {
  const isContext = Boolean(t.task && t.onTestFinished);
  const isWorkerScript = /[\\/]vitest[\\/]dist[\\/]workers[\\/]/.test(realProcess.argv[1] ?? "");
  return isContext || isWorkerScript || Boolean(vitestWorker() ?? vitestUtilities());
}

/** @returns {Worker | undefined} */
export function vitestWorker() {
  return globals["__vitest_worker__"];
}

/** @returns {{ vi?: Vi, beforeEach(hook: (context: any) => void): void } | undefined} */
export function vitestModule() {
  return globals["__vitest_index__"];
}

/** @returns {Vi | undefined} */
export const vitestUtilities = () => vitestModule()?.vi;

/**
 * The variables that vitest and its config set. It spells the three flags of `import.meta.env` in a way of its own.
 * @param {Worker} worker
 * @returns {object}
 */
export function variablesOf(worker) {
  const { DEV, PROD, SSR } = process.env ?? {};
  return { ...worker.config?.env, DEV, PROD, SSR };
}

/**
 * Vitest fetches a module over a channel that is older than any test, so only its own lists show an `import()`.
 * @returns {boolean}
 */
export function isVitestImporting() {
  const worker = vitestWorker();
  if (worker?.resolvingModules) return worker.resolvingModules.size > 0;
  for (const { resolving, promise, exports, evaluated } of worker?.moduleCache?.values() ?? []) {
    if (resolving || (promise && !exports && !evaluated)) return true;
  }
  return false;
}

/**
 * Vitest kills its worker processes, so they never reach the addon's own clean-up at exit.
 * @param {() => void} cleanUp
 * @returns {void}
 */
export function beforeVitestKills(cleanUp) {
  const worker = vitestWorker();
  worker?.onCleanup?.(cleanUp);
  // That pool of vitest 3 never calls the listener above.
  if (worker?.config?.pool === "vmForks" && !worker.resolvingModules) {
    realProcess.once("SIGTERM", () => {
      cleanUp();
      realProcess.kill(realProcess.pid, "SIGTERM");
    });
  }
}
