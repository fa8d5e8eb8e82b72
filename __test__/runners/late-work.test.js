import assert from "node:assert/strict";
import { test } from "node:test";

import { needsVersion, suiteFor } from "../support/runners.js";

const WIPE = 'const wipe = () => fs.rmSync(homedir() + "/.myapp", { recursive: true, force: true });';
const SLEEP = "const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));";

for (const [runner, ...flags] of [["vitest"], ["vitest", "--pool=vmThreads"], ["jest"], ["mocha"], ["ava"]]) {
  test(`${[runner, ...flags].join(" ")}: a test's timer is told from the runner's own`, (t) => {
    const { machine, command } = suiteFor(t, runner, {
      a: `${WIPE} ${SLEEP}
        const real = homedir();
        const expectReal = () => { if (homedir() !== real) throw new Error("not restored"); };
        let hasRun;
        test("finishes", async (t) => { stricttest.isolate(t); console.log("a"); await sleep(120); });
        test("restored", expectReal);
        test("forgets", (t) => { stricttest.isolate(t); hasRun = sleep(50).then(wipe); });
        test("outlasts it", () => hasRun);
        test("isolates", (t) => stricttest.isolate(t));
        test("restored again", expectReal);`,
    });
    const { output } = machine.ok(command(...flags));
    assert.equal(output.match(/stricttest: /g).length, 1, output);
    assert.match(output, runner === "mocha" ? /A test left a timer/ : /"forgets" left a timer/);
  });
}

for (const runner of ["node:test", "vitest", "jest", "ava"]) {
  test(
    `${runner}: a long chain of promises runs out before the release`,
    runner === "jest" ? needsVersion("jest", 30) : {},
    (t) => {
      const opens = runner === "jest" ? "(scope = stricttest.cleanupScope())" : "t";
      const { machine, command } = suiteFor(t, runner, {
        a: `${WIPE}
        let scope;
        globalThis.afterEach?.(() => scope.release());
        async function sibling() {
          for (let step = 0; step < 1000; step++) await undefined;
          wipe();
          fs.writeFileSync("went-on", ".");
        }
        test("fails", (t) => (stricttest.isolate(${opens}), Promise.all([Promise.reject(new Error()), sibling()])));`,
      });
      machine.run(command());
      assert.equal(machine.read("went-on"), ".");
    },
  );
}

// The test waits for nothing that can be seen, so only the runner knows that it is still running.
const HOOKS = {
  "node:test": ['import { after as last, afterEach, beforeEach, it } from "node:test";', "{ timeout: 20 }, slow"],
  vitest: ['import { afterAll as last, afterEach, beforeEach } from "vitest";', "slow, 20"],
  jest: ["const last = afterAll;", "slow, 20"],
  mocha: ["const last = after;", "function () { this.timeout(20); return slow(); }"],
};
for (const [runner, [imports, slow]] of Object.entries(HOOKS)) {
  test(`${runner}: a test that timed out under a cleanup scope stays on a floor`, (t) => {
    const body = (where) => `${imports} ${WIPE}
      const alive = setInterval(() => {}, 100);
      const { promise: mayGoOn, resolve: goOn } = Promise.withResolvers();
      const late = mayGoOn.then(() => (wipe(), fs.appendFileSync("went-on", ".")));
      const open = () => stricttest.isolate((scope = stricttest.cleanupScope()));
      let scope;
      ${where === "hook" ? "beforeEach(open);" : ""}
      afterEach(() => scope.release());
      const slow = () => (${where === "test" ? "open(), " : ""}late);
      it("slow", ${slow});
      last(() => (clearInterval(alive), goOn(), late));`;
    for (const where of ["hook", "test"]) {
      const { machine, command } = suiteFor(t, runner, { a: body(where) });
      assert.match(machine.run(command()).output, /timed out or was cancelled/);
      assert.equal(machine.read("went-on"), ".");
    }
  });
}

test("ava: so does one that outlasted t.timeout()", (t) => {
  const { machine, command } = suiteFor(t, "ava", {
    a: `${WIPE}
      const { promise: mayGoOn, resolve: goOn } = Promise.withResolvers();
      const late = mayGoOn.then(() => (wipe(), fs.writeFileSync("went-on", ".")));
      test("slow", (t) => (t.timeout(20), stricttest.isolate(t), late));
      ava.after.always(() => (goOn(), late));`,
  });
  machine.run(command());
  assert.equal(machine.read("went-on"), ".");
});

test("vitest: code behind vi.waitFor stays on a floor", (t) => {
  const { machine, command } = suiteFor(t, "vitest", {
    a: `${WIPE}
      const { promise: hasRun, resolve } = Promise.withResolvers();
      let isOver = false;
      test("leaves it polling", (t) => {
        stricttest.isolate(t);
        vi.waitFor(() => { expect(isOver).toBe(true); resolve(wipe()); }, { timeout: 60_000, interval: 5 });
      });
      test("lets it go on", () => ((isOver = true), hasRun));`,
  });
  assert.match(machine.ok(command()).output, /"leaves it polling" left a timer/);
});

test("jest: a test that passed may leave a connection open", needsVersion("jest", 30), (t) => {
  const { machine, command } = suiteFor(t, "jest", {
    a: `let scope, server;
      beforeEach(() => stricttest.isolate((scope = stricttest.cleanupScope())));
      afterEach(() => scope.release());
      afterAll(() => void server.close());
      it("listens", (done) => void (server = require("node:net").createServer().listen(0, "127.0.0.1", done)));`,
  });
  assert.doesNotMatch(machine.ok(command()).output, /stricttest: /);
});

test("vitest: an import that is under way is late work, and a test's output is not", (t) => {
  const body = `${WIPE}
    let hasRun;
    test("prints", (t) => (stricttest.isolate(t), console.log("a")));
    test("imports", (t) => void (stricttest.isolate(t), (hasRun = import("./lazy.js").then(wipe))));
    test("lets it go on", () => hasRun);`;
  const { machine, command } = suiteFor(t, "vitest", { a: body }, { files: { "lazy.js": "" } });
  assert.match(machine.ok(command()).output, /"imports" left a file operation behind \(a module that is loading\)/);
});

test("vitest: a fake nextTick from before stricttest was loaded holds up no release", (t) => {
  const files = {
    "fake.js": 'import { vi } from "vitest"; vi.useFakeTimers({ toFake: ["nextTick"] });',
    "vitest.config.js": 'export default { test: { setupFiles: ["./fake.js"] } };',
  };
  const { machine, command } = suiteFor(t, "vitest", { a: 'test("a", (t) => stricttest.isolate(t));' }, { files });
  machine.ok(command("--pool=threads"));
});

test("mocha: a time limit is known after many others, and after many timers as long", (t) => {
  const { machine, command } = suiteFor(t, "mocha", {
    a: `${WIPE}
      const { promise: mayGoOn, resolve: goOn } = Promise.withResolvers();
      const late = mayGoOn.then(() => (wipe(), fs.writeFileSync("went-on", ".")));
      let scope;
      for (let i = 0; i < 50; i++) it("passes", async () => clearTimeout(setTimeout(goOn, 20)));
      afterEach(() => scope?.release());
      it("slow", () => (stricttest.isolate((scope = stricttest.cleanupScope())), late)).timeout(20);
      after(() => (goOn(), late));`,
  });
  assert.match(machine.run(command()).output, /timed out or was cancelled/);
  assert.equal(machine.read("went-on"), ".");
});

test("vitest: the notice gives the line in the source, and not in what was compiled from it", (t) => {
  const source = `import { isolate } from "stricttest"; import { test } from "vitest";
    interface Gone {
      when: "compiled";
    }

    test("forgets", (t) => {
      isolate(t);
      setTimeout(() => {}, 50);
    });`;
  const { machine, command } = suiteFor(t, "vitest", {}, { files: { "a.test.ts": source } });
  assert.match(machine.ok(command()).output, /left a timer behind \(.*a\.test\.ts:8\)/);
});

test("jest: so it does under babel", (t) => {
  const files = { "jest.config.json": { testRegex: "test\\.js$" }, "package.json": {} };
  files["a.test.js"] = `const { cleanupScope, isolate } = require("stricttest"); jest.mock("node:vm");
    it("forgets", () => { const t = cleanupScope(); isolate(t); setTimeout(() => {}, 50); t.release(); });`;
  const { machine, command } = suiteFor(t, "jest", {}, { files });
  assert.match(machine.ok(command()).output, /left a timer behind \(.*a\.test\.js:2\)/);
});
