import assert from "node:assert/strict";
import { test } from "node:test";

import { suiteFor } from "../support/runners.js";

test("hooks, resetModules, fake timers, retries and a mocked fs behave", (t) => {
  const { machine, command } = suiteFor(t, "jest", {
    a: `jest.mock("node:os", () => ({ homedir: () => process.env.HOME }));
      jest.retryTimes(1);
      const real = process.env.HOME;
      const homes = new Set();
      describe("isolated", () => {
        let t;
        beforeEach(() => stricttest.isolate((t = stricttest.cleanupScope())));
        afterEach(() => t.release());
        it("resets", () => {
          jest.useFakeTimers();
          jest.resetModules();
          jest.mock("fs");
          expect(require("stricttest").throwawayHome(t)).toBe(homedir());
          expect(homedir()).not.toBe(real);
        });
        it("retries", () => expect(homes.add(homedir()).size).toBe(2));
      });
      it("restored", () => expect(homedir()).toBe(real));`,
  });
  assert.match(machine.ok(command()).output, /3 passed/);
});

for (const runner of ["jest", "mocha"]) {
  test(`under ${runner} the process floor catches a test that timed out`, (t) => {
    const { machine, onProcessFloor } = suiteFor(t, runner, {
      a: `let t, goOn, late;
        beforeEach(() => stricttest.isolate((t = stricttest.cleanupScope())));
        afterEach(() => t.release());
        it("slow", function () {
          this.timeout?.(20);
          return late = new Promise((resolve) => (goOn = resolve)).then(() => fs.writeFileSync(homedir() + "/late", ""));
        }, 20);
        (globalThis.afterAll ?? after)(() => { goOn(); return late; });`,
    });
    assert.match(machine.run(onProcessFloor()).output, /wrote into the home.*late/s);
  });
}

for (const [runner, hook] of [
  ["jest", "afterAll"],
  ["mocha", "after"],
]) {
  test(`under ${runner}, ${hook} can hold one floor for a whole file`, (t) => {
    const body = `stricttest.isolate({ after: ${hook} }); it("writes", () => fs.writeFileSync(homedir() + "/.npmrc", ""));`;
    const { machine, command } = suiteFor(t, runner, { a: body });
    assert.match(machine.ok(command()).output, /1 pass/);
  });
}

test("jest's mode for ES modules shares its floors with the set-up file", (t) => {
  const files = {
    "b.test.js": `import { homedir } from "node:os"; import { cleanupScope, processIsolated, throwawayHome } from "stricttest";
    it("isolates", () => { const t = cleanupScope(); expect([throwawayHome(t), processIsolated()]).toEqual([homedir(), true]); t.release(); });`,
  };
  const { machine, onProcessFloor } = suiteFor(t, "jest", {}, { files });
  const [node, ...args] = onProcessFloor("--testRegex=b.test.js");
  assert.match(machine.ok([node, "--experimental-vm-modules", ...args]).output, /1 passed/);
});
