// What the guard blocks shows in the runner's own result for that test, and in no other's.
import assert from "node:assert/strict";

import { guardTest } from "../support/guard.js";
import { suiteFor } from "../support/runners.js";

const fromTap = (text) =>
  text
    .split(/^(?= *(?:not )?ok \d)/m)
    .filter((entry) => /^ *(not )?ok \d/.test(entry))
    .map((entry) => [/ok \d+ (?:- )?(.*)/.exec(entry)[1], /^ *not/.test(entry) && entry]);
const fromJson = (text) =>
  JSON.parse(text).testResults[0].assertionResults.map(({ title, status, failureMessages }) => [
    title,
    status === "failed" && failureMessages.join(),
  ]);

/** The flags for results on stdout, and how to read each test's title and failure from those. */
const RESULTS = {
  "node:test": [["--test-reporter=tap"], fromTap],
  vitest: [["--reporter=json", "--outputFile=out.json"], fromJson],
  jest: [["--json", "--outputFile=out.json"], fromJson],
  mocha: [["--reporter=tap"], fromTap],
  ava: [["--tap"], fromTap],
};

/** For each test, `false` if it passed, and else the names of the blocked files that its failure mentions. */
function results(t, runner, body, { options = [], setup = "onProcessFloor" }) {
  const suite = suiteFor(t, runner, { a: "" }, { files: { "~/.one": "", "~/.two": "" } });
  const { machine } = suite;
  const file = runner === "jest" ? "a.test.cjs" : "a.test.js";
  const prelude = `const remove = (name) => fs.unlinkSync(${JSON.stringify(machine.home)} + "/" + name);
    const swallow = (name) => { try { remove(name); } catch {} };`;
  machine.write({ [file]: `${machine.read(file)} ${prelude} ${body}` });
  const [flags, read] = RESULTS[runner];
  const command = suite[setup](...flags);
  const { stdout } = machine.run(["node_modules/.bin/stricttest", "guard", ...options, "--", ...command]);
  const mentioned = (failure) => [".one", ".two"].filter((name) => failure.includes(`~/${name}`)).join();
  const found = read(read === fromJson ? machine.read("out.json") : stdout);
  return Object.fromEntries(found.map(([title, failure]) => [title, failure && mentioned(failure)]));
}

const SETUPS = { onProcessFloor: "the entry point", withLine: "the line", command: "isolate(t) alone" };

for (const runner of Object.keys(RESULTS)) {
  for (const [setup, how] of Object.entries(SETUPS)) {
    // Without a module in its `require`, mocha tells no test's name.
    if (runner === "mocha" && setup === "command") continue;
    const hooks = `let scope;
      afterEach(() => scope.release());
      const open = () => stricttest.isolate((scope = stricttest.cleanupScope()));`;
    const isolating = runner === "jest" ? hooks : "const open = stricttest.isolate;";
    const body = `${setup === "withLine" ? "const open = () => {};" : isolating}
      test("behaves", (t) => open(t));
      test("swallows", (t) => (open(t), swallow(".one")));
      test("fails by itself", (t) => { open(t); throw new Error("own"); });
      test("fails, and leaves a timer", (t) => { open(t); setTimeout(() => {}, 300); swallow(".two"); throw new Error("own"); });`;
    const expected = { behaves: false, "fails by itself": "", "fails, and leaves a timer": ".two" };

    guardTest(`${runner}, ${how}: a failure gets its test's blocks, and under strict a blocked test fails`, (t) => {
      assert.deepEqual(results(t, runner, body, { setup }), { ...expected, swallows: false });
      const strict = results(t, runner, body, { setup, options: ["--strict"] });
      assert.deepEqual(strict, { ...expected, swallows: ".one" });
    });
  }

  guardTest(`${runner}: a block that may be an earlier test's fails no test`, (t) => {
    const body = `let late;
      test("throws a string", () => { swallow(".two"); throw "own"; });
      test("forgets", () => void (late = new Promise((done) => setTimeout(done, 100)).then(() => swallow(".one"))));
      test("waits", () => late);`;
    const found = results(t, runner, body, { options: ["--strict"] });
    assert.deepEqual(found, { "throws a string": ".two", forgets: false, waits: false });
  });
}

guardTest("node:test: a block in a cleanup or a subtest goes to the test that did it", (t) => {
  const body = `test("cleans up", (t) => t.after(() => swallow(".one")));
    test("parent", async (t) => { await t.test("innocent", () => {}); await t.test("child", () => swallow(".two")); });`;
  const found = results(t, "node:test", body, { options: ["--strict"] });
  assert.deepEqual(found, { "cleans up": ".one", innocent: false, child: ".two", parent: "" });
});
