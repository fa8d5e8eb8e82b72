import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Machine, needs } from "../support/machine.js";

test("a home's path is short and new, also after a test has emptied the temporary directory", (t) => {
  new Machine(t).passes(({ assert, env, fs, isolated, isolateProcess, path, real }) => {
    const homes = [isolated(() => env.HOME)];
    for (const name of fs.readdirSync(real.tmp)) {
      fs.rmSync(path.join(real.tmp, name), { recursive: true, maxRetries: 10 });
    }
    for (let i = 0; i < 100; i++) homes.push(isolated(() => env.HOME));
    isolateProcess();
    homes.push(env.HOME);
    assert.equal(new Set(homes.map((home) => home.toLowerCase())).size, homes.length);
    for (const home of homes) assert.match(path.relative(real.tmp, home), /^stricttest-\d+.{2,9}$/);
  });
});

test("a home that was built ahead holds what one built on the spot does", (t) => {
  new Machine(t).passes(async ({ assert, entriesUnder, env, isolated, scoped, sleep, throwawayHome }) => {
    const [withGit, without] = [
      () => isolated(() => entriesUnder(env.HOME)),
      () => scoped((t) => entriesUnder(throwawayHome(t))),
    ];
    const expected = new Map([withGit, without].map((list) => [list, list()]));
    assert.notDeepEqual(...expected.values());
    for (let i = 0; i < 30; i++) {
      const list = i % 3 === 0 ? without : withGit;
      assert.deepEqual(list(), expected.get(list));
      await sleep(1);
    }
  });
});

test("a process with one test builds no second home", (t) => {
  new Machine(t).passes(async ({ assert, cleanupScope, env, fs, isolate, path, sleep }) => {
    const t = cleanupScope();
    isolate(t);
    await sleep(20);
    const beside = fs.readdirSync(path.dirname(env.HOME)).filter((name) => name.startsWith("h"));
    assert.deepEqual(beside, [path.basename(env.HOME)]);
    t.release();
  });
});

// Windows removes no folder that is watched, or that a process is in.
test("a watcher that one test left sees nothing of later homes", needs("unix"), (t) => {
  new Machine(t).passes(async ({ assert, env, fs, gate, isolated, real }) => {
    const seen = [];
    const watchers = [];
    for (let i = 0; i < 10; i++) {
      isolated(() => watchers.push(fs.watch(env.HOME, (_, name) => seen.push(name))));
    }
    for (let i = 0; i < 10; i++) isolated(() => fs.writeFileSync(`${env.HOME}/private`, ""));
    // Events come in order, so this one comes last.
    const last = gate();
    watchers.push(fs.watch(real.project, last.open));
    const writer = setInterval(() => fs.writeFileSync(`${real.project}/last`, ""), 5);
    await last;
    clearInterval(writer);
    for (const watcher of watchers) watcher.close();
    assert.ok(!seen.includes("private"));
  });
});

test("a server that entered one test's home neither sees nor changes a later one", needs("unix"), (t) => {
  new Machine(t).passes(async ({ assert, childProcess, cleanupScope, entriesUnder, env, isolate }) => {
    const { once } = await import("node:events");
    const serves = `process.on("message", (home) => {
      if (home) process.chdir(globalThis.home = home);
      else for (const file of ["stray", globalThis.home + "/stray"]) try { fs.writeFileSync(file, ""); } catch {}
      process.send(fs.existsSync("private") || fs.existsSync(globalThis.home + "/private"));
    })`;
    const server = childProcess.spawn(process.execPath, ["-e", serves], {
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    const ask = async (message) => (server.send(message), (await once(server, "message"))[0]);
    for (let i = 0; i < 5; i++) {
      const first = cleanupScope();
      isolate(first);
      await ask(env.HOME);
      first.release();
      const next = cleanupScope();
      isolate(next, { files: { private: "" } });
      assert.equal(await ask(""), false);
      assert.ok(!entriesUnder(env.HOME).includes("stray"));
      next.release();
    }
    server.disconnect();
  });
});

test("a stricttest folder that another user made is refused, though anyone may write to it", needs("root"), (t) => {
  const machine = new Machine(t);
  const planted = `${machine.tmp}/stricttest-0`;
  fs.mkdirSync(`${planted}/theirs`, { recursive: true });
  fs.chmodSync(planted, 0o777);
  fs.chownSync(planted, 12345, 12345);
  machine.passes(({ assert, isolated }) => {
    assert.throws(() => isolated(() => {}), { code: "ERR_STRICTTEST_IO", message: /not a folder of yours/ });
  });
  assert.deepEqual(fs.readdirSync(planted), ["theirs"]);
  fs.rmSync(planted, { recursive: true });
});
