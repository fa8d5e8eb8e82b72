import assert from "node:assert/strict";
import { test } from "node:test";

import { suiteFor } from "../support/runners.js";

test("concurrent tests are refused, and the first is unharmed", (t) => {
  const { machine, command } = suiteFor(t, "ava", {
    a: `const pause = () => new Promise((resolve) => setTimeout(resolve, 20));
      ava("first", async (t) => { const home = stricttest.throwawayHome(t); await pause(); t.is(homedir(), home); });
      ava("second", (t) => { stricttest.isolate(t); t.pass(); });`,
  });
  const { stdout } = machine.run(command("--tap"));
  assert.match(stdout, /^ok \d - first/m);
  assert.match(stdout, /^not ok \d - second.*ERR_STRICTTEST_OVERLAP/ms);
});

test("what ava's config sets stays under both floors", (t) => {
  const config = 'export default { require: ["stricttest/register"], environmentVariables: { JWT_SECRET: "fake" } };';
  const body = 'ava("sees", (t) => { stricttest.isolate(t); t.is(process.env.JWT_SECRET, "fake"); });';
  const { machine, command } = suiteFor(t, "ava", { a: body }, { files: { "ava.config.js": config } });
  for (const flags of [[], ["--no-worker-threads"]]) machine.ok(command(...flags));
});

test("a hook that runs before can isolate, and one that runs after names the fix", (t) => {
  const works = suiteFor(t, "ava", {
    a: `ava.beforeEach((t) => stricttest.isolate(t));
      for (const name of "ab") test(name, () => fs.writeFileSync(homedir() + "/once", "", { flag: "wx" }));
      test("isolates too", (t) => stricttest.isolate(t));`,
  });
  works.machine.ok(works.command());
  for (const hook of ["afterEach(", 'afterEach("tidies up", ', "after.always("]) {
    const body = `test("passes", () => {}); ava.${hook}(t) => stricttest.isolate(t));`;
    const { machine, command } = suiteFor(t, "ava", { a: body });
    assert.match(machine.run(command()).output, /This hook of ava.*cleanupScope/s, hook);
  }
});

test("concurrent tests cannot share a floor by way of beforeEach", (t) => {
  const { machine, command } = suiteFor(t, "ava", {
    a: 'ava.beforeEach((t) => stricttest.isolate(t)); for (const name of "ab") ava(name, (t) => t.pass());',
  });
  assert.match(machine.run(command()).output, /"b" asked for a floor while "a"/);
});
