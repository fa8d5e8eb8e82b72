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
