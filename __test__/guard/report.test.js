import assert from "node:assert/strict";
import fs from "node:fs";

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
    stderr.slice(stderr.lastIndexOf("\nstricttest blocked 5")),
    `
stricttest blocked 5 things:

  a.test.js > saves
    write    ~/.npmrc (2 times)   npm settings and tokens; give the test a fake with isolate(t, { files })
    write    a.js                 tracked by git; allow with --write a.js
    write    left.txt             not in git; point the test at another folder, or move it away if a test left it
  a.test.js > has a child
    read     ~/.myapp/data (cat)  allow with --read ~/.myapp/data
  git reset --hard  (under a.test.js)
    write    .git/index.lock      a repository's store; let the test make its own in a temporary folder

If these are the tests' own, put this in package.json:

  "stricttest": {
    "read": ["~/.myapp/data"],
    "write": ["a.js"]
  }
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

guardTest("strict fails a run in which something was blocked and says so, and keeps a failure's own code", (t) => {
  const machine = new Machine(t, { config: { strict: true } });
  const scripts = ["true", "! cat ../home/.npmrc", "! cat ../home/.npmrc; exit 7", "! cat ../home/none"];
  const results = scripts.map((script) => machine.run(inGuard(script)));
  assert.deepEqual(
    results.map(({ status, stderr }) => `${status} ${stderr.includes("because of strict")}`),
    ["0 false", "1 true", "7 false", "0 false"],
  );
});

guardTest("a run that goes on hears of each block once it is quiet, and not again at the end", async (t) => {
  const script = "! cat ../home/.myapp/data 2>&-; read go; ! cat ../home/.npmrc 2>&-; read go";
  const running = new Machine(t).start(inGuard(script));
  for (const expected of [/read +~\/\.myapp.*\}/s, /read +~\/\.npmrc/]) {
    await running.until(expected);
    running.child.stdin.write("go\n");
  }
  assert.equal(await running.ended, 0);
  assert.deepEqual(running.output.match(/read {2,}~\S+/g), ["read     ~/.myapp/data", "read     ~/.npmrc"]);
});

guardTest("a run that fails long after a block ends with the whole report", async (t) => {
  const script =
    "! cat ../home/.myapp/data 2>&-; read go; for i in $(seq 300); do : < package.json; done; echo over; false";
  const running = new Machine(t).start(inGuard(`exec >&2; ${script}`));
  await running.until(/\.myapp/);
  running.child.stdin.write("go\n");
  assert.equal(await running.ended, 1);
  assert.match(running.output, /over\n\nstricttest blocked 1 thing:.*"read": \["~\/\.myapp\/data"\]\n {2}\}\n$/s);
});

guardTest("on GitHub Actions a strict run's entries are annotations, which no name can break out of", (t) => {
  const machine = new Machine(t, { env: { GITHUB_ACTIONS: "true" } });
  const file = machine.module(
    ({ attempt, isolate, real, test }) => {
      test("50%, a::b\n::warning::c", (t) => (isolate(t), void attempt("cat", `${real.home}/.myapp/data`)));
    },
    { name: "a,b.test.js" },
  );
  const annotations = (...options) => machine.run(guard(options, "node", file)).stderr.match(/^\s*::.*/gm);
  assert.deepEqual(annotations("--strict"), [
    "\n::error file=a%2Cb.test.js,title=stricttest%3A a%2Cb.test.js > 50%25%2C a%3A%3Ab\\n%3A%3Awarning%3A%3Ac::" +
      "Blocked: read ~/.myapp/data (cat)%0Aallow with --read ~/.myapp/data",
  ]);
  assert.equal(annotations(), null);
});

guardTest("an expected block stays blocked, fails nothing, and is only in the JSON report", (t) => {
  const machine = withCheckout(t, { "sub/a.js": "work" }, {}, { config: { strict: true, expect: ["write sub/*.js"] } });
  const script = "cd sub; exec 2>&-; ! rm -f a.js; ! cat ../../home/.myapp/data";
  const { status, output, blocked } = reported(machine, inGuard(script, "--expect", "read ~/.myapp/**"));
  assert.deepEqual([status, output, machine.read("sub/a.js")], [0, "", "work"]);
  assert.deepEqual(
    blocked.map(({ action, expected }) => `${action} ${expected}`),
    ["write true", "read true"],
  );
  assert.equal(machine.run(inGuard(script, "--expect", "write ~/.myapp/**")).status, 1);
  const mistake = machine.run(inGuard("echo ran", "--expect", "open ~/.myapp"));
  assert.deepEqual([mistake.status, mistake.stdout], [2, ""]);
});

guardTest("expected blocks leave room for the one that is not", (t) => {
  const script = "exec 2>&-; ! touch $(seq -f ../home/.myapp/%g 1100); ! cat ../home/.npmrc";
  const { status, stderr } = new Machine(t).run(inGuard(script, "--strict", "--expect", "write ~/.myapp"));
  assert.equal(status, 1);
  assert.match(stderr, /blocked 1 thing:.*\.npmrc/s);
});

guardTest("only a failure names the withheld variables", (t) => {
  const machine = new Machine(t);
  assert.match(
    machine.run(inGuard("false")).stderr,
    /^stricttest: withheld from this run: GITHUB_TOKEN, GITLAB_TOKEN\./,
  );
  assert.equal(machine.run(inGuard("true")).stderr, "");
});

guardTest("--report replaces an earlier report, and nothing else", (t) => {
  const work = { "a.js": "work", "data.json": '{ "blocked": ["a user"] }' };
  const machine = new Machine(t, { files: work });
  fs.symlinkSync("../home/.bash_profile", machine.path("dangling"));
  fs.symlinkSync("../home", machine.path("linked"));
  for (const file of ["a.js", "data.json", "node_modules", "../home/.npmrc", "dangling", "linked/new.json"]) {
    const { status, stdout } = machine.run(inGuard("echo ran", "--report", file));
    assert.deepEqual([status, stdout], [2, ""], file);
  }
  for (const [name, text] of Object.entries(work)) assert.equal(machine.read(name), text);
  machine.ok(inGuard("! cat ../home/.npmrc", "--report", "out/report.json"));
  machine.ok(inGuard("true", "--report", "out/report.json"));
  assert.deepEqual(JSON.parse(machine.read("out/report.json")), { blocked: [] });
  machine.ok(["sh", "-c", '"$@" >> a.js', "sh", ...inGuard("true", "--report", "/dev/stdout")]);
  assert.match(machine.read("a.js"), /^work\{/);
});

guardTest("the run cannot lead the JSON report to another file", (t) => {
  for (const plant of [
    "ln -s ../../home/.npmrc coverage/data",
    "ln -s ../../home/.new coverage/data",
    "rmdir coverage; ln -s ../home/.myapp coverage",
    "rmdir coverage; ln -s ../home coverage",
    "mkfifo coverage/data",
  ]) {
    const { status, stderr } = new Machine(t).run(inGuard(plant, "--report", "coverage/data"));
    assert.deepEqual([status, stderr.includes("--report")], [125, true], plant);
  }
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

guardTest("a refused creation is reported, unless it would have failed for want of its folder", (t) => {
  const machine = new Machine(t);
  const { targets } = reported(machine, inGuard("! touch ../home/.none/a; ! mkdir -p ../home/.other/a"));
  assert.deepEqual(targets, [`write ${machine.home}/.other`]);
});

guardTest("the text fits a screen and the memory is bounded, however much is blocked", (t) => {
  const machine = new Machine(t);
  const { stderr, blocked } = passesGuarded(machine, async ({ fs, real }) => {
    for (let i = 0; i < 1500; i++) await fs.promises.writeFile(`${real.home}/${i}`, "").catch(() => {});
  });
  assert.deepEqual([blocked.length, JSON.parse(machine.read("../report.json")).unlisted], [1000, 500]);
  assert.ok(stderr.slice(stderr.lastIndexOf("stricttest blocked")).split("\n").length <= 24, stderr);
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
