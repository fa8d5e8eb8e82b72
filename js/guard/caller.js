// Who is loading `stricttest/guard`, told from the main script, the command line and what the runners announce.
import { mainContext, ownFolder } from "../addon.js";

/** @typedef {"vitest" | "jest" | "mocha" | "ava" | "playwright" | "node-test"} Runner */

/**
 * @typedef {object} Caller
 * @property {"command" | "api" | "worker" | "reader"} role Only a command can start again. A reader is any other
 *   program: if it goes on to run tests, a wrapper's hook stops it.
 * @property {Runner} [runner]
 * @property {boolean} [isPreloaded]
 */

/**
 * By the name of the package and the script's path in it, so that an alias changes nothing. Mocha starts its `cli.js`
 * where it was given one of Node's flags.
 * @type {[RegExp, Runner, Caller["role"]][]}
 */
const SCRIPTS = [
  [/^vitest\/(vitest\.mjs|dist\/cli\.js)$/, "vitest", "command"],
  [/^jest(-cli)?\/bin\/jest\.js$/, "jest", "command"],
  [/^mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/, "mocha", "command"],
  [/^mocha\/lib\/nodejs\/worker\./, "mocha", "worker"],
  [/^ava\/entrypoints\/cli\.m?js$/, "ava", "command"],
  [/^ava\/lib\/worker\//, "ava", "worker"],
];
const PLAYWRIGHT = /^(@playwright\/[^/]+|playwright(-core)?)\//;
/** The patterns of `node --test`, and `*.spec.*`. */
const TEST_FILE = /(^|\/)(test\/.*|test(-[^/]*)?|[^/]*([-._]test|\.spec))\.[cm]?[jt]sx?$/;
const OWN_NAME = /(^|[=\s"])stricttest\/guard($|[\s"])/;

const main = mainContext();
export const node = main.process;
const path = node.getBuiltinModule("path");
const fs = node.getBuiltinModule("fs");

/** The script of the `stricttest` command, into which `NODE_OPTIONS` can load this too. */
export const ownCommand = path.join(ownFolder(node), "cli.cjs");

/** @returns {string} Without the link in `node_modules/.bin`. */
function mainScript() {
  try {
    return fs.realpathSync(node.argv[1]);
  } catch {
    // There is none, as with `--eval`, or Node found it by adding an extension.
    return node.argv[1] ?? "";
  }
}

/**
 * @param {string} folder
 * @returns {string | undefined} Empty for a package that has no name.
 */
function packageNameIn(folder) {
  try {
    return JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8").trim()).name ?? "";
  } catch {
    return undefined;
  }
}

/**
 * @param {string} script
 * @returns {{ name: string, inside: string }} The name of its package, and its path from there with slashes. Without a
 *   named package, the path is from the working directory.
 */
function packageOf(script) {
  const from = (/** @type {string} */ folder) => path.relative(folder, script).replaceAll("\\", "/");
  for (let folder = path.dirname(script); folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const name = packageNameIn(folder);
    if (name) return { name, inside: from(folder) };
  }
  return { name: "", inside: from(node.cwd()) };
}

/**
 * @param {boolean} isPreloaded
 * @returns {Caller["role"]}
 */
function roleUnderPlaywright(isPreloaded) {
  const command = node.argv[2];
  if (node.env.TEST_WORKER_INDEX) return "worker";
  if (command === "test") return "command";
  // A server reads the config only for a client, which would lose its connection. The other commands run no test.
  if (/^test-server$|test-mcp-server$/.test(command)) return isPreloaded ? "command" : "api";
  return "reader";
}

/**
 * @param {string} script
 * @param {string} inside
 * @returns {boolean}
 */
function runsNodeTests(script, inside) {
  if (node.execArgv.includes("--test")) return true;
  // A test's children inherit the variable, and one may be a bundler that reads the config.
  if (/[\\/]node_modules[\\/]/.test(script)) return false;
  return Boolean(node.env.NODE_TEST_CONTEXT) || TEST_FILE.test(inside);
}

/** @returns {Runner | undefined} The runner that has said that it is starting tests in this process. */
function runnerThatStarts() {
  // The children of a test have both variables.
  if (node.env.VITEST && !node.env.VITEST_WORKER_ID) return "vitest";
  return main.performance.getEntriesByName("jest/runCLI:start").length > 0 ? "jest" : undefined;
}

/** @returns {Caller} */
export function findCaller() {
  if ("__vitest_worker__" in globalThis) return { role: "worker", runner: "vitest" };
  if (node.env.JEST_WORKER_ID && globalThis !== main) return { role: "worker", runner: "jest" };
  const script = mainScript();
  if (script === ownCommand) return { role: "reader" };

  const { name, inside } = packageOf(script);
  const id = `${name}/${inside}`;
  const isPreloaded = [...node.execArgv, node.env.NODE_OPTIONS ?? ""].some((text) => OWN_NAME.test(text));
  const [, runner, role] = SCRIPTS.find(([pattern]) => pattern.test(id)) ?? [];
  if (role === "worker") return { role, runner };
  // Node disables `abort` in a worker. That sign spares the main thread the loading of a module.
  if ("disabled" in node.abort && !node.getBuiltinModule("worker_threads").isMainThread) {
    // A preload reaches every thread, and the main one has dealt with it.
    return { role: !isPreloaded && runsNodeTests(script, inside) ? "worker" : "reader" };
  }
  if (role) return { role, runner, isPreloaded };
  if (PLAYWRIGHT.test(id)) return { role: roleUnderPlaywright(isPreloaded), runner: "playwright", isPreloaded };
  if (runsNodeTests(script, inside)) return { role: "command", runner: "node-test" };
  if (isPreloaded || node.argv.slice(2).some((word) => OWN_NAME.test(word))) return { role: "command" };
  const starting = runnerThatStarts();
  return { role: starting ? "api" : "reader", runner: starting };
}
