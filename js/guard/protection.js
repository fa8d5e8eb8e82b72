// Whether this process may run tests, and the refusal where it may not.
import { load } from "../addon.js";
import { findCaller, node } from "./caller.js";

const IN_WORKER =
  "stricttest/guard was loaded in a runner's worker, where the run has already begun unguarded.\n" +
  "Put `stricttest guard --` before the command, or run npx stricttest init and start where the runner's config is.";
const THROUGH_API = "stricttest refuses these tests: they were started through the runner's API, outside the guard.";

export const addon = () => load(node).native;

/**
 * @param {import("./caller.js").Runner | undefined} runner
 * @returns {string}
 */
function fixFor(runner) {
  const outer = "`stricttest guard --` before the outer command";
  if (node.env.VITEST_VSCODE) {
    return 'Add to .vscode/settings.json: "vitest.nodeExecArgs": ["--require", "stricttest/guard"]';
  }
  if (runner === "playwright") {
    const setting = '"playwright.env": { "NODE_OPTIONS": "--require stricttest/guard" }';
    return `For VS Code, add to .vscode/settings.json: ${setting}\nElsewhere put ${outer}.`;
  }
  // Around Nx itself the guard would not do: Nx would cache a task as passed that `strict` then fails.
  if (node.env.NX_TASK_TARGET_PROJECT) {
    return (
      "Under Nx, give the target the runner's own command in place of its executor, such as:\n" +
      '"test": { "command": "stricttest guard -- jest", "options": { "cwd": "{projectRoot}" } }\n' +
      'For vitest, the command is "stricttest guard -- vitest run".'
    );
  }
  return `Put ${outer}.`;
}

/**
 * For the moment when tests are about to run. The process is another program's, so the refusal is thrown.
 * @returns {void}
 */
export function demandGuard() {
  if (addon().isProtected()) return;
  const { role, runner } = findCaller();
  const message = role === "worker" ? IN_WORKER : `${THROUGH_API}\n${fixFor(runner)}`;
  // The frames would only lead here.
  throw Object.assign(new Error(message), { code: "ERR_STRICTTEST_UNSUPPORTED", stack: `Error: ${message}` });
}
