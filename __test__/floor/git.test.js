import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, needs, REAL } from "../support/machine.js";

test("a commit is made by stricttest, with none of the developer's settings", needs("git"), (t) => {
  new Machine(t, { env: { GIT_AUTHOR_NAME: REAL, GIT_CONFIG_PARAMETERS: `'a.b=${REAL}'` } }).passes(
    ({ assert, env, git, isolated, REAL }) =>
      isolated(() => {
        process.chdir(env.HOME);
        git("init", "-q");
        git("commit", "-q", "--allow-empty", "-m", "one");
        const identity = "stricttest stricttest@example.invalid";
        assert.equal(git("log", "--format=%an %ae, %cn %ce"), `${identity}, ${identity}`);
        assert.ok(!git("config", "--list").includes(REAL));
        assert.deepEqual(
          ["gc.auto", "maintenance.auto", "receive.autogc"].map((key) => git("config", key)),
          ["0", "false", "false"],
        );
      }),
  );
});

test("a test can write the global and the system config, and both start empty", needs("git"), (t) => {
  new Machine(t).passes(({ assert, env, fs, git, isolateGitConfig, scoped }) =>
    scoped((t) => {
      isolateGitConfig(t);
      for (const level of ["global", "system"]) {
        assert.equal(git("config", `--${level}`, "--list"), "");
        git("config", `--${level}`, "written.by", level);
      }
      // On macOS git is told to read no system config, because Apple's comes with the keychain.
      assert.equal(
        git("config", "--get-all", "written.by"),
        process.platform === "darwin" ? "global" : "system\nglobal",
      );
      assert.match(fs.readFileSync(`${env.HOME}/.gitconfig`, "utf8"), /by = global/);
    }),
  );
});

test("git refuses every remote that is not local, and a second barrier stands behind the first", needs("git"), (t) => {
  new Machine(t).passes(({ assert, attempt, env, git, isolated }) =>
    isolated(() => {
      for (const url of ["https://127.0.0.1:1/x", "ssh://127.0.0.1:1/x", "git://127.0.0.1:1/x", "ext::true"]) {
        assert.match(attempt("git", "ls-remote", url).stderr, /transport '\w+' not allowed/);
      }
      git("init", "-q", "--bare", `${env.HOME}/remote`);
      git("ls-remote", `${env.HOME}/remote`);
      delete env.GIT_ALLOW_PROTOCOL;
      env.GIT_TRACE = "1";
      for (const url of ["ssh://127.0.0.1:1/x", "git://127.0.0.1:1/x"]) {
        assert.match(attempt("git", "ls-remote", url).stderr, /run_command: .*\/bin\/false/);
      }
    }),
  );
});

test("env can open git's own protocol, in the floors inside too, and ssh stays shut", needs("git"), (t) => {
  new Machine(t).passes(async ({ assert, childProcess, cleanupScope, env, findLeaks, isolate, isolated }) => {
    const net = await import("node:net");
    const { promisify } = await import("node:util");
    // This is how a daemon lists a repository that is empty.
    const daemon = net.createServer((socket) =>
      socket
        .on("error", () => {})
        .resume()
        .end("0000"),
    );
    await new Promise((resolve) => daemon.listen(0, "127.0.0.1", resolve));
    const t = cleanupScope();
    isolate(t, { env: { GIT_ALLOW_PROTOCOL: "file:git:ssh" } });
    const url = `git://127.0.0.1:${daemon.address().port}/x`;
    await promisify(childProcess.execFile)("git", ["ls-remote", url]);
    await promisify(daemon.close).call(daemon);

    const commands = () => [env.GIT_PROXY_COMMAND, env.GIT_SSH_COMMAND];
    assert.deepEqual([isolated(commands), findLeaks()], [[undefined, "/bin/false"], []]);
    assert.deepEqual(isolated(commands, { env: { GIT_ALLOW_PROTOCOL: "file:http" } }), ["/bin/false", "/bin/false"]);
    t.release();
  });
});

test("a protocol list in the shell opens nothing", (t) => {
  new Machine(t, { env: { GIT_ALLOW_PROTOCOL: "file:git" } }).passes(({ assert, env, isolated }) =>
    isolated(() => assert.deepEqual([env.GIT_ALLOW_PROTOCOL, env.GIT_PROXY_COMMAND], ["file", "/bin/false"])),
  );
});

test(
  "a suite started by a hook in a linked worktree commits to its fixture, not to the real branch",
  needs("git", "sh"),
  (t) => {
    const machine = new Machine(t);
    const suite = machine.module(({ env, git, isolated }) =>
      isolated(() => {
        process.chdir(env.HOME);
        git("init", "-q", "--bare", "remote");
        git("init", "-q");
        git("commit", "-q", "--allow-empty", "-m", "fixture");
        console.log(git("log", "--format=%s"));
      }),
    );
    machine.git("init", "-q");
    machine.git("commit", "-q", "--allow-empty", "-m", "first");
    machine.git("worktree", "add", "-q", "../linked");
    machine.write({ ".git/hooks/pre-commit": `#!/bin/sh\nexec node ${machine.path(suite)}` });
    const { output } = machine.ok(["git", "commit", "-q", "--allow-empty", "-m", "second"], { cwd: "../linked" });
    assert.equal(output, "fixture\n");
    assert.equal(machine.git("log", "--all", "--format=%s"), "second\nfirst");
    assert.equal(machine.git("config", "core.bare"), "false");
  },
);

test("git finds no repository above the temporary directory, and still works in the checkout", needs("git"), (t) => {
  const machine = new Machine(t);
  machine.git("init", "-q", machine.root);
  machine.passes(({ assert, attempt, env, git, isolated, path, real }) =>
    isolated(() => {
      assert.match(attempt("git", "-C", env.HOME, "status").stderr, /not a git repository/);
      assert.equal(path.resolve(git("rev-parse", "--show-toplevel")), real.root);
      assert.equal(path.resolve(git("config", "safe.directory")), real.root);
    }),
  );
});

test("a fixture's own hooks run, and it can have its own identity", needs("git", "sh"), (t) => {
  new Machine(t).passes(({ assert, env, git, isolated, writeExecutable }) => {
    const options = {
      env: { GIT_AUTHOR_NAME: undefined, GIT_AUTHOR_EMAIL: undefined },
      files: { ".gitconfig": "[user]\nname = Fixture\nemail = fixture@example.invalid\n" },
    };
    isolated(() => {
      process.chdir(env.HOME);
      git("init", "-q");
      writeExecutable(".git/hooks/commit-msg", '#!/bin/sh\necho hooked > "$1"');
      git("commit", "-q", "--allow-empty", "-m", "one");
      assert.equal(git("log", "--format=%an %s"), "Fixture hooked");
    }, options);
  });
});

test("a GIT_CONFIG_COUNT sequence in env is extended and inherited, and the shell's is dropped", needs("git"), (t) => {
  const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "http.extraheader", GIT_CONFIG_VALUE_0: REAL };
  new Machine(t, { env }).passes(({ assert, git, isolated, REAL }) => {
    const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "a.b", GIT_CONFIG_VALUE_0: "mine" };
    const check = () => {
      assert.deepEqual([git("config", "a.b"), git("config", "gc.auto")], ["mine", "0"]);
      assert.ok(!git("config", "--list").includes(REAL));
    };
    isolated(() => (check(), isolated(check)), { env });
  });
});

test("env can remove git's settings, in the floors inside too", needs("git"), (t) => {
  new Machine(t).passes(({ assert, attempt, isolated }) => {
    const setting = () => attempt("git", "config", "gc.auto").stdout.trim();
    const both = () => [setting(), isolated(setting)];
    assert.deepEqual(isolated(both), ["0", "0"]);
    isolated(() => assert.deepEqual(isolated(both, { env: { GIT_CONFIG_COUNT: undefined } }), ["", ""]));
  });
});
