import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Machine, needs, REAL } from "../support/machine.js";

test("a home is gone from its path at release, and from the disk at process.exit()", (t) => {
  new Machine(t).passes(({ assert, env, fs, isolated }) => {
    assert.ok(!fs.existsSync(isolated(() => env.HOME, { files: { "a/b": "" } })));
    isolated(() => process.exit(0), { files: { "a/b": "" } });
  });
});

test("removal follows no link, and copes with read-only folders", needs("links", "modes"), (t) => {
  const machine = new Machine(t).becomeOrdinaryUser();
  const { stderr } = machine.passes(({ env, fs, isolated, real }) => {
    isolated(
      () => {
        fs.symlinkSync(real.home, `${env.HOME}/go/mod/link`);
        for (const folder of ["go/mod", "go", ".config", "."]) fs.chmodSync(`${env.HOME}/${folder}`, 0);
      },
      { files: { "go/mod/file": "" } },
    );
    for (const folder of ["/.config", ""]) {
      isolated(() => {
        fs.rmSync(env.HOME + folder, { recursive: true });
        fs.symlinkSync(real.home, env.HOME + folder);
      });
    }
    isolated(() => fs.rmSync(env.HOME, { recursive: true }));
  });
  assert.equal(stderr, "");
});

test("read-only files are removed, and without a word", (t) => {
  const { stderr } = new Machine(t).passes(({ env, fs, isolated, isolateProcess }) => {
    isolateProcess();
    isolated(() => fs.writeFileSync(`${env.HOME}/.config/object`, "", { mode: 0o444 }));
  });
  assert.equal(stderr, "");
});

test("removal follows no junction", needs("junctions"), (t) => {
  new Machine(t).passes(({ env, fs, isolated, real }) => {
    isolated(() => fs.symlinkSync(real.home, `${env.HOME}/.config/link`, "junction"));
  });
});

for (const [what, source, place] of [
  ["a folder mounted in a home", "~/.myapp", "mounted"],
  ["a folder mounted very deep in a home", "~/.myapp", "deeper/".repeat(30)],
  ["a folder mounted over one that has files", "~/.myapp", ".local"],
  ["a folder mounted over the home", "~/.myapp", "."],
  ["a file mounted in a home", "~/.npmrc", ".gitconfig"],
]) {
  test(`${what} is never emptied, by its own process or a later one`, needs("mounts"), (t) => {
    const machine = new Machine(t);
    const mounts = machine.module(
      ({ cleanupScope, data, env, fs, isolate, path, run }) => {
        const t = cleanupScope();
        isolate(t, { files: { "beside/it": "" } });
        const target = path.join(env.HOME, data.place);
        if (!fs.existsSync(target)) fs.mkdirSync(target, { recursive: true });
        run("mount", "--bind", data.source, target);
        try {
          t.release();
        } catch (error) {
          console.error(error.message);
        }
      },
      { name: "mounts.js", data: { source: machine.path(source), place } },
    );
    const later = machine.module(({ isolated }) => isolated(() => {}), { name: "later.js" });
    const both = ["sh", "-c", 'node "$0" && node "$1"', mounts, later];
    const { stderr } = machine.ok(["unshare", "--map-root-user", "--mount", ...both]);
    assert.match(stderr, /Could not remove .*\nUnmount it/);
    assert.equal(machine.read("~/.myapp/data"), REAL);
    // The mount has ended with its namespace, so this one, as the same user, leaves nothing.
    machine.ok(["unshare", "--map-root-user", "node", later]);
  });
}

// Windows removes no folder that a process is in.
test("removal copes with a child that is still writing", needs("unix"), (t) => {
  const { stderr } = new Machine(t).passes(async ({ childProcess, cleanupScope, env, isolate }) => {
    const t = cleanupScope();
    isolate(t);
    const writer = 'console.log(); for (let i = 0; i < 5000; i++) fs.writeFileSync(`${i}`, "")';
    const child = childProcess.spawn("node", ["-e", writer], { cwd: env.HOME });
    await new Promise((resolve) => child.stdout.once("data", resolve));
    t.release();
  });
  assert.doesNotMatch(stderr, /Could not/);
});

test("removal copes with many files, and with folders deeper than a path can be long", needs("unix"), (t) => {
  const { stderr } = new Machine(t).passes(({ env, fs, isolated, real }) =>
    isolated(() => {
      process.chdir(env.HOME);
      fs.writeFileSync("file", "");
      for (let i = 0; i < 20_000; i++) fs.linkSync("file", `${i}`);
      for (let i = 0; i < 3000; i++) {
        fs.mkdirSync("deeper");
        process.chdir("deeper");
      }
      process.chdir(real.project);
    }),
  );
  assert.equal(stderr, "");
});

test("a later run removes what a killed process left, and never the home of a live one", async (t) => {
  const machine = new Machine(t);
  const waits = machine.module(
    ({ env, isolate }) => {
      isolate({ after() {} });
      console.log(env.HOME);
      process.stdin.resume();
    },
    { name: "waits.js" },
  );
  const [killed, alive] = [0, 1].map(() => machine.start(["node", waits]));
  const homes = [(await killed.until(/(.*)\n/))[1], (await alive.until(/(.*)\n/))[1]];
  killed.child.kill("SIGKILL");
  await killed.ended;
  assert.deepEqual(homes.map(fs.existsSync), [true, true]);
  machine.passes(({ isolated }) => isolated(() => {}));
  const later = homes.map(fs.existsSync);
  alive.child.stdin.end();
  await alive.ended;
  assert.deepEqual(later, [false, true]);
});

test("what waits for removal, or for a test, is bounded", (t) => {
  new Machine(t).passes(({ assert, env, fs, isolated, path }) => {
    const files = Object.fromEntries(Array.from({ length: 10 }, (_, i) => [`${i}/file`, ""]));
    // The test's own home; eight ready and one being built; three in a batch that is not full; and batches of four, of
    // which four wait and four are being removed.
    const most = 1 + 9 + 3 + 4 * 8;
    const count = () => fs.readdirSync(path.dirname(env.HOME)).length;
    for (let i = 0; i < 300; i++) isolated(() => assert.ok(count() <= most), { files });
  });
});
