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

test("jest.replaceProperty can replace process.env under a floor, and a reset in afterEach is harmless", (t) => {
  const { machine, command } = suiteFor(t, "jest", {
    a: `const saved = { ...process.env };
      let t;
      afterEach(() => { jest.restoreAllMocks(); process.env = { ...saved }; t?.release(); });
      it("replaces", () => {
        stricttest.isolate((t = stricttest.cleanupScope()));
        jest.replaceProperty(process, "env", { ...process.env, ADDED: "1" });
        expect([process.env.ADDED, process.env.GITHUB_TOKEN]).toEqual(["1", undefined]);
      });
      it("restored", () => expect([homedir(), { ...process.env }]).toEqual([saved.HOME, saved]));`,
  });
  assert.match(machine.ok(command()).output, /2 passed/);
});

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
