import assert from "node:assert/strict";
import { test } from "node:test";

import { REAL } from "../support/machine.js";
import { suiteFor } from "../support/runners.js";

const PRELUDE = `const { isolate, throwawayHome } = stricttest;
  const real = process.env.HOME;
  const t = { after: onTestFinished };`;

/** Runs a file under vitest, and returns whether each test passed. */
function outcomes(t, body, { flags = [], ...options } = {}) {
  const { machine, command } = suiteFor(t, "vitest", { a: PRELUDE + body }, options);
  const { output } = machine.run(
    command("--reporter=default", "--reporter=json", "--outputFile=report.json", ...flags),
  );
  const results = JSON.parse(machine.read("report.json")).testResults[0].assertionResults;
  assert.notEqual(results.length, 0, output);
  return { output, failed: results.filter(({ status }) => status !== "passed").map(({ title }) => title) };
}

function allPass(...args) {
  const { failed, output } = outcomes(...args);
  assert.deepEqual(failed, [], output);
}

for (const pool of ["forks", "threads", "vmThreads"]) {
  const flags = [`--pool=${pool}`];

  test(`${pool}: handles, retries, stubs, resetModules and fake timers behave`, (t) =>
    allPass(
      t,
      `
      it("every kind of handle means the current test", (context) => {
        const home = throwawayHome(t);
        expect([throwawayHome({ after: onTestFinished }), throwawayHome(context)]).toEqual([home, home]);
        onTestFinished(() => expect(homedir()).toBe(home));
      });
      const homes = new Set();
      it("a retry starts afresh", { retry: 2 }, (context) => {
        isolate(context);
        fs.writeFileSync(homedir() + "/once", "", { flag: "wx" });
        expect(homes.add(homedir()).size).toBe(3);
      });
      it("a stub from before the floor brings no token into it", () => {
        vi.stubEnv("GITHUB_TOKEN", "stub");
        isolate(t);
        vi.unstubAllEnvs();
        expect(process.env.GITHUB_TOKEN).toBeUndefined();
      });
      it("a stub under the floor", () => {
        isolate(t);
        for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, "/stub");
        expect(homedir()).toBe("/stub");
      });
      it("brings no removed home out of it", () => {
        vi.unstubAllEnvs();
        expect([process.env.HOME, process.env.GITHUB_TOKEN]).toEqual([real, "${REAL}"]);
      });
      it("resetModules and fake timers", async () => {
        vi.useFakeTimers();
        const home = throwawayHome(t);
        vi.resetModules();
        expect((await import("stricttest")).throwawayHome(t)).toBe(home);
      });
      it("restored", () => { vi.useRealTimers(); expect(process.env.HOME).toBe(real); });`,
      { flags },
    ));

  test(`${pool}: concurrent tests are refused, and one that timed out stays on a floor`, (t) => {
    const { failed, output } = outcomes(
      t,
      `
      it.concurrent("one", (context) => isolate(context));
      it.concurrent("two", async () => { await new Promise((resolve) => setTimeout(resolve, 20)); isolate(t); });
      it("restored", () => expect(process.env.HOME).toBe(real));
      let goOn, late;
      it("slow", { timeout: 20 }, () => {
        isolate(t);
        return late = new Promise((resolve) => (goOn = resolve)).then(() => fs.writeFileSync(homedir() + "/late", ""));
      });
      it("isolates", () => isolate(t));
      it("lets it go on", async () => { goOn(); await late; expect(process.env.GITHUB_TOKEN).toBeUndefined(); });`,
      { flags },
    );
    assert.deepEqual(failed, ["one", "two", "slow"], output);
    assert.match(output, /"one" is a concurrent test/);
    assert.match(output, /"slow".* timed out.*throwaway home/);
  });
}

for (const setupFiles of [[], ["stricttest/vitest"]]) {
  test(`test.env stays and the shell's VITE_ secrets go, ${setupFiles.length ? "on" : "off"} the process floor`, (t) => {
    const config = {
      test: { setupFiles, env: { JWT_SECRET: "fake", APP_MODE: "test" } },
    };
    allPass(
      t,
      `
      it.extend({ fixture: 1 })("sees", ({ fixture }) => {
        isolate(t);
        const { JWT_SECRET, APP_MODE, VITE_API_TOKEN, VITE_OWN } = process.env;
        expect([JWT_SECRET, APP_MODE, VITE_API_TOKEN, VITE_OWN, import.meta.env.VITE_API_TOKEN]).toEqual(["fake", "test", undefined, "file", undefined]);
        const { MODE, DEV, SSR, BASE_URL } = import.meta.env;
        expect([MODE, DEV, SSR, BASE_URL]).toEqual(["test", true, true, "/"]);
      });`,
      {
        files: { "vitest.config.js": `export default ${JSON.stringify(config)};`, ".env": "VITE_OWN=file" },
        env: { VITE_API_TOKEN: REAL },
      },
    );
  });
}

test("a test that timed out under the floor of its suite stays on a floor", (t) => {
  const { failed, output } = outcomes(
    t,
    `
    const { afterAll, beforeAll, describe } = await import("vitest");
    describe("suite", () => {
      const scope = stricttest.cleanupScope();
      beforeAll(() => isolate(scope));
      afterAll(() => scope.release());
      it("slow", { timeout: 20 }, () => new Promise(() => {}));
    });
    it("later", () => expect(process.env.HOME).not.toBe(real));`,
  );
  assert.deepEqual(failed, ["slow"], output);
});

test("a floor is released after a spy on process.env, and a copy from load brings nothing real into one", (t) =>
  allPass(
    t,
    `
    const saved = { ...process.env };
    const expectReal = () => expect([homedir(), process.env.HOME, process.env.GITHUB_TOKEN]).toEqual([real, real, "${REAL}"]);
    for (const value of [() => ({ ...process.env, ADDED: "1" }), () => Object.freeze({}), () => undefined]) {
      it("spies under the floor", () => {
        isolate(t);
        const copy = value();
        vi.spyOn(process, "env", "get").mockReturnValue(copy);
      });
      it("restored", () => (vi.restoreAllMocks(), expectReal()));
    }
    it("spies first", () => {
      const copy = { ...process.env };
      vi.spyOn(process, "env", "get").mockReturnValue(copy);
      isolate(t);
      expect([process.env.HOME, process.env.GITHUB_TOKEN]).toEqual([homedir(), undefined]);
    });
    it("restored", () => (expectReal(), vi.restoreAllMocks(), expectReal()));
    it("resets", () => {
      isolate(t);
      process.env = { ...saved };
      expect([process.env.HOME, import.meta.env.GITHUB_TOKEN]).toEqual([homedir(), undefined]);
    });
    it("restored", expectReal);`,
  ));
