import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

import { Machine, needs } from "../support/machine.js";

const register = ["--import=stricttest/register"];
const needsProgram = (name) => ({ skip: spawnSync(name, ["-V"]).error !== undefined && `needs ${name}` });

test("npm installs globally into a throwaway, and looks for no update", needs("npm", "unix"), (t) => {
  const files = { "tool/package.json": { name: "a-global-tool", version: "1.0.0" } };
  const machine = new Machine(t, { files, config: { tripwire: false } });
  machine.env.NPM_CONFIG_PREFIX = machine.path("~/global");
  const check = ({ assert, env, isolated, real, run }) => {
    const install = () => {
      assert.ok(run("npm", "prefix", "-g").startsWith(real.tmp));
      assert.match(run("npm", "ls", "-g"), /empty/);
      run("npm", "install", "-g", "--offline", "./tool");
      assert.equal(run("npm", "config", "get", "update-notifier"), "false");
    };
    if (env.STRICTTEST_HOME) install();
    else isolated(install);
  };
  for (const flags of [[], register]) machine.passes(check, { flags });
});

test("what a tool would find by another way gets a value of the floor's own", (t) => {
  const machine = new Machine(t, { files: { "pnpm-lock.yaml": "" }, env: { BROWSER: "firefox" } });
  machine.env.PNPM_HOME = machine.path("~/.local/share/pnpm");
  machine.passes(({ assert, env, findLeaks, isolated }) => {
    const check = () => {
      for (const name of ["PNPM_HOME", "pnpm_config_store_dir", "npm_config_store_dir", "GRADLE_USER_HOME"]) {
        assert.ok(env[name].startsWith(env.HOME), name);
      }
      assert.match(env.BROWSER, /^(true|none)$/);
      assert.deepEqual(findLeaks(), []);
    };
    isolated(() => {
      isolated(check);
      check();
      delete env.npm_config_prefix;
      assert.deepEqual(findLeaks(), ["npm_config_prefix is not set"]);
    });
  });
});

test("keep and env win over those values in any spelling, and so does the suite's own BROWSER", (t) => {
  const machine = new Machine(t, { env: { GRADLE_USER_HOME: "kept", BROWSER: "firefox" } });
  const { stdout } = machine.passes(({ env, isolated }) => {
    env.BROWSER = "webkit";
    const show = () => {
      const prefixes = Object.keys(env).filter((name) => /^npm_config_prefix$/i.test(name));
      console.log(env.GRADLE_USER_HOME, env.BROWSER, ...prefixes.map((name) => env[name]));
    };
    const options = { keep: ["GRADLE_USER_HOME"], env: { NPM_CONFIG_PREFIX: "given" }, unset: ["npm_config_*"] };
    isolated(() => (show(), isolated(show)), options);
  });
  assert.equal(stdout, "kept webkit given\n".repeat(2));
});

test("tmux does not reach the developer's server", needsProgram("tmux"), (t) => {
  const machine = new Machine(t);
  machine.env.TMUX_TMPDIR = machine.root;
  machine.ok(["tmux", "new-session", "-d", "-s", "work", "cat"]);
  try {
    machine.passes(({ assert, attempt, isolated }) => {
      const isSeen = () => attempt("tmux", "has-session", "-t", "work").status === 0;
      assert.deepEqual([isSeen(), isolated(isSeen)], [true, false]);
      assert.ok(isolated(() => attempt("tmux", "ls").stderr.includes(process.env.HOME)));
    });
  } finally {
    machine.run(["tmux", "kill-server"]);
  }
});

test("D-Bus does not look for a session's bus", needsProgram("dbus-send"), (t) => {
  new Machine(t).passes(({ assert, attempt, isolated }) => {
    const { stderr } = isolated(() => attempt("dbus-send", "--session", "/", "a.b"));
    assert.match(stderr, /Unknown address type/);
  });
});

test(
  "gpg does not share the agent of the login session",
  { skip: needs("mounts").skip || needsProgram("gpgconf").skip },
  (t) => {
    const machine = new Machine(t);
    const subject = machine.module(({ assert, fs, isolated, run }) => {
      run("mount", "-t", "tmpfs", "tmpfs", "/run");
      fs.mkdirSync("/run/user/0", { recursive: true, mode: 0o700 });
      const socket = () => run("gpgconf", "--list-dirs", "agent-socket");
      assert.equal(socket(), "/run/user/0/gnupg/S.gpg-agent");
      assert.notEqual(isolated(socket), socket());
    });
    machine.ok(["unshare", "--map-root-user", "--mount", machine.node, subject]);
  },
);
