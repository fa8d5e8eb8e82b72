import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { has, Machine, needs, temporaryDirectoryAt } from "../support/machine.js";

const data = { hasGit: has("git") };
const works = ({ assert, data, env, environment, fs, git, isolated, os }) => {
  const before = environment();
  isolated(() => {
    assert.equal(fs.realpathSync(env.HOME), os.homedir());
    assert.match(env.HOME, /stricttest-/);
    assert.deepEqual([env.GITLAB_TOKEN, env.HARMLESS], [undefined, "yes"]);
    if (!data.hasGit) return;
    git("config", "--global", "a.b", "c");
    assert.equal(git("config", "a.b"), "c");
  });
  assert.deepEqual(environment(), before);
};

test("a temporary directory that is relative, a link or oddly named works", needs("unix"), (t) => {
  const odd = "we ird 'é' $(x) \"a:b\"\n";
  const machine = new Machine(t, { files: { [`${odd}/x`]: "" } });
  machine.link(machine.tmp, "link");
  for (const folder of ["../tmp/", machine.path("link"), machine.path(odd)]) {
    machine.passes(works, { data, env: temporaryDirectoryAt(folder) });
  }
});

test(
  "one that is missing, a file, read-only or prepared by somebody else is refused, with nothing changed",
  needs("modes", "links"),
  (t) => {
    const machine = new Machine(t, { files: { "locked/x": "", "taken/x": "" } });
    for (const uid of new Set([process.getuid(), 65534])) machine.link(machine.home, `taken/stricttest-${uid}`);
    machine.becomeOrdinaryUser();
    fs.chmodSync(machine.path("locked"), 0o500);
    for (const name of ["missing", "package.json", "locked", "taken"]) {
      machine.passes(
        ({ assert, environment, isolate, isolateProcess, scoped }) => {
          const before = environment();
          const refusal = { code: "ERR_STRICTTEST_IO", message: /Set TMPDIR/, path: new RegExp(before.TMPDIR) };
          scoped((t) => {
            assert.throws(() => isolate(t), refusal);
            assert.throws(() => isolateProcess(), refusal);
            assert.deepEqual(environment(), before);
          });
        },
        { env: { TMPDIR: machine.path(name) } },
      );
    }
  },
);

test("a test that empties the temporary directory does not break the next one", needs("unix"), (t) => {
  new Machine(t).passes(({ assert, env, fs, isolated, real }) => {
    isolated(() => {});
    for (const name of fs.readdirSync(real.tmp)) fs.rmSync(`${real.tmp}/${name}`, { recursive: true });
    isolated(() => assert.ok(fs.existsSync(env.XDG_CONFIG_HOME)));
  });
});

test("no HOME, an empty one and HOME=/ work", (t) => {
  const machine = new Machine(t);
  for (const home of [undefined, "", "/"]) machine.passes(works, { data, env: { HOME: home, USERPROFILE: home } });
});

test("thousands of variables work", (t) => {
  const env = Object.fromEntries(Array.from({ length: 5000 }, (_, i) => [`V${i}${i % 2 ? "_TOKEN" : ""}`, "x"]));
  new Machine(t, { env }).passes(works, { data });
});

test("values that are not UTF-8 are swept and come back byte for byte", needs("sh"), (t) => {
  const machine = new Machine(t);
  const file = machine.module(({ assert, disableGitMaintenance, env, isolated }) => {
    isolated(() => assert.deepEqual(["ODD" in env, "ODD_TOKEN" in env], [true, false]));
    // A child that Node starts gets text, so the bytes are read by one that Rust starts.
    env.PATH = "bin";
    disableGitMaintenance(".");
  });
  machine.write({ "bin/git": '#!/bin/sh\nprintf %s "$ODD$ODD_TOKEN" > bytes' });
  machine.ok(["sh", "-c", 'ODD=$(printf "\\377") ODD_TOKEN=$(printf "\\376") exec node "$0"', file]);
  assert.equal(fs.readFileSync(machine.path("bytes"), "hex"), "fffe");
});

test("the time zone and the home follow when hundreds of variables change at once", (t) => {
  const env = Object.fromEntries(Array.from({ length: 500 }, (_, i) => [`V${i}_TOKEN`, "x"]));
  new Machine(t, { env: { ...env, TZ: "UTC" } }).ok([
    "node",
    "-e",
    `const { cleanupScope, isolate } = require("stricttest");
    const look = () => [{ ...process.env }, os.homedir(), new Date(0).getHours()];
    const before = look();
    for (const round of [1, 2]) {
      const t = cleanupScope();
      isolate(t, { env: { TZ: "Asia/Tokyo" } });
      process.env.ADDED = round;
      assert.deepStrictEqual([process.env.V1_TOKEN, ...look().slice(1)], [undefined, process.env.HOME, 9]);
      t.release();
      assert.deepStrictEqual(look(), before);
    }`,
  ]);
});
