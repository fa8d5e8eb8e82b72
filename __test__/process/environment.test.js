import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";

import { Machine, needs, REAL } from "../support/machine.js";

const flags = ["--import=stricttest/register"];

test("the environment is assembled from the allowlist, the suite's own settings and the options", (t) => {
  const stays = {
    TZ: "UTC",
    LC_ALL: "C",
    TERM: "xterm",
    CI: "1",
    NODE_ENV: "test",
    USER: "dev",
    STRICTTEST_X: "1",
    KEPT: "1",
  };
  const machine = new Machine(t, {
    config: { keep: ["KEPT"], env: { GIVEN: "1" } },
    env: {
      ...stays,
      MYAPP_PROFILE: REAL,
      DATABASE_URL: `postgres://localhost/${REAL}`,
      DB_NAME: REAL,
      VITEST_TOKEN: REAL,
    },
    files: { ".env": "DB_NAME=development", ".env.test": "FROM_FILE=1" },
  });
  const { stdout } = machine.passes(({ env }) => console.log(JSON.stringify(env)), {
    flags: ["--env-file=.env.test", ...flags],
  });
  const env = JSON.parse(stdout);
  assert.ok(!stdout.includes(REAL) && !("HARMLESS" in env));
  const placeholders = {
    DATABASE_URL: "postgres://removed-by-stricttest.invalid/",
    DB_NAME: "removed-by-stricttest.invalid",
  };
  assert.deepEqual(env, { ...env, ...stays, ...placeholders, GIVEN: "1", FROM_FILE: "1", STRICTTEST_HOME: env.HOME });
});

test("the home starts empty, and the environment is never restored", (t) => {
  new Machine(t).passes(({ assert, entriesUnder, env, fs, isolated, isolateProcess, path, processIsolated }) => {
    assert.equal(processIsolated(), false);
    const { home, release } = isolateProcess({ env: { NPM_TOKEN: "fake" } });
    isolated(() => assert.deepEqual([env.HOME === home, env.NPM_TOKEN], [false, "fake"]), { files: { a: "" } });
    const entries = entriesUnder(home).filter((name) => process.platform !== "win32" || !name.startsWith("AppData"));
    assert.deepEqual([processIsolated(), entries, env.XDG_CONFIG_HOME], [true, [], path.join(home, ".config")]);
    release();
    release();
    assert.deepEqual([fs.existsSync(home), env.HOME, env.GITHUB_TOKEN], [false, home, undefined]);
    assert.notEqual(isolateProcess().home, home);
  });
});

test("git works on that home, and leaves it empty", needs("git"), (t) => {
  new Machine(t).passes(
    ({ git, real }) => {
      git("init", "-q", `${real.tmp}/repo`);
      git("-C", `${real.tmp}/repo`, "commit", "-q", "--allow-empty", "-m", "one");
    },
    { flags },
  );
});

test("a child adopts its parent's floor: it changes nothing and removes nothing", (t) => {
  const machine = new Machine(t);
  machine.module(
    ({ env, isolateProcess, processIsolated }) => {
      const { home, release } = isolateProcess();
      release();
      console.log(home, processIsolated(), env.CHOSEN_TOKEN);
    },
    { name: "child.js" },
  );
  machine.passes(
    ({ assert, env, fs, run }) => {
      env.CHOSEN_TOKEN = "fake";
      assert.equal(run(process.execPath, "child.js"), `${env.HOME} true fake`);
      assert.ok(fs.existsSync(env.HOME));
    },
    { flags },
  );
});

test("a stale, hand-set or borrowed STRICTTEST_HOME never turns the floor off", async (t) => {
  const machine = new Machine(t);
  const other = machine.start(["node", ...flags, "-e", "console.log(process.env.HOME); process.stdin.resume()"]);
  const [, live] = await other.until(/(.*)\n/);
  const stale = machine.ok(["node", ...flags, "-p", "process.env.HOME"]).stdout.trim();
  const show = ["node", ...flags, "-p", "process.env.GITHUB_TOKEN + process.env.HOME"];
  const seen = [live, stale, machine.home, machine.tmp, "1", ""].map(
    (STRICTTEST_HOME) => machine.run(show, { env: { STRICTTEST_HOME } }).stdout,
  );
  other.child.stdin.end();
  await other.ended;
  for (const line of seen)
    assert.ok(line.startsWith(`undefined${path.join(machine.tmp, "stricttest-")}`) && !line.includes(live), line);
});

test("isolateProcess is refused under a test floor, whose release would undo it", (t) => {
  new Machine(t).passes(({ assert, isolated, isolateProcess }) =>
    isolated(() => assert.throws(() => isolateProcess(), { code: "ERR_STRICTTEST_OVERLAP" })),
  );
});
