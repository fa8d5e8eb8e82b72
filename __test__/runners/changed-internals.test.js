// What if a runner renames something that an adapter reads? Renaming it in the installed adapter has the same effect.
// The floor must then hold or refuse: the machine fails the test if the real home has changed.
import assert from "node:assert/strict";
import { test } from "node:test";

import { suiteFor } from "../support/runners.js";

function withRenamed(t, runner, internal, body) {
  const { machine, command } = suiteFor(t, runner, { a: body });
  const file = `node_modules/stricttest/dist/index.${runner === "jest" ? "cjs" : "js"}`;
  const source = machine.read(file);
  assert.ok(source.includes(internal), `no adapter reads ${internal}`);
  machine.write({ [file]: source.replaceAll(internal, `${internal}Renamed`) });
  return machine.run(command()).output;
}

const PRELUDE = `
  const wipe = () => { fs.rmSync(homedir() + "/.myapp", { recursive: true, force: true }); console.log("went on"); };
  const alive = setInterval(() => {}, 100);
  const { promise: mayGoOn, resolve: goOn } = Promise.withResolvers();
  const finish = () => (clearInterval(alive), goOn());`;

const NODE_TEST = {
  "a test that timed out": [
    ["failureType", "testTimeoutFailure", ".error", ".passed", "stopTest"],
    'test("slow", { timeout: 20 }, (t) => (stricttest.isolate(t), mayGoOn.then(wipe))); test("last", finish);',
  ],
  "a test that was cancelled": [
    ["failureType", "testAborted"],
    `const controller = new AbortController();
    test("cancelled", { signal: controller.signal }, (t) => (stricttest.isolate(t), controller.abort(), mayGoOn.then(wipe)));
    test("last", finish);`,
  ],
  "a suite with the imported after": [
    ["parentTest", "hookType", "startTime", "getRunArgs"],
    'describe("suite", () => { before(() => stricttest.isolate({ after })); test("wipes", wipe); }); finish();',
  ],
  "a suite with a cleanup scope": [
    ["parentTest", "hookType", "startTime", "getRunArgs"],
    `describe("suite", () => {
      before(() => { const scope = stricttest.cleanupScope(); stricttest.isolate(scope); after(() => scope.release()); });
      test("wipes", wipe);
    });
    finish();`,
  ],
  "a cleanup that another has added": [
    ['=== "Test'],
    'test("adds", (t) => (stricttest.isolate(t), finish(), t.after(() => t.after(() => t.after(wipe)))));',
  ],
  "a timer": [["_destroyed"], 'test("forgets", (t) => (stricttest.isolate(t), finish(), void setTimeout(wipe, 20)));'],
};
for (const [what, [internals, body]] of Object.entries(NODE_TEST)) {
  test(`node:test: ${what} stays on a floor without ${internals.join(", or ")}`, (t) => {
    for (const internal of internals) {
      const imports = 'import { after, before, describe } from "node:test";';
      assert.match(withRenamed(t, "node:test", internal, imports + PRELUDE + body), /went on/, internal);
    }
  });
}

for (const [internal, expected] of [
  ["__vitest_worker__", /This version of vitest/],
  ["__vitest_index__", /This version of vitest/],
  ["metaEnv", /went on/],
]) {
  test(`vitest: a stub from before the floor cannot undo it without ${internal}`, (t) => {
    const body = `${PRELUDE} finish();
      test("stubs", (t) => { vi.stubEnv("HOME", "stub"); stricttest.isolate(t); vi.unstubAllEnvs(); wipe(); });`;
    assert.match(withRenamed(t, "vitest", internal, body), expected);
  });
}

for (const [runner, internal] of [
  ["vitest", "?.signal"],
  ["vitest", ".current"],
  ["jest", "JEST_STATE_SYMBOL"],
  ["jest", "jest-circus"],
]) {
  test(`${runner}: a test that timed out stays on a floor without ${internal}`, (t) => {
    const handle = runner === "jest" ? "(scope = stricttest.cleanupScope())" : "{ after: onTestFinished }";
    const body = `${PRELUDE} let scope; globalThis.afterEach?.(() => scope.release());
      it("slow", () => (stricttest.isolate(${handle}), mayGoOn.then(wipe)), 20);
      it("last", async () => finish());`;
    assert.match(withRenamed(t, runner, internal, body), /went on/);
  });
}
