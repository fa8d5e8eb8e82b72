import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, needs } from "../support/machine.js";

test("writeExecutable's file runs at once, beside threads that start children", needs("sh"), (t) => {
  new Machine(t).passes(async ({ assert, childProcess, real, writeExecutable }) => {
    const { Worker } = await import("node:worker_threads");
    const stop = new Int32Array(new SharedArrayBuffer(4));
    const forker = `const { parentPort, workerData } = process.getBuiltinModule("worker_threads");
      parentPort.postMessage("ready");
      while (!Atomics.load(workerData, 0)) process.getBuiltinModule("child_process").spawnSync("true");`;
    const workers = [1, 2, 3, 4].map(() => new Worker(forker, { eval: true, workerData: stop }));
    await Promise.all(workers.map((worker) => new Promise((resolve) => worker.once("message", resolve))));
    const [file, failures] = [`${real.tmp}/script`, []];
    for (let round = 0; round < 150; round++) {
      writeExecutable(file, `#!/bin/sh\nexit ${round % 100}\n${"#".repeat(1 << 20)}`);
      const { status, error } = childProcess.spawnSync(file);
      if (status !== round % 100) failures.push(error?.code ?? status);
    }
    Atomics.store(stop, 0, 1);
    assert.deepEqual(failures, []);
  });
});

test(
  "writeExecutable takes a mode, replaces a link instead of its target, and leaves nothing when it fails",
  needs("links", "modes"),
  (t) => {
    const machine = new Machine(t);
    machine.link(machine.path("~/.npmrc"), "bin/tool");
    machine.passes(({ assert, fs, writeExecutable }) => {
      writeExecutable("bin/tool", Buffer.from("bytes"), 0o700);
      assert.deepEqual([fs.lstatSync("bin/tool").mode, fs.readFileSync("bin/tool", "utf8")], [0o100700, "bytes"]);
      assert.throws(() => writeExecutable("bin/missing/tool", ""), {
        code: "ERR_STRICTTEST_IO",
        path: "bin/missing/tool",
      });
      assert.throws(() => writeExecutable("bin/other", "", "755"), { name: "TypeError", message: /mode/ });
      assert.deepEqual(fs.readdirSync("bin"), ["tool"]);
    });
  },
);

test("writeExecutable writes a file, and replaces one", (t) => {
  const machine = new Machine(t, { files: { "bin/old": "old" } });
  machine.passes(({ writeExecutable }) => ["bin/old", "bin/new"].forEach((file) => writeExecutable(file, "text")));
  assert.deepEqual([machine.read("bin/old"), machine.read("bin/new")], ["text", "text"]);
});

test("the git fixtures write their own repository's config, whatever git's variables say", needs("git"), (t) => {
  const machine = new Machine(t);
  machine.git("init", "-q");
  machine.git("init", "-q", "work");
  const before = machine.read(".git/config");
  machine.passes(
    ({ assert, disableGitMaintenance, initBareRemote }) => {
      assert.equal(initBareRemote("-new/parents/remote.git"), "-new/parents/remote.git");
      disableGitMaintenance("work");
      assert.throws(() => disableGitMaintenance("node_modules"), { code: "ERR_STRICTTEST_IO" });
      assert.throws(() => initBareRemote("work"), /empty or does not exist/);
    },
    { env: { GIT_DIR: machine.path(".git"), GIT_CONFIG: machine.path(".git/config") } },
  );
  for (const repository of ["./-new/parents/remote.git", "work"]) {
    assert.match(
      machine.git("-C", repository, "config", "--local", "--list"),
      /gc.auto=0\nmaintenance.auto=false\nreceive.autogc=false/,
    );
  }
  assert.equal(machine.read("-new/parents/remote.git/HEAD"), "ref: refs/heads/main\n");
  assert.equal(machine.read(".git/config"), before);
});

test("gitMaintenanceOffEnv extends a sequence in a copy", needs("git"), (t) => {
  new Machine(t).passes(({ assert, childProcess, gitMaintenanceOffEnv }) => {
    const given = Object.freeze({
      PATH: process.env.PATH,
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: "gc.auto",
      GIT_CONFIG_VALUE_0: "9",
    });
    const listed = childProcess.execFileSync("git", ["config", "--list"], { env: gitMaintenanceOffEnv(given) });
    assert.match(String(listed), /gc.auto=9\ngc.auto=0\nmaintenance.auto=false\nreceive.autogc=false\n$/);
    assert.throws(() => gitMaintenanceOffEnv({ GIT_CONFIG_COUNT: "1" }), {
      name: "TypeError",
      message: /GIT_CONFIG_KEY_0/,
    });
  });
});

test("entriesUnder names the folder that it cannot list, and the cause", needs("modes"), (t) => {
  new Machine(t).becomeOrdinaryUser().passes(({ assert, entriesUnder, env, fs, isolated }) => {
    isolated(() => {
      const path = `${env.HOME}/closed`;
      fs.mkdirSync(path, 0o300);
      assert.throws(() => entriesUnder(env.HOME), { code: "ERR_STRICTTEST_IO", path, message: /Permission denied/ });
    });
  });
});
