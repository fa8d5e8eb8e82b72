import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

test("a top-level before encloses every test, and beforeEach gives each its own home", (t) => {
  new Machine(t).passes(({ assert, before, beforeEach, describe, env, isolate, real, test }) => {
    const homes = [real.home];
    before((t) => isolate(t));
    test("enclosed", () => void homes.push(env.HOME));
    describe("suite", () => {
      beforeEach((t) => isolate(t));
      test("one", () => void homes.push(env.HOME));
      test("two", () => void homes.push(env.HOME));
    });
    test("enclosed again", () => assert.deepEqual([new Set(homes).size, env.HOME], [4, homes[1]]));
  });
});

test("a suite's hook encloses its tests", (t) => {
  new Machine(t).passes(({ after, assert, before, describe, env, isolate, real, test }) => {
    describe("suite", () => {
      before(() => isolate({ after }));
      after(() => assert.notEqual(env.HOME, real.home));
      test("one", () => assert.notEqual(env.HOME, real.home));
      test("two", () => assert.notEqual(env.HOME, real.home));
    });
    test("outside", () => assert.equal(env.HOME, real.home));
  });
  new Machine(t).passes(({ after, assert, describe, env, isolate, real, test }) => {
    describe("isolated while it is collected", () => {
      isolate({ after });
      after(() => assert.notEqual(env.HOME, real.home));
      test("one", () => assert.notEqual(env.HOME, real.home));
    });
    test("outside", () => assert.equal(env.HOME, real.home));
  });
});

test("a concurrent test is refused at once, and the open one is unharmed", (t) => {
  const { passed, output } = new Machine(t).outcomes(({ assert, describe, env, fs, gate, isolate, real, test }) => {
    const hasTried = gate();
    describe("suite", { concurrency: true }, () => {
      test("first", async (t) => {
        isolate(t);
        const home = env.HOME;
        await hasTried;
        assert.ok(env.HOME === home && fs.existsSync(home));
      });
      test("second", (t) => (t.after(hasTried.open), isolate(t)));
    });
    test("restored", () => assert.equal(env.HOME, real.home));
  });
  assert.deepEqual(passed, { first: true, second: false, suite: false, restored: true });
  assert.match(output, /"suite > second" asked for a floor while "suite > first" was still isolated/);
});

test("a release out of order throws, and the real environment returns only after the last one", (t) => {
  new Machine(t).passes(({ assert, cleanupScope, env, environment, fs, isolate }) => {
    const [before, outer, inner] = [environment(), cleanupScope(), cleanupScope()];
    isolate(outer);
    isolate(inner);
    const during = environment();
    assert.throws(() => outer.release(), { code: "ERR_STRICTTEST_OVERLAP" });
    assert.deepEqual([environment(), fs.existsSync(env.HOME)], [during, true]);
    inner.release();
    assert.deepEqual(environment(), before);
  });
});

test("the imported after, in a top-level hook, covers the file's last hook and shares the test's floor", (t) => {
  new Machine(t).passes(({ after, assert, before, beforeEach, env, fs, isolate, os, test, throwawayHome }) => {
    before(() => isolate({ after }));
    beforeEach(() => isolate({ after }));
    test("one", (t) => assert.equal(env.HOME, throwawayHome(t)));
    after(() => fs.rmSync(`${os.homedir()}/.myapp`, { recursive: true, force: true }));
  });
});

test("a cleanup scope whose release is registered inside a hook lasts as long as it was meant to", (t) => {
  new Machine(t).passes(
    ({ after, assert, before, beforeEach, cleanupScope, describe, env, isolate, real, sleep, test, wipe }) => {
      const opens = (release) => () => {
        const scope = cleanupScope();
        isolate(scope);
        after(() => release(scope));
      };
      for (const hook of [before, beforeEach]) {
        for (const release of [(scope) => scope.release(), (scope) => sleep(1).then(scope.release)]) {
          describe("suite", () => {
            hook(opens(release));
            test("one", wipe);
            test("two", wipe);
          });
          test("outside", () => assert.equal(env.HOME, real.home));
        }
      }
    },
  );
});

test("a helper's own { after } and the test's t can both have a floor, in either order", (t) => {
  const { stderr } = new Machine(t).passes(({ assert, env, isolate, real, test }) => {
    const wrap = (t) => ({ after: (cleanup) => t.after(cleanup) });
    test("t first", (t) => (isolate(t), isolate(wrap(t))));
    test("t last", (t) => (isolate(wrap(t)), isolate(t)));
    test("two helpers", (t) => (isolate(wrap(t)), isolate(wrap(t))));
    test("restored", () => assert.equal(env.HOME, real.home));
  });
  assert.equal(stderr, "");
});
