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
/** Jest's config alone is read by the package jest-config. Ava has no API for running tests. */
const RUNNER_CODE = /\/node_modules\/(vitest|@jest\/core|mocha|playwright)\//;
const WORKER_CODE = /\/node_modules\/(jest-runtime\/|ava\/lib\/worker\/|mocha\/lib\/nodejs\/worker)/;
const COMMONJS_RUNNER_CODE = /\/node_modules\/(@jest\/core|mocha\/lib)\//;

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
 * Node 26 gives an ES module no frame of the function that awaits its import.
 * @param {NodeJS.CallSite[]} stack
 * @returns {boolean}
 */
export const isCutOff = (stack) => stack.at(-1)?.getFileName() === "node:internal/modules/esm/loader";

/**
 * Node lists only its CommonJS modules.
 * @param {NodeJS.Process} node
 * @param {RegExp} code
 * @returns {boolean}
 */
function hasLoaded(node, code) {
  const { cache } = node.getBuiltinModule("module").createRequire(node.execPath);
  return Object.entries(cache).some(([file, module]) => module?.loaded && code.test(withSlashes(file)));
}

/** Vitest listens for this event from before its first test. Up to version 4 it begins before it reads the config. */
export const VITESTS_EVENT = "unhandledRejection";

/** @type {(listener: Function) => boolean} */
export const isVitestsListener = (listener) => /printError[^]*"Unhandled Rejection"/.test(String(listener));

/**
 * @param {NodeJS.Process} node
 * @param {NodeJS.CallSite[]} stack
 * @returns {boolean | undefined} Nothing where vitest may yet turn out to be the caller.
 */
function usesRunnersApi(node, stack) {
  const outermost = stack.findLast((site) => RUNNER_CODE.test(withSlashes(site.getFileName())));
  // That is vitest's function for tools that only want the config.
  if (outermost) return outermost.getFunctionName() !== "resolveConfig";
  if (!isCutOff(stack)) return false;
  // Vitest's `startVitest` sets the first, and its `createVitest` none. The children of a test have both.
  const isVitest =
    (node.env.VITEST && !node.env.VITEST_WORKER_ID) || node.listeners(VITESTS_EVENT).some(isVitestsListener);
  return isVitest || hasLoaded(node, COMMONJS_RUNNER_CODE) ? true : undefined;
}

/**
 * @param {NodeJS.Process} node
 * @param {NodeJS.CallSite[]} stack
 * @param {string} ownCommand The script of `stricttest`, into which `NODE_OPTIONS` can load this too.
 * @returns {"command" | "api" | "worker" | "reader" | "undecided"} The last is either of "api" and "reader".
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

  const files = [script, ...stack.map((site) => withSlashes(site.getFileName()))];
  if ("__vitest_worker__" in globalThis || files.some((file) => WORKER_CODE.test(file))) return "worker";
  const usesApi = usesRunnersApi(node, stack);
  if (!usesApi && !runsNodeTests(node, script)) return usesApi === undefined ? "undecided" : "reader";
  if (!node.getBuiltinModule("worker_threads").isMainThread) return "worker";
  return usesApi ? "api" : "command";
}
