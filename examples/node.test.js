import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";

import { initBareRemote, isolate, throwawayHome } from "stricttest";

import { findToken, publish, readSettings, setRemote } from "./tool.js";

test("has no settings and no token at first, whatever is on this machine", (t) => {
  isolate(t);
  assert.deepEqual(readSettings(), {});
  assert.equal(findToken(), undefined);
});

test("prefers the token in the environment to the saved one", (t) => {
  isolate(t, { files: { ".notes.json": '{ "token": "saved" }' } });
  assert.equal(findToken(), "saved");
  process.env.GITHUB_TOKEN = "fake";
  assert.equal(findToken(), "fake");
});

test("commits a note and pushes it", (t) => {
  isolate(t);
  const remote = initBareRemote(path.join(throwawayHome(t), "remote.git"));
  setRemote(remote);
  assert.equal(publish("Buy milk"), "stricttest");
  assert.equal(execFileSync("git", ["show", "main:notes.txt"], { cwd: remote, encoding: "utf8" }), "Buy milk\n");
});

test("cannot push to a server by accident", (t) => {
  isolate(t);
  setRemote("git@example.invalid:notes.git");
  assert.throws(() => publish("Oops"), /transport 'ssh' not allowed/);
});
