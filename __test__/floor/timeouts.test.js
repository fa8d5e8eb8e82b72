import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

test("a test that timed out stays away from the real home and from what it faked, and later tests can still isolate", (t) => {
  const machine = new Machine(t, { env: { APP_DATABASE: "development" } });
  const { passed, output } = machine.outcomes(({ assert, env, fs, gate, isolate, real, test, wipe }) => {
    const [mayGoOn, hasEnded] = [gate(), gate()];
    const alive = setInterval(() => {}, 100);
    test("slow", { timeout: 20 }, async (t) => {
      isolate(t, { unset: ["HARMLESS"], env: { LANG: "C", APP_DATABASE: "fake" } });
      await mayGoOn;
      wipe();
      hasEnded.open([env.GITHUB_TOKEN, env.GITLAB_TOKEN, env.HARMLESS, env.APP_DATABASE === "development", env.LANG]);
    });
    test("slow too", { timeout: 20 }, (t) => (isolate(t), gate()));
    test("isolates", (t) => isolate(t));
    test("does not isolate", async () => {
      clearInterval(alive);
      mayGoOn.open();
      assert.deepEqual(await hasEnded, [undefined, undefined, undefined, false, "C.UTF-8"]);
      assert.ok(env.HOME.startsWith(real.tmp) && fs.existsSync(env.HOME));
    });
  });
  assert.deepEqual(passed, { slow: false, "slow too": false, isolates: true, "does not isolate": true });
  assert.equal(output.match(/stays on a throwaway home/g).length, 1);
});

test("so does a subtest whose parent timed out", (t) => {
  const { passed } = new Machine(t).outcomes(({ assert, env, gate, isolate, real, test }) => {
    const alive = setInterval(() => {}, 100);
    test("parent", { timeout: 50 }, (t) => t.test("child", { timeout: 60_000 }, (t) => (isolate(t), gate())));
    test("later", () => (clearInterval(alive), assert.notEqual(env.HOME, real.home)));
  });
  assert.deepEqual(passed, { parent: false, child: false, later: true });
});

for (const encloser of ["file", "file's hook", "suite", "suite's hook", "parent", "impatient parent"]) {
  test(`so does a test that only has the floor of its ${encloser}`, (t) => {
    const { output } = new Machine(t).outcomes(
      ({ after, before, data, describe, env, fs, isolate, sleep, test }) => {
        const late = async () => {
          await sleep(200);
          fs.rmSync(`${env.HOME}/.myapp`, { recursive: true, force: true });
          console.log("went on");
        };
        const slow = ["slow", { timeout: 20 }, late];
        ({
          file: () => (isolate({ after }), void test(...slow)),
          "file's hook": () => (before((t) => isolate(t)), describe("suite", () => void test(...slow))),
          suite: () => describe("suite", () => (isolate({ after }), void test(...slow))),
          "suite's hook": () => describe("suite", () => (before(() => isolate({ after })), void test(...slow))),
          parent: () => test("parent", (t) => (isolate(t), t.test(...slow))),
          "impatient parent": () => test("parent", (t) => (isolate(t), void t.test("not awaited", late))),
        })[data]();
      },
      { data: encloser },
    );
    assert.match(output, /went on/);
    if (encloser !== "impatient parent") assert.match(output, /stays on a throwaway home/);
  });
}

for (const limit of [1, 20]) {
  test(`a time limit of ${limit} ms is known under a cleanup scope, after many sleeps of that length`, (t) => {
    const suite = ({ afterEach, cleanupScope, data, gate, isolate, test, wipe }) => {
      const [scope, mayGoOn, alive] = [cleanupScope(), gate(), setInterval(() => {}, 100)];
      const sleep = () => new Promise((resolve) => setTimeout(resolve, data));
      test("sleeps", () => Promise.all(Array.from({ length: 50 }, sleep)));
      afterEach((t) => t.name === "slow" && scope.release());
      test("slow", { timeout: data }, () => (isolate(scope), mayGoOn.then(wipe)));
      test("lets it go on", () => (clearInterval(alive), mayGoOn.open()));
    };
    assert.match(new Machine(t).outcomes(suite, { data: limit }).output, /timed out or was cancelled/);
  });
}
