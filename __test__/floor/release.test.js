import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

test("release restores the whole environment, the time zone and the working directory", (t) => {
  new Machine(t, { env: { TZ: "UTC" } }).passes(({ assert, env, environment, isolated, real }) => {
    const before = environment();
    isolated(
      () => {
        assert.equal(new Date(0).getHours(), 9);
        Object.assign(env, { ADDED: "1", LANG: "changed" });
        delete env.HARMLESS;
        process.chdir(env.HOME);
      },
      { env: { TZ: "Asia/Tokyo" } },
    );
    assert.deepEqual([environment(), new Date(0).getHours(), process.cwd()], [before, 0, real.project]);
  });
});

test("the floor holds when a suite replaces process.env with a copy", (t) => {
  new Machine(t).passes(({ assert, isolated, os, real, run }) => {
    const homes = () => [process.env.HOME, os.homedir(), run("printenv", "HOME")];
    process.env = { ...process.env };
    isolated(() => {
      assert.ok(homes().every((home) => home.startsWith(real.tmp)));
      process.env = { ...process.env };
    });
    assert.deepEqual(homes(), [real.home, real.home, real.home]);
  });
});

test("a test's cleanups run inside the floor, whenever they were registered", (t) => {
  new Machine(t).passes(({ afterEach, fs, isolate, os, sleep, test }) => {
    const wipe = () => fs.rmSync(`${os.homedir()}/.myapp`, { recursive: true, force: true });
    afterEach(wipe);
    test("cleans up", (t) => {
      t.after(wipe);
      isolate(t);
      t.after(() => sleep(5).then(wipe));
      t.after(() => t.after(wipe));
    });
  });
});

test("release happens when the test or one of its cleanups throws", (t) => {
  const { passed } = new Machine(t).outcomes(({ assert, env, isolate, real, test }) => {
    test("body", (t) => (isolate(t), assert.fail()));
    test("cleanup", (t) => (t.after(assert.fail), isolate(t)));
    test("restored", () => assert.equal(env.HOME, real.home));
  });
  assert.deepEqual(passed, { body: false, cleanup: false, restored: true });
});

test("a failed return from chdir fails the test, and the other steps still run", (t) => {
  const { passed, output } = new Machine(t, { files: { "start/x": "" } }).outcomes(
    ({ assert, chdir, env, fs, isolate, real, test }) => {
      process.chdir("start");
      test("removes its start", (t) => {
        isolate(t);
        chdir(t, real.tmp);
        fs.rmSync(`${real.project}/start`, { recursive: true });
      });
      test("restored", () => assert.equal(env.HOME, real.home));
    },
  );
  assert.deepEqual(passed, { "removes its start": false, restored: true });
  assert.match(output, /ERR_STRICTTEST_IO/);
});

test("after release a helper throws, and changes nothing", (t) => {
  new Machine(t).passes(({ assert, env, isolate, isolated, real, test, throwawayHome }) => {
    const ended = [isolated((t) => t)];
    test("isolated", (t) => void (isolate(t), ended.push(t)));
    test("not isolated", (t) => void ended.push(t));
    test("later", () => {
      for (const t of ended) assert.throws(() => throwawayHome(t), { code: "ERR_STRICTTEST_RELEASED" });
      assert.deepEqual([ended.length, env.HOME], [3, real.home]);
    });
  });
});

test("a cleanup scope runs last in, first out, goes on after a failure, and waits for a promise", (t) => {
  new Machine(t).passes(async ({ assert, cleanupScope, env, isolate, real, sleep }) => {
    const [t, seen] = [cleanupScope(), []];
    isolate(t);
    t.after(() => sleep(5).then(() => seen.push(env.HOME !== real.home)));
    t.after(() => assert.fail("second"));
    t.after(() => assert.fail("first"));
    t.after(() => seen.push("last in"));
    await assert.rejects(t[Symbol.dispose](), /first/);
    assert.deepEqual([seen, env.HOME, t.release()], [["last in", true], real.home, undefined]);
  });
});
