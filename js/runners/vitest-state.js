// Vitest's state in a worker, which it keeps in two globals. Importing vitest is no option for a synchronous call.

/**
 * @typedef {object} Task
 * @property {string} type
 * @property {string} name
 * @property {boolean} [concurrent]
 * @property {unknown[]} [onFinished]
 * @property {Task} [file]
 * @property {Task[]} [tasks]
 * @property {{ state: string, retryCount?: number, repeatCount?: number, errors?: Error[] }} [result]
 * @property {{ signal?: AbortSignal }} [context]
 */

/**
 * @typedef {object} Worker
 * @property {Task} [current]
 * @property {{ env?: object, root?: string }} config
 * @property {object} [metaEnv] What `vi.stubEnv` writes to.
 * @property {(listener: () => void) => void} [onCleanup]
 */

/** @typedef {{ stubEnv(name: string, value: string): void, unstubAllEnvs(): void }} Vi */

const globals = /** @type {Record<string, any>} */ (globalThis);

/** @returns {Worker | undefined} */
export function vitestWorker() {
  return globals["__vitest_worker__"];
}

/** @returns {Vi | undefined} */
export function vitestUtilities() {
  return globals["__vitest_index__"]?.vi;
}

/**
 * The variables that vitest and its config set. It spells the three flags of `import.meta.env` in a way of its own.
 * @param {Worker} worker
 * @returns {object}
 */
export function variablesOf(worker) {
  const { DEV, PROD, SSR } = process.env;
  return { ...worker.config.env, DEV, PROD, SSR };
}
