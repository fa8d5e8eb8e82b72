import assert from "node:assert/strict";
import { test } from "node:test";

import { has, Machine, needs } from "../support/machine.js";

const startWorker = `import { Worker } from "node:worker_threads";
  export const start = (options) => new Worker(new URL("worker.js", import.meta.url), options);`;
const machineWith = (t, worker) => {
  const machine = new Machine(t, { files: { "start.js": startWorker } });
  machine.module(worker, { name: "worker.js" });
  return machine;
};

test("worker threads isolate at the same time without seeing each other's homes", (t) => {
  machineWith(t, ({ assert, env, fs, isolated, os }) => {
    for (let i = 0; i < 200; i++) {
      isolated(() => {
        fs.writeFileSync(`${os.homedir()}/mine`, "", { flag: "wx" });
        assert.equal(os.homedir(), env.HOME);
      });
    }
  }).passes(async ({ assert, os, real }) => {
    const [{ start }, { once }] = [await import("./start.js"), await import("node:events")];
    assert.deepEqual(await Promise.all([1, 2, 3, 4].map(() => once(start(), "exit"))), [[0], [0], [0], [0]]);
    assert.equal(os.homedir(), real.home);
  });
});

test("a worker that is terminated in mid-test leaves nothing behind", (t) => {
  machineWith(t, async ({ env, isolate }) => {
    isolate({ after() {} });
    (await import("node:worker_threads")).parentPort.postMessage(env.HOME);
    for (;;);
  }).passes(async ({ assert, fs, os, real }) => {
    const worker = (await import("./start.js")).start();
    const home = await new Promise((resolve) => worker.once("message", resolve));
    await worker.terminate();
    assert.deepEqual([fs.existsSync(home), os.homedir()], [false, real.home]);
  });
});

test("a worker in which a floor could not hold is refused", (t) => {
  const machine = machineWith(t, ({ isolated }) => isolated(() => {}));
  const refusal = async ({ data }) => {
    const { SHARE_ENV } = await import("node:worker_threads");
    (await import("./start.js"))
      .start(data ? { env: SHARE_ENV } : {})
      .on("error", (error) => console.log(error.code, error.message));
  };
  assert.match(machine.passes(refusal, { data: true }).stdout, /_UNSUPPORTED.*SHARE_ENV/s);
  // On Windows a child always gets the variable.
  if (has("unix")) {
    assert.match(machine.passes(refusal, { env: { HOME: undefined } }).stdout, /_UNSUPPORTED HOME is not set/);
  }
});

test("the main thread can isolate while a worker that shares its environment reads and writes it", (t) => {
  const machine = machineWith(t, async () => {
    const { parentPort, workerData } = await import("node:worker_threads");
    parentPort.postMessage("ready");
    for (let i = 0; !Atomics.load(workerData, 0); i++) {
      process.env[`WORKERS_${i % 50}`] = Object.keys({ ...process.env }).length;
      delete process.env[`WORKERS_${(i + 25) % 50}`];
    }
  });
  machine.passes(async ({ isolated }) => {
    const [{ SHARE_ENV }, { once }] = [await import("node:worker_threads"), await import("node:events")];
    const stop = new Int32Array(new SharedArrayBuffer(4));
    await once((await import("./start.js")).start({ env: SHARE_ENV, workerData: stop }), "message");
    for (let i = 0; i < 500; i++) isolated(() => {});
    Atomics.store(stop, 0, 1);
  });
});

const runWorker = async ({ assert, data }) => {
  const worker = (await import("./start.js")).start(data && { env: { ...process.env, ...data } });
  assert.deepEqual(await (await import("node:events")).once(worker, "exit"), [0]);
};

test("a worker's variable is edited and restored in every spelling", needs("windows"), (t) => {
  machineWith(t, ({ assert, env, environment, isolated, REAL }) => {
    Object.assign(env, { Gitlab_Token: REAL, UserProfile: env.USERPROFILE });
    const before = environment();
    isolated(() => {
      assert.doesNotMatch(JSON.stringify(env), new RegExp(REAL));
      assert.equal(env.UserProfile, env.USERPROFILE);
    });
    assert.deepEqual(environment(), before);
  }).passes(runWorker, { data: { npm_config_userconfig: "the-real-thing", NPM_CONFIG_USERCONFIG: "the-real-thing" } });
});

test("a worker's child with an environment of its own gets no part of the real home", needs("windows"), (t) => {
  machineWith(t, ({ assert, childProcess, isolated, real }) => {
    const script = "process.env.HOMEDRIVE + process.env.HOMEPATH";
    const childsHome = () => String(childProcess.execFileSync(process.execPath, ["-p", script], { env: {} })).trim();
    isolated(() => assert.match(childsHome(), /stricttest-/));
    assert.equal(childsHome(), real.home);
  }).passes(runWorker);
});
