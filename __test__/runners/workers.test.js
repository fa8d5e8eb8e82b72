import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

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
  assert.match(machine.passes(refusal, { env: { HOME: undefined } }).stdout, /_UNSUPPORTED HOME is not set/);
});
