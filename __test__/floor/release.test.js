import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

test("release restores the whole environment, with the time zone", (t) => {
  new Machine(t, { env: { TZ: "UTC" } }).passes(({ assert, env, environment, isolated }) => {
    const before = environment();
    isolated(
      () => {
        assert.equal(new Date(0).getHours(), 9);
        Object.assign(env, { ADDED: "1", LANG: "changed" });
        delete env.HARMLESS;
      },
      { env: { TZ: "Asia/Tokyo" } },
    );
    assert.deepEqual([environment(), new Date(0).getHours()], [before, 0]);
  });
});

test("a test's cleanups run inside the floor, whenever they were registered", (t) => {
  new Machine(t).passes(({ afterEach, isolate, sleep, test, wipe }) => {
    afterEach(wipe);
    test("cleans up", (t) => {
      t.after(wipe);
      isolate(t);
      t.after(() => sleep(5).then(wipe));
      t.after(() => t.after(wipe));
    });
  });
});

test("a test calls the addon once to open its floor, and once to release it", (t) => {
  new Machine(t).passes(({ assert, isolate, test }) => {
    const key = Object.getOwnPropertySymbols(globalThis).find(({ description }) =>
      description.startsWith("stricttest"),
    );
    const { native } = globalThis[key];
    const calls = [];
    for (const [name, original] of Object.entries(native)) {
      native[name] = (...args) => (calls.push(name), original(...args));
    }
    test("isolates", (t) => isolate(t));
    test("counts", () => assert.deepEqual(calls, ["apply", "release"]));
  });
});

test("cleanups run inside a floor for the whole file too, which no abort follows", (t) => {
  new Machine(t).passes(({ before, isolate, test, wipe }) => {
    before((t) => (isolate(t), t.after(() => t.after(() => t.after(wipe)))));
    test("passes", () => {});
  });
});

test("a floor judges each change of the environment afresh", (t) => {
  new Machine(t).passes(({ assert, env, isolated, REAL }) => {
    const under = (options) => isolated(() => env.GITLAB_TOKEN, options);
    assert.deepEqual([under(), under({ keep: ["GITLAB_TOKEN"] }), under()], [undefined, REAL, undefined]);
    env.GITLAB_TOKEN = "fake";
    assert.deepEqual([under(), under({ unset: ["GITLAB_TOKEN"] })], ["fake", undefined]);
    env.GITLAB_TOKEN = REAL;
    assert.equal(under(), undefined);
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

test("a t that cannot take the cleanup gets no floor", (t) => {
  new Machine(t).passes(({ assert, environment, isolate }) => {
    const before = environment();
    assert.throws(() => isolate({ after: () => assert.fail("not now") }), /not now/);
    assert.deepEqual(environment(), before);
  });
});

test("options that refer to themselves, or share their parts without end, are refused", (t) => {
  new Machine(t).passes(({ assert, isolated }) => {
    const many = (value) => Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`A${i}`, value]));
    const cyclic = {};
    Object.assign(cyclic, many(cyclic));
    assert.throws(() => isolated(() => {}, { env: cyclic }), /options\.env\.A0 must be a string/);
    assert.throws(() => isolated(() => {}, many(many(many("")))), { name: "TypeError", message: /100,000 values/ });
  });
});
