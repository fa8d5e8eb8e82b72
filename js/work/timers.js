// Tells a test's timers from the runner's, by the code that set them. A timer that is not recognised is the test's.
import { realGlobal } from "../thread.js";

/**
 * @typedef {object} Origin
 * @property {boolean} isTests
 * @property {boolean} [isIndirect] A function of Node or of a runner set it, perhaps for the test.
 * @property {string} [place]
 * @property {boolean} [isDeadline] The runner gives up on a test or a hook when it fires.
 */

/** @typedef {{ stack?: any, origin?: Origin }} Trace */

/** Enough to get past Node's own frames, and four more. */
const FRAMES = 10;
/** `ext:` is Deno's. */
const NODES_TIMERS = /^(node:(timers|internal\/(timers|async_hooks|process\/task_queues))|ext:)/;

/**
 * Where runners set timers for themselves, and the function that sets a time limit. `t.waitFor` and `vi.waitFor` run
 * the test's code, so their timers must not match.
 * @type {{ file: RegExp, only?: string, deadline?: RegExp }[]}
 */
const RUNNERS = [
  { file: /^node:internal\/test_runner\/test$/, only: "stopTest", deadline: /^stopTest$/ },
  { file: /\/(vitest\/dist\/chunks\/run\.|@vitest\/runner\/)/, deadline: /^(TaskDeadline|runWithTimeout)$/ },
  { file: /\/(jest-circus|@jest\/reporters)\/build\//, deadline: /^callAsyncCircusFn$/ },
  { file: /\/mocha\/lib\/runn(able|er)\./, deadline: /resetTimeout$/ },
  { file: /\/ava\/lib\//, deadline: /^setCappedTimeout$/ },
  { file: /\/@tapjs\/core\/dist\/\w+\/base\.js$/, deadline: /^setTimeout$/ },
  { file: /\/playwright\/lib\/worker\//, only: "_updateTimeout", deadline: /^_updateTimeout$/ },
  { file: /\/playwright-core\/lib\//, only: "_startNetworkIdleTimer" },
  // Not a runner: `fetch` tidies up after a response. A request that is under way shows as its socket.
  { file: /^node:internal\/deps\/undici\// },
];

const NODE_OR_RUNNER = /^node:|\/node_modules\/(@?vitest|@?jest(-\w+)*|mocha|ava|@tapjs|playwright(-core)?)\//;

const RealError = realGlobal.Error;

/**
 * V8 only notes the frames here. Reading them costs more, and few traces are ever read.
 * @param {Function} above
 * @returns {Trace}
 */
export function traceTimer(above) {
  const trace = new realGlobal.Object();
  const limit = RealError.stackTraceLimit;
  Reflect.set(RealError, "stackTraceLimit", FRAMES);
  RealError.captureStackTrace(trace, above);
  Reflect.set(RealError, "stackTraceLimit", limit);
  return trace;
}

/**
 * @param {Trace} trace
 * @returns {{ file: string, name: string, line: number | null }[]} From the caller of `setTimeout` outwards.
 */
function framesOf(trace) {
  const format = RealError.prepareStackTrace;
  Reflect.set(RealError, "prepareStackTrace", (/** @type {Error} */ _, /** @type {unknown} */ sites) => sites);
  const sites = /** @type {NodeJS.CallSite[]} */ (trace.stack);
  Reflect.set(RealError, "prepareStackTrace", format);
  if (!Array.isArray(sites)) return [];
  const frames = sites.map((site) => ({
    file: site.getFileName()?.replaceAll("\\", "/") ?? "",
    name: site.getFunctionName() ?? "",
    line: site.getLineNumber(),
  }));
  return frames.filter(({ file }) => file && !NODES_TIMERS.test(file));
}

/**
 * @param {Trace} trace
 * @returns {Origin}
 */
function classify(trace) {
  const frames = framesOf(trace);
  const [caller] = frames;
  if (!caller) return { isTests: true };
  const runner = RUNNERS.find(({ file, only = caller.name }) => file.test(caller.file) && only === caller.name);
  if (runner) return { isTests: false, isDeadline: frames.some(({ name }) => runner.deadline?.test(name)) };
  const own = frames.find(({ file }) => !file.startsWith("node:"));
  const place = own && `${own.file.replace(/^file:\/\//, "")}:${own.line}`;
  return { isTests: true, isIndirect: NODE_OR_RUNNER.test(caller.file), place };
}

/**
 * @param {Trace} trace
 * @returns {Origin}
 */
export function originOf(trace) {
  return (trace.origin ??= classify(trace));
}
