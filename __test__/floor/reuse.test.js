import { test } from "node:test";

import { Machine } from "../support/machine.js";

// A home that a test left as it found it may serve the next test under a new name. These try to ride along.

test("nothing that a test did to its home is there for the next one", (t) => {
  new Machine(t).becomeOrdinaryUser().passes(async ({ assert, env, fs, isolated, real, sleep }) => {
    const look = () => {
      const describe = (name, found = fs.lstatSync(name)) => [
        name,
        found.mode,
        found.nlink,
        found.isFile() && found.size,
        found.mtimeMs > 1e9,
      ];
      return [".", ...fs.readdirSync(".", { recursive: true }).sort()].map((name) => describe(name));
    };
    const inHome = (fn) => isolated(() => (process.chdir(env.HOME), fn()));
    const keepingTimes = (name, change) => () => {
      const { atimeMs, mtimeMs } = fs.statSync(name);
      change();
      fs.utimesSync(name, atimeMs / 1000, mtimeMs / 1000);
    };
    const changes = [
      () => fs.writeFileSync(".apprc", "x"),
      () => fs.mkdirSync(".local/state/app/deep", { recursive: true }),
      () => fs.writeFileSync(".gitconfig", "x"),
      keepingTimes(".gitconfig-system", () => fs.writeFileSync(".gitconfig-system", "x")),
      keepingTimes(".cache", () => fs.writeFileSync(".cache/x", "")),
      () => fs.chmodSync(".config", 0o500),
      () => fs.chmodSync(".", 0o777),
      () => fs.chmodSync(".gitconfig", 0o400),
      () => fs.utimesSync(".cache", 1, 1),
      () => fs.utimesSync(".gitconfig", 1, 1),
      () => fs.rmdirSync(".cache"),
      () => fs.linkSync(".gitconfig", `${real.tmp}/${Math.random()}`),
      () => (fs.rmdirSync(".cache"), fs.symlinkSync(real.home, ".cache")),
      () => (fs.unlinkSync(".gitconfig"), fs.symlinkSync(`${real.home}/.gitconfig`, ".gitconfig")),
    ];
    const fresh = inHome(look);
    // With a pause, the folders are old enough for their change times to be trusted.
    for (const pause of [0, 40]) {
      for (const change of changes) {
        await sleep(pause);
        inHome(() => {});
        inHome(change);
        assert.deepEqual(inHome(look), fresh, String(change));
      }
    }
  });
});

test("a home is in fact reused, and no path is used twice", { skip: process.platform !== "linux" }, (t) => {
  new Machine(t).passes(({ assert, env, fs, isolated }) => {
    const homes = Array.from({ length: 50 }, () =>
      isolated(() => [env.HOME, fs.statSync(env.HOME, { bigint: true }).birthtimeNs]),
    );
    assert.deepEqual(
      [0, 1].map((column) => new Set(homes.map((home) => home[column])).size),
      [50, 1],
    );
  });
});

test("a file that a test left open is not the next test's", (t) => {
  new Machine(t).passes(({ assert, env, fs, isolated }) => {
    const descriptor = isolated(() => fs.openSync(env.GIT_CONFIG_GLOBAL, "a"));
    isolated(() => {
      fs.writeSync(descriptor, "late");
      assert.equal(fs.readFileSync(env.GIT_CONFIG_GLOBAL, "utf8"), "");
    });
  });
});

test("nor is a folder", (t) => {
  new Machine(t).passes(({ assert, env, fs, isolated }) => {
    const folder = isolated(() => fs.opendirSync(env.XDG_CONFIG_HOME));
    isolated(() => assert.equal(folder.readSync(), null), { files: { ".config/next": "" } });
    folder.closeSync();
  });
});

test("a child or an orphaned grandchild that still stands in a home does not stand in the next one", (t) => {
  new Machine(t).passes(async ({ assert, childProcess, cleanupScope, env, fs, isolate, isolated, real, sleep }) => {
    for (const [start, end] of [
      ["spawn", ""],
      ["spawnSync", "&"],
    ]) {
      const [go, done] = ["go", "done"].map((name) => `${real.tmp}/${start}-${name}`);
      const script = `(until [ -e "$0" ]; do sleep 0.01; done; touch late; touch "$1") ${end}`;
      isolated(() => childProcess[start]("sh", ["-c", script, go, done], { cwd: env.HOME, stdio: "ignore" }));
      const t = cleanupScope();
      isolate(t);
      fs.writeFileSync(go, "");
      while (!fs.existsSync(done)) await sleep(5);
      assert.ok(!fs.existsSync(`${env.HOME}/late`), start);
      t.release();
      await sleep(20);
    }
  });
});

test("a write that is under way at release does not land in the next home", (t) => {
  new Machine(t).passes(async ({ assert, cleanupScope, env, fs, isolate, isolated }) => {
    for (let i = 0; i < 200; i++) {
      const writing = isolated(() => fs.promises.writeFile(`${env.HOME}/late`, "x").catch(() => {}));
      const t = cleanupScope();
      isolate(t);
      await writing;
      assert.ok(!fs.existsSync(`${env.HOME}/late`));
      t.release();
    }
  });
});

test("a watcher that a test left running does not see the next test's files", (t) => {
  new Machine(t).passes(async ({ assert, env, fs, isolated, sleep }) => {
    const seen = [];
    const watchers = [false, true].map((persistent) => {
      const watcher = isolated(() => fs.watch(env.XDG_CONFIG_HOME, { persistent }, (_, name) => seen.push(name)));
      isolated(() => fs.writeFileSync(`${env.XDG_CONFIG_HOME}/next`, ""));
      return watcher;
    });
    await sleep(50);
    watchers.forEach((watcher) => watcher.close());
    assert.ok(!seen.includes("next"));
  });
});

test("the sweep that is kept from test to test notices every change of the environment and of the options", (t) => {
  new Machine(t).passes(({ assert, env, isolated, REAL }) => {
    const see = (options) => isolated(() => [env.GITLAB_TOKEN, env.NPM_TOKEN, env.HARMLESS], options);
    const plain = [undefined, undefined, "yes"];
    assert.deepEqual(see(), plain);
    assert.deepEqual(see({ keep: ["GITLAB_TOKEN"], unset: ["HARMLESS"] }), [REAL, undefined, undefined]);
    assert.deepEqual(see({ env: { NPM_TOKEN: "fake" } }), [undefined, "fake", "yes"]);
    assert.deepEqual(see(), plain);
    env.NPM_TOKEN = "fake";
    assert.deepEqual(see(), plain);
  });
});
