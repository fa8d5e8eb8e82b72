// The resources of `async_hooks` that can run a test's code later, and how to tell that one no longer will. Each
// question is put so that a field that Node has renamed means "not over".
import { realProcess } from "../thread.js";

/**
 * @typedef {object} Sort
 * @property {import("../types.js").Work["kind"]} kind
 * @property {(resource: any) => boolean} isOver
 * @property {boolean} [endsWithCallback]
 * @property {boolean} [canBeDeadline]
 * @property {boolean} [isTick] A runner that goes from promise to promise releases before `process.nextTick` has run.
 */

const { isProxy } = realProcess.getBuiltinModule("util/types");

const never = () => false;

/**
 * One that was `unref`ed is not over: it may be `ref`ed again, or be a runner's time limit.
 * @param {any} timer
 * @returns {boolean}
 */
const hasFired = (timer) => timer._destroyed === true;

/**
 * @param {any} object
 * @param {string} name The description of a symbol that Node keeps to itself.
 * @returns {any}
 */
function hiddenField(object, name) {
  if (!object) return undefined;
  const symbols = [object, Object.getPrototypeOf(object) ?? {}].flatMap(Object.getOwnPropertySymbols);
  const symbol = symbols.find(({ description }) => description === name);
  return symbol && object[symbol];
}

/**
 * A handle stays referenced while it closes, but its owner lets go of it at once.
 * @param {any} resource
 * @returns {boolean}
 */
function isClosed(resource) {
  // An agent wraps a socket that it uses again.
  const handle = resource.handle ?? resource;
  if (handle.hasRef && !handle.hasRef()) return true;
  const owner = hiddenField(handle, "owner_symbol");
  // `fetch` lets go of a connection only some time after its last response.
  const isIdle = hiddenField(hiddenField(owner, "client"), "size") === 0;
  return owner?._handle === null || owner?._isStdio === true || isIdle;
}

/** @type {Sort} */
const FILE_OPERATION = { kind: "fileOperation", isOver: never, endsWithCallback: true };
/** @type {Sort} */
const LOOKUP = { kind: "socket", isOver: never, endsWithCallback: true };
/** @type {Sort} */
const SOCKET = { kind: "socket", isOver: isClosed };
/** @type {Sort} */
const WATCHER = { kind: "watcher", isOver: isClosed };
/** @type {Sort} A synchronous call has no callback. */
const COMPUTATION = { kind: "computation", isOver: (job) => !job.ondone, endsWithCallback: true };
/** @type {Sort} It holds its input only while it works on it, or has failed. */
const COMPRESSION = { kind: "computation", isOver: (handle) => !handle.buffer || isClosed(handle) };
/** @type {Sort} */
const TICK = { kind: "timer", isOver: never, endsWithCallback: true, isTick: true };
/** @type {Sort} */
const OPENING_STREAM = { ...TICK, kind: "fileOperation" };

/** @type {Map<string, Sort>} */
const SORTS = new Map([
  ["Timeout", { kind: "timer", isOver: hasFired, canBeDeadline: true }],
  ["Immediate", { kind: "timer", isOver: hasFired, endsWithCallback: true }],
  ["FSREQCALLBACK", FILE_OPERATION],
  ["FSREQPROMISE", FILE_OPERATION],
  ["FILEHANDLECLOSEREQ", FILE_OPERATION],
  ["FSEVENTWRAP", WATCHER],
  ["STATWATCHER", WATCHER],
  // One that could not be started has no process id.
  ["PROCESSWRAP", { kind: "child", isOver: (child) => !child.hasRef() || !child.pid, endsWithCallback: true }],
  ["WORKER", { kind: "worker", isOver: (worker) => !worker.hasRef(), endsWithCallback: true }],
  ["ZLIB", COMPRESSION],
  ["GETADDRINFOREQWRAP", LOOKUP],
  ["TCPWRAP", SOCKET],
  ["TCPSERVERWRAP", SOCKET],
  ["PIPEWRAP", SOCKET],
  ["PIPESERVERWRAP", SOCKET],
  ["UDPWRAP", { kind: "socket", isOver: (socket) => !socket.hasRef() || socket.getsockname({}) !== 0 }],
]);

/**
 * Runs no getter and no trap of the test's, since an error in a hook of `async_hooks` ends the process.
 * @param {any} value
 * @returns {boolean}
 */
function isStream(value) {
  if (Object(value) !== value || isProxy(value)) return false;
  return Object.hasOwn(value, "_readableState") || Object.hasOwn(value, "_writableState");
}

/**
 * Streams use ticks all the time, also to tidy up after a test has had its result. A file stream opens its file in one.
 * @param {{ callback?: Function, args?: any[] }} tick
 * @returns {Sort | undefined}
 */
function sortOfTick({ callback, args }) {
  if (callback?.name === "constructNT") return OPENING_STREAM;
  return args?.some(isStream) ? undefined : TICK;
}

/**
 * @param {string} type
 * @param {object} resource
 * @returns {Sort | undefined}
 */
export function sortOf(type, resource) {
  if (type === "TickObject") return sortOfTick(resource);
  return SORTS.get(type) ?? (/^[A-Z0-9]+REQUEST$/.test(type) && !type.startsWith("HTTP") ? COMPUTATION : undefined);
}
