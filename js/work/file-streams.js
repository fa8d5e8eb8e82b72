// A file stream closes its file just after `end` or `finish`, which is all that most code waits for. That last
// operation can run no code of the test unless something listens for `close`, and only the stream knows that.
import { hasLoaded, realProcess } from "../thread.js";

/** @typedef {import("node:events").EventEmitter} Stream */

const fs = realProcess.getBuiltinModule("fs");

let isWatching = false;
/** @type {Stream | undefined} */
let closing;

/**
 * @param {{ _destroy(error: Error | null, done: () => void): void }} prototype
 * @returns {void}
 */
function watchClosing(prototype) {
  const destroy = prototype._destroy;
  /** @this {Stream} */
  prototype._destroy = function (error, done) {
    closing = error ? undefined : this;
    try {
      destroy.call(this, error, done);
    } finally {
      closing = undefined;
    }
  };
}

/**
 * Call it as each file operation begins.
 * @returns {Stream | undefined} The stream that this operation closes, if it has not failed.
 */
export function closingStream() {
  if (!isWatching && hasLoaded("internal/fs/streams")) {
    isWatching = true;
    // Either may be a mock.
    for (const prototype of [fs.ReadStream?.prototype, fs.WriteStream?.prototype]) {
      if (typeof prototype?._destroy === "function") watchClosing(prototype);
    }
  }
  return closing;
}
