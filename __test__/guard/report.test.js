import assert from "node:assert/strict";

import { guard, guardTest, inGuard, passesGuarded, reported, withCheckout } from "../support/guard.js";
import { Machine, REAL } from "../support/machine.js";

guardTest("each entry has its test, its count and its fix", (t) => {
  const machine = withCheckout(t, { "a.js": "" }, { "left.txt": "" });
  const file = machine.module(
    ({ attempt, fs, isolate, real, test }) => {
      const swallow = (promise) => promise.catch(() => {});
      test("behaves", (t) => isolate(t));
      test("saves", async (t) => {
        isolate(t);
        for (const name of [`${real.home}/.npmrc`, `${real.home}/.npmrc`, "a.js", "left.txt"]) {
          await swallow(fs.promises.writeFile(name, ""));
        }
      });
      test("has a child", (t) => (isolate(t), void attempt("env", "-i", "cat", `${real.home}/.myapp/data`)));
      test("does not isolate", () => void attempt("git", "reset", "--hard"));
    },
    { name: "a.test.js" },
  );
  const { status, stderr, blocked } = reported(machine, guard([], "node", "--test", file));
  assert.equal(status, 0);
  assert.equal(
    stderr,
    `
stricttest blocked 5 things:

  a.test.js > saves
    write    ~/.npmrc (2 times)   allow with --write ~/.npmrc
    write    a.js                 tracked by git; allow with --write a.js
    write    left.txt             not made by this run; if it is a leftover, add it to .gitignore
  a.test.js > has a child
    read     ~/.myapp/data (cat)  allow with --read ~/.myapp/data
  git reset --hard  (under a.test.js)
    write    .git/index.lock
`,
  );
  const entry = { action: "write", target: machine.path("~/.npmrc"), count: 2, test: "saves", program: "node" };
  assert.deepEqual([blocked[0], blocked[4].test], [{ ...entry, file: machine.path(file) }, null]);
});

guardTest("a child that outlives its test keeps that test's name", (t) => {
  const { blocked } = passesGuarded(new Machine(t), ({ childProcess, isolate, real, test }) => {
    let child;
    const script = `read go; cat ${real.home}/.npmrc; true`;
    test("starts it", (t) => (isolate(t), void (child = childProcess.spawn("sh", ["-c", script]))));
    test("is innocent", (t) => (isolate(t), child.stdin.end("\n"), new Promise((done) => child.on("close", done))));
  });
  assert.deepEqual(
    blocked.map(({ test, program }) => [test, program]),
    [["starts it", "cat"]],
  );
});

guardTest("strict fails a run in which something was blocked, and keeps a failure's own code", (t) => {
  const machine = new Machine(t, { config: { strict: true } });
  const scripts = ["true", "! cat ../home/.npmrc", "! cat ../home/.npmrc; exit 7", "! cat ../home/none"];
  assert.deepEqual(
    scripts.map((script) => machine.run(inGuard(script)).status),
    [0, 1, 7, 0],
  );
});

guardTest("a failure points to the variables that were withheld", (t) => {
  const machine = new Machine(t);
  assert.match(machine.run(inGuard("false")).stderr, /^stricttest: 4 environment variables were withheld.*doctor.*\n$/);
  assert.equal(machine.run(inGuard("true")).stderr, "");
});

guardTest("a read through a link in the run's own folder is reported, however the link got there", (t) => {
  const machine = new Machine(t);
  for (const plant of [
    `ln -s ${machine.home} $TMPDIR/link`,
    "ln -s ../../../home $TMPDIR/link",
    `ln -s ${machine.home} link; mv link $TMPDIR`,
    `ln -s ${machine.home} ~/link; ln -P ~/link $TMPDIR`,
  ]) {
    const { targets } = reported(machine, inGuard(`${plant}; cd $TMPDIR; ! cat link/.myapp/data`));
    assert.deepEqual(targets, [`read ${machine.home}/.myapp/data`], plant);
  }
});

guardTest("a refused creation is reported, also where its folder is missing", (t) => {
  const machine = new Machine(t);
  const { targets } = reported(machine, inGuard("! touch ../home/.none/a; ! mkdir -p ../home/.other/a"));
  assert.deepEqual(targets, [`write ${machine.home}/.none/a`, `write ${machine.home}/.other`]);
});

guardTest("the text fits a screen and the memory is bounded, however much is blocked", (t) => {
  const machine = new Machine(t);
  const { stderr, blocked } = passesGuarded(machine, async ({ fs, real }) => {
    for (let i = 0; i < 1500; i++) await fs.promises.writeFile(`${real.home}/${i}`, "").catch(() => {});
  });
  assert.deepEqual([blocked.length, JSON.parse(machine.read("../report.json")).unlisted], [1000, 500]);
  assert.ok(stderr.split("\n").length <= 24, stderr);
  assert.match(stderr, /blocked more than 1000 things/);
});

guardTest("no secret and no control character is printed, and the fix can be pasted", (t) => {
  const { stderr } = passesGuarded(new Machine(t), ({ attempt, fs, isolate, real, REAL, test }) => {
    test("red \x1b[31m", async (t) => {
      isolate(t);
      attempt("git", "-c", `a.b=${REAL}`, "init", `--template=${REAL}`, `${real.home}/repository`);
      attempt("sh", "-c", `echo ${REAL} > ${real.home}/token`);
      await fs.promises.writeFile(`${real.home}/a b\x1b]0;title\x07\r\x9b`, "").catch(() => {});
      await fs.promises.writeFile(`${real.home}/$(x) y`, "").catch(() => {});
    });
  });
  assert.doesNotMatch(stderr.replaceAll("\n", ""), new RegExp(`\\p{Cc}|${REAL}`, "u"));
  assert.match(stderr, /\(git init\).*--write '~\/\$\(x\) y'/s);
});
