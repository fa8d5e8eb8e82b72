// The promises that hold under every runner. `test` gives each function a `t`; `homedir` is the test file's own import.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");

const { REAL_HOME } = process.env;
const scratch = os.tmpdir();
const takenEarly = os.homedir;
const inChild = (expression) => execFileSync(process.execPath, ["-p", expression], { encoding: "utf8" }).trim();
const childEnv = () => inChild("JSON.stringify(process.env)");

module.exports = function check(stricttest, test, homedir, context) {
  const { isolate, throwawayHome, findLeaks } = stricttest;
  const homes = [];
  const counted = (name, fn) =>
    test(name, async (t) => {
      await fn(t);
      fs.appendFileSync(`${scratch}/passed`, ".");
    });

  for (const round of [1, 2, 3]) {
    counted(`everything sees the throwaway, round ${round}`, async (t) => {
      isolate(t, { env: { NPM_TOKEN: "fake" } });
      const home = throwawayHome(t);
      homes.push(home);
      fs.writeFileSync(`${os.homedir()}/mine`, "", { flag: "wx" });
      // Other workers isolate meanwhile.
      await new Promise((resolve) => setTimeout(resolve, 10));
      assert.equal([process.env.HOME, os.homedir()].join(), [home, home].join());
      for (const early of [takenEarly, homedir]) assert.match(early(), /stricttest-/);
      const child = childEnv();
      assert.equal([JSON.parse(child).HOME, JSON.parse(child).NPM_TOKEN].join(), `${home},fake`);
      assert.doesNotMatch(child + JSON.stringify(process.env), /the-real-thing/);
      assert.equal(findLeaks(home).join(), "");
      process.env.ADDED = "by the test";
    });
  }

  counted("a copy of process.env is covered", (t) => {
    const original = process.env;
    process.env = { ...original };
    isolate(t);
    assert.equal(os.homedir(), process.env.HOME);
    assert.doesNotMatch(childEnv(), /the-real-thing/);
    process.env = original;
    assert.equal(process.env.HOME, throwawayHome(t));
  });

  counted("chdir works, or names the option that makes it work", (t) => {
    if (require("node:worker_threads").isMainThread) {
      stricttest.chdir(t, scratch);
      assert.equal(process.cwd() + inChild("process.cwd()"), scratch + scratch);
    } else {
      assert.throws(() => stricttest.chdir(t, scratch), {
        code: "ERR_STRICTTEST_UNSUPPORTED",
        message: /forks.*workerThreads/,
      });
    }
  });

  counted("errors and arrays belong to the test's context", () => {
    assert.throws(
      () => isolate({ after() {} }, { typo: 1 }),
      (error) => error instanceof context.TypeError,
    );
    assert.throws(
      () => stricttest.entriesUnder(`${scratch}/missing`),
      (error) => error instanceof context.Error,
    );
    assert.throws(
      () => stricttest.requireSandbox({ policy: "always" }),
      (error) => error instanceof stricttest.SandboxRequiredError,
    );
    assert.ok(
      [findLeaks(), stricttest.entriesUnder(REAL_HOME), stricttest.CREDENTIAL_VARS].every(
        (list) => list instanceof context.Array,
      ),
    );
  });

  counted("the real environment is back", () => {
    assert.equal([process.env.HOME, os.homedir(), process.env.ADDED].join(), [REAL_HOME, REAL_HOME, ""].join());
    assert.equal(JSON.parse(childEnv()).GITHUB_TOKEN, "the-real-thing");
    assert.notEqual(process.cwd(), scratch);
    assert.equal(new Set(homes.filter((home) => !fs.existsSync(home))).size, 3);
  });
};
