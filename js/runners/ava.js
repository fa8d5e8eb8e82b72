// What ava tells about a test and about its own configuration.
import { realProcess } from "../thread.js";

const WORKER_SCRIPT = /([\\/]ava[\\/]lib[\\/]worker[\\/])base\.js$/;

/**
 * Ava's tests do not nest, apart from the attempts of `t.try`. A setup function has a title of its own, but belongs
 * to the test that follows it.
 * @param {{ title?: unknown, teardown?: unknown }} t
 * @returns {{ name: string, prefixOfInner: string } | undefined}
 */
export function describeAvaTest(t) {
  if (typeof t.title !== "string" || !t.teardown || t.constructor.name.startsWith("Setup")) return undefined;
  return { name: t.title, prefixOfInner: `${t.title} ─ ` };
}

/** @returns {{ file: string, environmentVariables?: object } | undefined} */
export function avaOptions() {
  const script = realProcess.argv[1] ?? "";
  if (!WORKER_SCRIPT.test(script)) return undefined;
  try {
    const load = realProcess.getBuiltinModule("module").createRequire(script);
    return load(
      realProcess.getBuiltinModule("fs").existsSync(script.replace(WORKER_SCRIPT, "$1options.cjs"))
        ? "./options.cjs"
        : "./options.js",
    ).get();
  } catch {
    // Loaded before ava has its options, as with --import.
    return undefined;
  }
}
