// The resources of `async_hooks` that can run a test's code later, and how to tell that one no longer will. Each
// check is written so that a field that Node has renamed means "not over".
import { realProcess } from "../thread.js";

/**
 * @typedef {object} ResourceType
 * @property {import("../types.js").Work["kind"]} kind
 * @property {(resource: any) => boolean} isOver
 * @property {(resource: any) => boolean} [isIdle] A slower check, for what is still there when a test ends.
 * @property {boolean} [endsWithCallback]
 * @property {boolean} [isTick] A runner that goes from promise to promise releases before `process.nextTick` has run.
 */

const { isProxy } = realProcess.getBuiltinModule("util/types");
const { hasOwn } = Object;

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
 * An agent wraps a socket that it uses again.
 * @type {(resource: any) => any}
 */
const handleOf = (resource) => resource.handle ?? resource;

/** @type {(resource: any) => boolean} */
const isUnreferenced = (resource) => handleOf(resource).hasRef?.() === false;

/**
 * A handle stays referenced while it closes, but its owner lets go of it at once.
 * @param {any} resource
 * @returns {boolean}
 */
function isIdle(resource) {
  const owner = hiddenField(handleOf(resource), "owner_symbol");
  // `fetch` lets go of a connection only some time after its last response.
  const hasNoRequest = hiddenField(hiddenField(owner, "client"), "size") === 0;
  return owner?._handle === null || owner?._isStdio === true || hasNoRequest;
}

/** @type {ResourceType} */
const FILE_OPERATION = { kind: "fileOperation", isOver: never, endsWithCallback: true };
/** @type {ResourceType} */
const LOOKUP = { kind: "socket", isOver: never, endsWithCallback: true };
/** @type {ResourceType} */
const SOCKET = { kind: "socket", isOver: isUnreferenced, isIdle };
/** @type {ResourceType} */
const WATCHER = { kind: "watcher", isOver: isUnreferenced, isIdle };
/** @type {ResourceType} A synchronous call has no callback. */
const COMPUTATION = { kind: "computation", isOver: (job) => !job.ondone, endsWithCallback: true };
/** @type {ResourceType} It holds its input only while it works on it, or has failed. */
const COMPRESSION = { kind: "computation", isOver: (handle) => !handle.buffer, isIdle };
/** @type {ResourceType} */
export const TICK = { kind: "timer", isOver: never, endsWithCallback: true, isTick: true };
/** @type {ResourceType} */
const OPENING_STREAM = { ...TICK, kind: "fileOperation" };

/** @type {Map<string, ResourceType | null>} */
const TYPES = new Map([
  ["Timeout", { kind: "timer", isOver: hasFired }],
  ["Immediate", { kind: "timer", isOver: hasFired }],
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
  if (typeof value !== "object" || value === null || isProxy(value)) return false;
  // The last is a request or a response of node:http that is being sent.
  return hasOwn(value, "_readableState") || hasOwn(value, "_writableState") || hasOwn(value, "outputData");
}

/**
 * Streams use ticks all the time, also to tidy up after a test has had its result. A file stream opens its file in one.
 * @param {{ callback?: Function, args?: any[] }} tick
 * @returns {ResourceType | undefined}
 */
export function typeOfTick({ callback, args }) {
  if (!args) return TICK;
  const name = callback?.name;
  if (name === "constructNT") return OPENING_STREAM;
  return name === "afterWriteTick" || args.some(isStream) ? undefined : TICK;
}

/**
 * @param {string} name What `async_hooks` calls the type.
 * @returns {ResourceType | null} `null` if it runs no code of the test, or only as part of another.
 */
export function typeOf(name) {
  let type = TYPES.get(name);
  if (type === undefined) {
    type = /^(?!HTTP)[A-Z0-9]+REQUEST$/.test(name) ? COMPUTATION : null;
    TYPES.set(name, type);
  }
  return type;
}
