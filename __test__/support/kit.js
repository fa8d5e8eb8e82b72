// What a function gets when a machine runs it. This file is copied into the machine's project.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";

import { cleanupScope, isolate } from "stricttest";

export { default as assert } from "node:assert/strict";
export { default as childProcess } from "node:child_process";
export { default as fs } from "node:fs";
export { default as os } from "node:os";
export { default as path } from "node:path";
export { after, afterEach, before, beforeEach, describe, test } from "node:test";
export { setTimeout as sleep } from "node:timers/promises";
export * from "stricttest";

export const { env } = process;
export const environment = () => ({ ...process.env });
export const attempt = (program, ...args) => spawnSync(program, args, { encoding: "utf8" });

export function run(...command) {
  const { status, stdout, stderr, error } = attempt(...command);
  if (status !== 0) throw error ?? new Error(`${command.join(" ")} failed: ${stderr}${stdout}`);
  return stdout.trim();
}

export const git = (...args) => run("git", ...args);

/** What an expression prints in a child process. */
export const inChild = (expression) => run(process.execPath, "-p", expression);

/** Deletes an application's data, wherever the home is now. The machine notices if that was the real one. */
export const wipe = () => fs.rmSync(`${os.homedir()}/.myapp`, { recursive: true, force: true });

/** Calls `fn` with a `t` that is released afterwards. */
export function scoped(fn) {
  const t = cleanupScope();
  try {
    return fn(t);
  } finally {
    t.release();
  }
}

/** Calls `fn` under a test floor. */
export const isolated = (fn, options) => scoped((t) => (isolate(t, options), fn(t)));

/** A promise, and the function that resolves it. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers();
  return Object.assign(promise, { open: resolve });
}
