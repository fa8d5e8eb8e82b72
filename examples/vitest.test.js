import { execFileSync } from "node:child_process";
import path from "node:path";

import { initBareRemote, isolate, throwawayHome } from "stricttest";
import { beforeEach, expect, onTestFinished, test } from "vitest";

import { findToken, publish, readSettings, setRemote } from "./tool.js";

const t = { after: onTestFinished };
beforeEach(() => isolate(t));

test("has no settings and no token at first, whatever is on this machine", () => {
  expect([readSettings(), findToken()]).toEqual([{}, undefined]);
});

test("finds a token in the environment", () => {
  isolate(t, { env: { NOTES_API_KEY: "fake" } });
  expect(findToken()).toBe("fake");
});

test("commits a note and pushes it", () => {
  const cwd = initBareRemote(path.join(throwawayHome(t), "remote.git"));
  setRemote(cwd);
  expect(publish("Call the bank")).toBe("stricttest");
  expect(execFileSync("git", ["log", "--format=%s"], { cwd, encoding: "utf8" })).toBe("Call the bank\n");
});

test("cannot push to a server by accident", () => {
  setRemote("https://example.invalid/notes.git");
  expect(() => publish("Oops")).toThrow("transport 'https' not allowed");
});
