import assert from "node:assert/strict";
import path from "node:path";

import { guard, guardTest, reported } from "../support/guard.js";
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

for (const [runner, ...flags] of MODES) {
  const name = [runner, ...flags].join(" ");
  const hasThreads = /threads/i.test(name) ? !name.includes("--no-worker") : runner === "ava";
  guardTest(`the report names the right test under ${name}`, (t) => {
    // One file isolates, and the other has only the entry point of the process floor.
    const { machine, onProcessFloor } = suiteFor(t, runner, { a: attempts("a", true), b: attempts("b", false) });
    const { status, output, blocked } = reported(machine, guard([], ...onProcessFloor(...flags)));
    assert.deepEqual([status, blocked.length], [0, 12], output);
    for (const { target, test, file } of blocked) {
      const [stem, expected, how] = path.basename(target).split("-");
      // Threads share the pool that carries out asynchronous calls, and ava has no hook for every test.
      const mayBeUnknown = hasThreads && how === "async";
      if (file !== null || !mayBeUnknown)
        assert.match(path.basename(file ?? output), new RegExp(`^${stem}\\.test`), output);
      if (test !== null || !(mayBeUnknown || (runner === "ava" && stem === "b"))) assert.equal(test, expected, output);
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
