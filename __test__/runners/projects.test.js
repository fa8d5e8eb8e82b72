import assert from "node:assert/strict";
import { test } from "node:test";

import { suiteFor } from "../support/runners.js";

const body = 'test("notes", () => fs.writeFileSync("seen", String(stricttest.processIsolated())));';

function isIsolatedWith(t, runner, files) {
  const { machine, command } = suiteFor(t, runner, { a: body }, { files });
  machine.ok(command());
  return machine.read("seen") === "true";
}

test("vitest loads the entry point that a project lists", (t) => {
  const config = { test: { projects: [{ test: { name: "unit", setupFiles: ["stricttest/vitest"] } }] } };
  assert.ok(isIsolatedWith(t, "vitest", { "vitest.config.js": `export default ${JSON.stringify(config)};` }));
});

test("so does jest, which ignores one at the root", (t) => {
  const project = { displayName: "unit", transform: {}, testRegex: "test\\.cjs$" };
  const entry = { setupFilesAfterEnv: ["stricttest/jest"] };
  assert.ok(isIsolatedWith(t, "jest", { "jest.config.json": { projects: [{ ...project, ...entry }] } }));
  assert.ok(!isIsolatedWith(t, "jest", { "jest.config.json": { ...entry, projects: [project] } }));
});
