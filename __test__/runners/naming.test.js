// The guard's report names a test only as the floors announce it.
import assert from "node:assert/strict";

import { guardTest } from "../support/guard.js";
import { suiteFor } from "../support/runners.js";

const PRELUDE = `const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const stray = (name) => { try { fs.writeFileSync(REAL_HOME + "/" + name, ""); } catch {} };`;

/** Runs the suite under the guard, and returns "file: test" for each stray write, by its name. */
function blamed(t, runner, body, { flags = [], onFloor }) {
  const suite = suiteFor(t, runner, { a: "" });
  const { machine } = suite;
  const file = runner === "jest" ? "a.test.cjs" : "a.test.js";
  machine.write({
    [file]: `${machine.read(file)} const REAL_HOME = ${JSON.stringify(machine.home)}; ${PRELUDE} ${body}`,
  });
  const command = (onFloor ? suite.onProcessFloor : suite.command)(...flags);
  machine.ok(["node_modules/.bin/stricttest", "guard", "--report", "report.json", "--", ...command]);
  const strays = JSON.parse(machine.read("report.json")).blocked.filter(({ target }) =>
    target.startsWith(machine.home),
  );
  const describe = (entry) => `${entry.file === machine.path(file) ? "file" : entry.file}: ${entry.test}`;
  return Object.fromEntries(strays.map((entry) => [entry.target.slice(machine.home.length + 1), describe(entry)]));
}

const DESCRIBE = { "node:test": 'import { describe } from "node:test";', vitest: 'import { describe } from "vitest";' };

for (const [runner, ...flags] of [["node:test"], ["vitest", "--pool=threads"], ["jest"], ["mocha"], ["ava"]]) {
  guardTest(`${runner}: the entry point names each test, and none while earlier work may run`, (t) => {
    const tests = `
      let late;
      test("first", () => stray("first"));
      test("forgets", () => void (late = sleep(100).then(() => stray("late"))));
      test("waits", () => late);
      test("last", () => stray("last"));`;
    const body = runner === "ava" ? tests : `${DESCRIBE[runner] ?? ""} describe("suite", () => { ${tests} });`;
    const found = blamed(t, runner, body, { flags, onFloor: true });
    const prefix = runner === "ava" ? "" : "suite > ";
    assert.deepEqual(found, { first: `file: ${prefix}first`, late: "file: null", last: `file: ${prefix}last` });
  });
}

for (const runner of ["node:test", "vitest", "jest"]) {
  guardTest(`${runner}: isolate(t) alone names its test, and not the next`, (t) => {
    const body = `${DESCRIBE[runner] ?? ""} describe("suite", () => {
      test("isolates", (t) => (stricttest.isolate(t), stray("inside")));
      test("does not", () => stray("outside"));
    });`;
    const { inside, outside } = blamed(t, runner, body, {});
    assert.equal(inside, "file: suite > isolates");
    assert.match(outside, /: null$/);
  });
}

guardTest("no test is named while concurrent ones cannot be told apart", (t) => {
  const body = `${DESCRIBE["node:test"]} describe("both", { concurrency: true }, () => {
    const { promise, resolve } = Promise.withResolvers();
    test("isolates", (t) => (stricttest.isolate(t), promise));
    test("strays", () => sleep(20).then(() => resolve(stray("which"))));
  });`;
  for (const onFloor of [false, true])
    assert.deepEqual(blamed(t, "node:test", body, { onFloor }), { which: "file: null" });
});
