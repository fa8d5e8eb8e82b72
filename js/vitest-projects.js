// The global set-up that `guardVitest` adds. Inside the guard, it gives names to the tests of each project.
import { load, ownFolder } from "./addon.js";

/** @typedef {{ setupFiles: string[], browser: { enabled: boolean } }} ProjectConfig */

/**
 * @param {{ vitest: { projects: { config: ProjectConfig }[] } }} root
 * @returns {void}
 */
export default function nameTests({ vitest }) {
  if (!load(process).native.insideGuard()) return;
  const file = `${ownFolder(process).replaceAll("\\", "/")}/vitest-names.js`;
  for (const { config } of vitest.projects) {
    if (!config.browser.enabled && !config.setupFiles.includes(file)) config.setupFiles.unshift(file);
  }
}
