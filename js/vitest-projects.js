// The global set-up that `guardVitest` adds. Inside the guard, it gives names to the tests of each project.
import { load, ownFolder } from "./addon.js";

/** @typedef {{ setupFiles: string[], isolate: boolean, browser: { enabled: boolean } }} ProjectConfig */

/**
 * @param {{ vitest: { projects: { config: ProjectConfig }[] } }} root
 * @returns {void}
 */
export default function nameTests({ vitest }) {
  if (!load(process).native.insideGuard()) return;
  const path = `${ownFolder(process).replaceAll("\\", "/")}/vitest-names.js`;
  for (const { config } of vitest.projects) {
    // Vitest leaves a package's file to Node, which would run it only for the first test file of a shared worker.
    const file = config.isolate ? path : `${path}?inline`;
    if (!config.browser.enabled && !config.setupFiles.includes(file)) config.setupFiles.unshift(file);
  }
}
