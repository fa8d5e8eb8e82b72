// Who is loading `stricttest/guard`: a runner's own command, a program that runs tests through a runner's API, a
// runner's worker, or a tool that only reads the config.

/** The scripts of the runners' commands. Mocha starts its `cli.js` where it was given one of Node's flags. */
const COMMANDS = [
  /\/vitest\/(vitest\.mjs|dist\/cli\.js)$/,
  /\/jest(-cli)?\/bin\/jest\.js$/,
  /\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/,
  /\/ava\/entrypoints\/cli\.m?js$/,
];
const PLAYWRIGHT = /\/(@playwright\/test|playwright)\/cli\.js$/;
/** Jest's config alone is read by the package jest-config. */
const RUNNER_CODE = /\/node_modules\/(vitest|@jest\/core|mocha|ava|playwright)\//;
const LINTER_CODE = /\/node_modules\/ava\/lib\/eslint-plugin-helper/;
const WORKER_CODE = /\/node_modules\/(jest-runtime\/|ava\/lib\/worker\/|mocha\/lib\/nodejs\/worker)/;

/** @type {(file: string | null | undefined) => string} */
const withSlashes = (file) => (file ?? "").replaceAll("\\", "/");

/**
 * With the functions that await this import, which are all that leads from an ES module to who loads it.
 * @returns {NodeJS.CallSite[]}
 */
export function callStack() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (/** @type {Error} */ _, /** @type {unknown} */ sites) => sites });
    Error.stackTraceLimit = Infinity;
    return /** @type {any} */ (new Error().stack);
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/**
 * @param {NodeJS.Process} node
 * @returns {string} The main script, without the link in `node_modules/.bin`.
 */
function mainScript(node) {
  try {
    return withSlashes(node.getBuiltinModule("fs").realpathSync(node.argv[1]));
  } catch {
    // There is none, as with `--eval`, or Node found it by adding an extension.
    return withSlashes(node.argv[1]);
  }
}

/**
 * @param {NodeJS.Process} node
 * @param {string} script
 * @returns {boolean}
 */
function runsNodeTests(node, script) {
  // A test's children inherit the variable, and one may be a bundler that reads the config.
  const isTestFile = Boolean(node.env.NODE_TEST_CONTEXT) && !script.includes("/node_modules/");
  return isTestFile || node.execArgv.some((flag) => /^--test$|(^|=)stricttest\/guard$/.test(flag));
}

/**
 * @param {NodeJS.Process} node
 * @param {NodeJS.CallSite[]} stack
 * @param {string} ownCommand The script of `stricttest`, into which `NODE_OPTIONS` can load this too.
 * @returns {"command" | "api" | "worker" | "reader"}
 */
export function callerOf(node, stack, ownCommand) {
  const script = mainScript(node);
  if (script === withSlashes(ownCommand)) return "reader";
  if (PLAYWRIGHT.test(script)) {
    // Editors use `test-server`. The other commands read the config, and run no test.
    if (node.argv[2] === "test") return "command";
    return /^test-server$|mcp-server$/.test(node.argv[2]) ? "api" : "reader";
  }
  if (COMMANDS.some((command) => command.test(script))) return "command";

  const isIn = (/** @type {RegExp} */ code) => (/** @type {NodeJS.CallSite} */ site) =>
    code.test(withSlashes(site.getFileName()));
  if (stack.some(isIn(LINTER_CODE))) return "reader";
  if ("__vitest_worker__" in globalThis || stack.some(isIn(WORKER_CODE))) return "worker";
  const outermost = stack.findLast(isIn(RUNNER_CODE));
  // That is vitest's function for tools that only want the config.
  if (outermost ? outermost.getFunctionName() === "resolveConfig" : !runsNodeTests(node, script)) return "reader";
  if (!node.getBuiltinModule("worker_threads").isMainThread) return "worker";
  return outermost ? "api" : "command";
}

/**
 * Whether vite has written the config to a temporary file, and waits for the import of that.
 * @param {NodeJS.CallSite[]} stack
 * @returns {boolean}
 */
export const isInVitesCopy = (stack) =>
  stack.some((site) => site.isAsync() && site.getFunctionName() === "loadConfigFromBundledFile");
