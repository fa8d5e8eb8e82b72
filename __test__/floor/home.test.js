import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { has, Machine, needs } from "../support/machine.js";

test("the home is private, furnished, and seen by Node and by children", (t) => {
  new Machine(t).passes(
    ({ assert, data, env, fs, inChild, os, path, real, scoped, throwawayHome }) =>
      scoped((t) => {
        const home = throwawayHome(t);
        assert.ok(home.startsWith(path.join(real.tmp, "stricttest-")));
        if (data.hasModes) assert.equal(fs.statSync(home).mode & 0o777, 0o700);
        assert.deepEqual([os.homedir(), env.USERPROFILE, inChild("os.homedir()")], [home, home, home]);
        for (const [name, place] of Object.entries({
          CONFIG: ".config",
          CACHE: ".cache",
          DATA: ".local/share",
          STATE: ".local/state",
        })) {
          assert.equal(env[`XDG_${name}_HOME`], path.join(home, place));
          assert.deepEqual(fs.readdirSync(path.join(home, place)), []);
        }
        assert.equal(path.dirname(env.HISTFILE), home);
      }),
    { data: { hasModes: has("modes") } },
  );
});

test("a test has one home however often it asks, and a subtest that asks gets its own", (t) => {
  new Machine(t).passes(({ assert, env, fs, isolate, path, test, throwawayHome }) =>
    test("outer", async (t) => {
      const home = throwawayHome(t);
      fs.writeFileSync(`${home}/.gitconfig`, "[a]\nb = c\n");
      assert.equal(isolate(t), undefined);
      isolate(t, { env: { SECOND: "call" } });
      assert.deepEqual([throwawayHome(t), env.SECOND], [home, "call"]);
      await t.test("asks", (t) => {
        assert.notEqual(throwawayHome(t), home);
        assert.equal(env.GIT_CONFIG_GLOBAL, path.join(env.HOME, ".gitconfig"));
      });
      await t.test("is skipped", { skip: true });
      await t.test("skips itself", (t) => t.skip());
      await t.test("does not ask", () => assert.equal(env.HOME, home));
      assert.equal(fs.readFileSync(env.GIT_CONFIG_GLOBAL, "utf8"), "[a]\nb = c\n");
    }),
  );
});

test("each helper does its own part and no other", (t) => {
  new Machine(t).passes(({ assert, environment, lockdownTransports, scoped, stripCredentials }) => {
    const { GITHUB_TOKEN, SSH_AUTH_SOCK, ...rest } = environment();
    const under = (helper) => scoped((t) => (helper(t), environment()));
    assert.deepEqual(under(stripCredentials), rest);
    const barriers = { GIT_ALLOW_PROTOCOL: "file", GIT_SSH_COMMAND: "/bin/false", GIT_PROXY_COMMAND: "/bin/false" };
    assert.deepEqual(under(lockdownTransports), { ...rest, GITHUB_TOKEN, SSH_AUTH_SOCK, ...barriers });
  });
});

test("files are written into the home, as text or bytes, with their folders", (t) => {
  const files = new Machine(t).passes(({ env, fs, isolated }) => {
    const files = { ".npmrc": "é", "a/b/c": Uint8Array.of(0, 255, 1).subarray(1), ".gitconfig": "[x]" };
    isolated(() => Object.keys(files).forEach((name) => console.log(fs.readFileSync(`${env.HOME}/${name}`, "hex"))), {
      files,
    });
  });
  assert.equal(files.stdout, "c3a9\nff01\n5b785d\n");
});

test("files never leave the home through a link that the test made", needs("links"), (t) => {
  new Machine(t).passes(({ assert, env, fs, isolate, isolated, real }) =>
    isolated((t) => {
      fs.symlinkSync(real.home, `${env.HOME}/out`);
      assert.throws(() => isolate(t, { files: { a: "", "out/.npmrc": "lost" } }), /leaves the home/);
      assert.ok(!fs.existsSync(`${env.HOME}/a`));
    }),
  );
});

test("an interactive shell leaves the real history alone", needs("sh"), (t) => {
  const machine = new Machine(t, { files: { "~/.history": "ls\n".repeat(2000) } });
  const env = { HISTFILE: machine.path("~/.history") };
  const { stdout } = machine.passes(
    ({ childProcess, env, fs, isolated }) =>
      isolated(() => {
        childProcess.spawnSync("bash", ["--norc", "-i"], { input: "echo typed\n", detached: true });
        console.log(fs.readFileSync(env.HISTFILE, "utf8"));
      }),
    { env },
  );
  assert.match(stdout, /^echo typed/);
});

test("STRICTTEST_KEEP_HOME leaves each home, out of reach of later runs, and prints its path", (t) => {
  const machine = new Machine(t);
  const write = ({ isolated }) => ["one", "two"].forEach((note) => isolated(() => {}, { files: { note } }));
  const { stderr } = machine.passes(write, { env: { STRICTTEST_KEEP_HOME: "1" } });
  machine.passes(write);
  const homes = [...stderr.matchAll(/keeping the home (.*)/g)].map(([, home]) => home);
  assert.deepEqual(
    homes.map((home) => machine.read(`${home}/note`)),
    ["one", "two"],
  );
  homes.forEach((home) => fs.rmSync(home, { recursive: true }));
});

test("no function of Node is patched on the main thread, and no signal handler is installed", (t) => {
  new Machine(t).ok([
    "node",
    "--input-type=module",
    "-e",
    `
    import assert from "node:assert/strict";
    import childProcess from "node:child_process";
    import os from "node:os";
    const look = () => [{ ...os }, { ...childProcess }, process.env, process.chdir, process.emit];
    const before = look();
    const { isolate } = await import("stricttest");
    isolate({ after() {} });
    assert.deepEqual(look(), before);
    assert.deepEqual(process.eventNames().filter((name) => /^SIG/.test(name)), []);`,
  ]);
});
