// Ava's own modules in its worker, which hold the configuration and run the tests.
import { realProcess } from "../thread.js";

const WORKER_SCRIPT = /([\\/]ava[\\/]lib[\\/]worker[\\/])base\.js$/;

/** @returns {boolean} */
export const isAva = () => WORKER_SCRIPT.test(realProcess.argv[1] ?? "");

/**
 * @param {string} path From the worker's script.
 * @returns {any}
 */
export const avaModule = (path) => realProcess.getBuiltinModule("module").createRequire(realProcess.argv[1])(path);

/** @returns {{ file: string, environmentVariables?: object } | undefined} */
export function avaOptions() {
  if (!isAva()) return undefined;
  try {
    const commonJs = realProcess.argv[1].replace(WORKER_SCRIPT, "$1options.cjs");
    return avaModule(realProcess.getBuiltinModule("fs").existsSync(commonJs) ? commonJs : "./options.js").get();
  } catch {
    // Loaded before ava has its options, as with --import.
    return undefined;
  }
}
