import assert from "node:assert/strict";
import path from "node:path";

import { guard, guardTest, reported } from "../support/guard.js";
import { Machine } from "../support/machine.js";
import { MODES, suiteFor } from "../support/runners.js";

/** Each attempt names its file and its test in the path that it tries. */
const attempts = (stem, isolates) => `
  const { spawnSync } = process.getBuiltinModule("child_process");
  for (const name of ["one", "two"]) {
    test(name, async (t) => {
      ${isolates ? "stricttest.isolate(t);" : ""}
      const target = (how) => \`../home/${stem}-\${name}-\${how}\`;
      await new Promise((resolve) => setTimeout(resolve, 20));
      try { fs.writeFileSync(target("sync"), ""); } catch {}
      await fs.promises.writeFile(target("async"), "").catch(() => {});
      spawnSync("mkdir", [target("child")], { env: { PATH: process.env.PATH } });
    });
  }`;

const SETUPS = { onProcessFloor: "the entry point", withLine: "the line" };

for (const [setup, runner, ...flags] of MODES.flatMap((mode) => Object.keys(SETUPS).map((it) => [it, ...mode]))) {
  const name = [runner, ...flags].join(" ");
  const hasThreads = /threads/i.test(name) ? !name.includes("--no-worker") : runner === "ava";
  guardTest(`the report names the right test under ${name}, with ${SETUPS[setup]}`, (t) => {
    // One file isolates, and the others have only the set-up.
    const suite = suiteFor(t, runner, { a: attempts("a", true), b: attempts("b", false), c: attempts("c", false) });
    const { status, output, blocked: all } = reported(suite.machine, guard([], ...suite[setup](...flags)));
    // Ava lists the checkout from which it is linked, which is private where that lies in a home.
    const blocked = all.filter(({ action }) => action === "write");
    assert.deepEqual([status, blocked.length], [0, 18], output);
    for (const { target, test, file } of blocked) {
      const [stem, expected, how] = path.basename(target).split("-");
      // Threads share the pool that carries out asynchronous calls, and ava has no hook for every test.
      const mayBeUnknown = hasThreads && how === "async";
      if (file !== null || !mayBeUnknown)
        assert.match(path.basename(file ?? output), new RegExp(`^${stem}\\.test`), output);
      if (test !== null || !(mayBeUnknown || (runner === "ava" && stem !== "a"))) assert.equal(test, expected, output);
    }
  });
}

guardTest("concurrent tests are not told apart by a guess", (t) => {
  const body = `import { describe } from "node:test";
    describe("both", { concurrency: true }, () => {${attempts("a", false)}});`;
  const { machine, onProcessFloor } = suiteFor(t, "node:test", { a: body });
  const { blocked } = reported(machine, guard([], ...onProcessFloor()));
  const first = blocked.find(({ target }) => target.endsWith("one-sync"));
  assert.deepEqual([first.test, first.file], [null, machine.path("a.test.js")]);
});

const ENTRY_POINTS = {
  "node:test": (modules) => [modules.map((it) => `--import=${it}`)],
  vitest: (modules) => [
    [],
    { "vitest.config.js": `export default { test: { setupFiles: ${JSON.stringify(modules)} } };` },
  ],
  jest: (modules) => [modules.map((it) => `--setupFilesAfterEnv=${it}`)],
  mocha: (modules) => [modules.map((it) => `--require=${it}`)],
};
for (const [runner, listing] of Object.entries(ENTRY_POINTS)) {
  guardTest(`${runner}: beside the entry point, in either order, the line costs no test its name or its home`, (t) => {
    const modules = [
      "stricttest/guard",
      `stricttest/${runner === "vitest" || runner === "jest" ? runner : "register"}`,
    ];
    const body = `${attempts("a", false)}
      for (const name of ["first", "second"]) test(name, () => fs.writeFileSync(homedir() + "/a", "", { flag: "wx" }));`;
    for (const order of [modules, modules.toReversed()]) {
      const [flags, files] = listing(order);
      const { machine, command } = suiteFor(t, runner, { a: body }, { files, config: { eachTest: true } });
      const { status, output, blocked } = reported(machine, guard([], ...command(...flags)));
      assert.deepEqual(
        [
          status,
          blocked
            .map((it) => it.test)
            .sort()
            .join(),
        ],
        [0, "one,one,one,two,two,two"],
        output,
      );
    }
  });
}

guardTest("vitest: the root's wrapper names the tests of each project, also of one with a config of its own", (t) => {
  const config = `import { guardVitest } from "stricttest/guard";
    export default guardVitest({ test: { projects: ["b", { test: { name: "a", include: ["a.test.js"] } }] } });`;
  const files = { "vitest.config.js": config, "b/vitest.config.js": "export default {};" };
  const { machine, command } = suiteFor(
    t,
    "vitest",
    { a: attempts("a", false), "b/b": attempts("b", false) },
    { files },
  );
  const { blocked, output } = reported(machine, guard([], ...command()));
  assert.equal(blocked.filter(({ test, target }) => target.includes(`-${test}-`)).length, 12, output);
});

guardTest("jest: a helper with the line can be loaded in the middle of a test", (t) => {
  const { machine, command } = suiteFor(t, "jest", { a: 'test("loads", () => void require("stricttest/guard"));' });
  machine.ok(guard([], ...command()));
});

guardTest("Playwright Test: a block shows in its test's result, and under strict fails that test alone", (t) => {
  const files = {
    "playwright.config.js": 'import { guardPlaywright } from "stricttest/guard"; export default guardPlaywright({});',
    "a.spec.js": `import { test as base } from "@playwright/test"; import fs from "node:fs"; import { spawn } from "node:child_process";
      const test = base.extend({ browser: [async ({}, use) => { const child = spawn("cat"); await use(child); child.kill(); }, { scope: "worker" }] });
      test("starts the browser", ({ browser }) => {});
      test.describe("a shop", () => test("swallows", () => { try { fs.rmSync("../home/.myapp/data"); } catch {} }));
      test("behaves", () => {});`,
  };
  const machine = new Machine(t, { links: ["@playwright/test"], files });
  const command = guard(["--strict"], "node_modules/.bin/playwright", "test", "--reporter=junit");
  const { stdout, blocked, output } = reported(machine, command);
  assert.deepEqual(
    blocked.map((it) => it.test),
    ["a shop > swallows"],
    output,
  );
  assert.match(stdout, /tests="3".* errors="1".*swallows.*<error.*~\/\.myapp\/data/s);
});
