// Tells a test's timers and ticks from the runner's, by the code that set them. One that is not known is the test's.
//
// A stack trace costs ten times what a timer does. So once a test has scheduled one callback many times, the rest of
// its kind get none, until the next test or floor begins. A runner's own callbacks always get one.
import { realGlobal, thread } from "../thread.js";

/**
 * @typedef {object} Origin
 * @property {boolean} isTests
 * @property {boolean} [isDeadline] The runner gives up on a test or a hook when it fires.
 * @property {NodeJS.CallSite} [site] The first frame outside Node.
 */

/** @typedef {{ stack?: any, isTick: boolean, origin?: Origin }} Trace */

const MOST_TRACES = 16;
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
  // Not a runner: undici tidies up after a response. A request that is under way shows as its socket.
  { file: /^node:internal\/deps\/undici\/|\/undici\/lib\/(dispatcher\/client|api\/readable|util\/timers)/ },
];

/** These pass on a test's output and results in ticks. */
const NODE_OR_RUNNER = /^node:|\/node_modules\/(@?vitest|@?jest(-\w+)*|mocha|ava|@tapjs|playwright(-core)?)\//;

const RealError = realGlobal.Error;
const { toString } = realGlobal.Function.prototype;

/** @type {Map<number, { source: string, count: number }>} The traces of each callback since `countedSince` began. */
const counts = new Map();
let countedSince = 0;

/** @type {(source: string, above: Function) => Trace | undefined} */
function traceIfFew(source, above) {
  if (countedSince !== thread.lastId) counts.clear();
  countedSince = thread.lastId;
  // Hashing the source would cost more than all the rest.
  const known = counts.get(source.length);
  const count = known?.source === source ? known.count + 1 : 1;
  if (count > MOST_TRACES) return undefined;
  const trace = capture(source === "tick", above);
  counts.set(source.length, { source, count: count < MOST_TRACES || originOf(trace).isTests ? count : 0 });
  return trace;
}

/** @type {(above: Function) => Trace | undefined} Ticks are too quick to look at their callbacks, so all count as one. */
export const traceTick = (above) => traceIfFew("tick", above);

/** @type {(timer: any, above: Function) => Trace | undefined} A callback is known by its source. */
export function traceTimer(timer, above) {
  const callback = timer._onTimeout ?? timer._onImmediate;
  if (typeof callback !== "function") return capture(false, above);
  const source = toString.call(callback);
  // A promise's `resolve` has neither source nor name, and node:test's time limit is a timer that calls one.
  const mayBeLimit = timer._idleTimeout > 0 && source.endsWith("[native code] }") && callback.name === "";
  return mayBeLimit ? capture(false, above) : traceIfFew(source, above);
}

/**
 * V8 only notes the frames here. Reading them costs more, and few traces are ever read.
 * @type {(isTick: boolean, above: Function) => Trace}
 */
function capture(isTick, above) {
  const trace = Object.assign(new realGlobal.Object(), { isTick });
  const limit = RealError.stackTraceLimit;
  Reflect.set(RealError, "stackTraceLimit", FRAMES);
  RealError.captureStackTrace(trace, above);
  Reflect.set(RealError, "stackTraceLimit", limit);
  return trace;
}

/** @type {(site: NodeJS.CallSite) => string} */
const fileOf = (site) => site.getFileName()?.replaceAll("\\", "/") ?? "";

/** @type {(trace: Trace) => NodeJS.CallSite[]} From the caller of `setTimeout` outwards. */
function sitesOf(trace) {
  const format = RealError.prepareStackTrace;
  Reflect.set(RealError, "prepareStackTrace", (/** @type {Error} */ _, /** @type {unknown} */ sites) => sites);
  const sites = trace.stack;
  Reflect.set(RealError, "prepareStackTrace", format);
  return Array.isArray(sites) ? sites.filter((site) => fileOf(site) && !NODES_TIMERS.test(fileOf(site))) : [];
}

/** @type {(file: RegExp) => boolean} */
export const isCalledFrom = (file) => sitesOf(capture(false, isCalledFrom)).some((site) => file.test(fileOf(site)));

/** @type {(trace: Trace) => Origin} */
function classify(trace) {
  const sites = sitesOf(trace);
  if (sites.length === 0) return { isTests: true };
  const [caller, name] = [fileOf(sites[0]), sites[0].getFunctionName()];
  const runner = RUNNERS.find(({ file, only = name }) => file.test(caller) && only === name);
  if (runner) {
    return { isTests: false, isDeadline: sites.some((site) => runner.deadline?.test(site.getFunctionName() ?? "")) };
  }
  if (trace.isTick && NODE_OR_RUNNER.test(caller)) return { isTests: false };
  return { isTests: true, site: sites.find((site) => !fileOf(site).startsWith("node:")) };
}

/** @type {(trace: Trace | undefined) => Origin} */
export const originOf = (trace) => (trace ? (trace.origin ??= classify(trace)) : { isTests: true });

/**
 * The line in the source, which is not the one that ran where a runner or a loader has compiled the file. Each of
 * those maps its lines back in `Error.prepareStackTrace`.
 * @type {(trace: Trace | undefined) => string | undefined}
 */
export function placeOf(trace) {
  const { site } = originOf(trace);
  if (!site) return undefined;
  const format = Error.prepareStackTrace ?? RealError.prepareStackTrace;
  let mapped;
  try {
    mapped = /at (?:.*? \()?(.+:\d+):\d+\)?$/.exec(format(new Error(), [site]))?.[1];
  } catch {
    // The suite has removed or replaced it.
  }
  return (mapped ?? `${fileOf(site)}:${site.getLineNumber()}`).replace(/^file:\/\//, "");
}
