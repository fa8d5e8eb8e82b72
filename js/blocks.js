// What the guard blocked in a test. Each runner's adapter puts it into that test's own result.
import { call } from "./errors.js";
import { native, thread } from "./thread.js";

/** @typedef {import("./types.js").Blocks} Blocks */

/**
 * Each block is handed over once.
 * @param {number[]} ids A test as its runner reported it, and its floors.
 * @returns {Blocks | undefined}
 */
export const takeBlocks = (ids) => (thread.isGuarded && call(() => native.takeBlocks(ids))) || undefined;

/**
 * Reporters print the message, the stack or both.
 * @param {any} error What a test threw.
 * @param {string} text
 * @returns {boolean} Whether the error has the text now. A string or a frozen error cannot take it.
 */
export function addToError(error, text) {
  if (typeof error?.message !== "string") return false;
  const { message, stack } = error;
  if (message.includes(text)) return true;
  const longer = `${message}\n\n${text}`;
  if (!Reflect.set(error, "message", longer)) return false;
  if (typeof stack !== "string") return true;
  const hasMessage = message !== "" && stack.includes(message);
  Reflect.set(error, "stack", hasMessage ? stack.replace(message, () => longer) : `${stack}\n\n${text}`);
  return true;
}

/**
 * It has no frames, since they would only lead here.
 * @param {string} text
 * @returns {Error}
 */
export const blockedError = (text) => Object.assign(new Error(text), { stack: `Error: ${text}` });

/**
 * For a runner that keeps one error for each test.
 * @param {unknown} error Falsy if the test passed.
 * @param {Blocks | undefined} blocks
 * @returns {unknown} The same, with the blocks.
 */
export function withBlocks(error, blocks) {
  if (!blocks) return error;
  if (!error) return blocks.failsTest ? blockedError(blocks.text) : error;
  if (addToError(error, blocks.text)) return error;
  const { inspect } = process.getBuiltinModule("util");
  return blockedError(`${typeof error === "string" ? error : inspect(error)}\n\n${blocks.text}`);
}
