import assert from "node:assert/strict";
import fs from "node:fs";

import { guard, guardTest, inGuard, passesGuarded, succeeding, withCheckout } from "../support/guard.js";
import { contentsOf, Machine } from "../support/machine.js";

const COMMITTED = {
  "src/a.js": "old",
  "src/deleted.js": "",
  "dist/tracked.js": "",
  "coverage/plan.js": "",
  "docs/a.md": "",
  "packages/db-snapshots/a.js": "",
};
const LATER = {
  "src/a.js": "uncommitted",
  "src/new.js": "untracked",
  "coverage/draft.js": "untracked",
  "dist/.env": "",
  ".env": "",
  "dev.db": "",
  "dev.db-wal": "",
  "vendor/clone/.git/HEAD": "ref: refs/heads/main\n",
  "vendor/clone/draft.js": "",
};
const ACCIDENTS = [
  "git reset --hard",
  "git stash",
  "git commit -am x",
  "git branch other",
  "git config core.bare true",
  "git clean -fd",
  "rm -r .git",
  "mv .git dist/git",
  "touch .git/hooks/pre-commit",
  "rm src/a.js",
  "echo > src/a.js",
  "echo > src/deleted.js",
  "echo > src/new.js",
  "echo > $TMPDIR/own && mv $TMPDIR/own src/a.js",
  "ln src/a.js $TMPDIR/linked",
  "ln -s $PWD/src $TMPDIR/link && echo > $TMPDIR/link/a.js",
  "chmod +x src/a.js",
  "chmod 700 src",
  "mv src moved",
  "mv dist moved",
  "mv ../project $TMPDIR",
  "rm dist/tracked.js",
  "rm dist/.env",
  "rm coverage/plan.js",
  "rm coverage/draft.js",
  "echo > docs/a.md",
  "echo > packages/db-snapshots/a.js",
  "echo > .env",
  "rm dev.db",
  "rm dev.db-wal",
  "rm vendor/clone/.git/HEAD",
  "rm vendor/clone/draft.js",
  "echo '*' > src/.gitignore; rm src/new.js || { rm src/.gitignore; false; }",
  "git init -q src; rm src/new.js || { rm -rf src/.git; false; }",
];

for (const user of ["this user", "an ordinary user"]) {
  guardTest(`nothing that the developer wrote can be lost, for ${user}`, (t) => {
    const machine = withCheckout(t, COMMITTED, LATER);
    fs.rmSync(machine.path("src/deleted.js"));
    if (user !== "this user") machine.becomeOrdinaryUser();
    const before = contentsOf(machine.project);
    assert.deepEqual(succeeding(machine, ACCIDENTS), []);
    assert.deepEqual(contentsOf(machine.project), before);
  });
}

guardTest("ordinary work happens in the real checkout, and nothing is said", (t) => {
  const snapshots = ["a.snap", "a.md", "b.snapshot", "tap-snapshots/a.cjs", "a.spec.js-snapshots/a.png"];
  const leftovers = ["dist/a.js", "coverage/lcov", ".nyc_output/a", "dist/test.db", "node_modules/.cache/.env"];
  const entries = (names) => Object.fromEntries(names.map((name) => [name, "old"]));
  const machine = withCheckout(t, { ...entries(snapshots), "bin/tool": "#!/bin/sh" }, entries(leftovers));
  machine.git("init", "-q", "dist/fixture");
  const work = `git status -s; git diff; git log; git describe --always --dirty
    echo new | tee ${[...snapshots, ...leftovers].join(" ")}
    chmod 755 bin/tool; mkdir -p bin made/deep; echo a > made/deep/a; echo b > made/.env; mv made renamed
    echo c >> renamed/deep/a; ln renamed/deep/a renamed/b; chmod 600 renamed/b; rm -r renamed
    mv dist dist.old; mv dist.old dist; rm -r dist/fixture a.snap a.md
    mkdir $TMPDIR/built; echo a > $TMPDIR/built/a; mv $TMPDIR/built .; echo b > built/a
    git init -q own; cd own; echo a > a; git add a; git commit -qm one; echo b > a; git reset -q --hard; cd ..; rm -rf own
    git clone -q . $TMPDIR/copy`;
  const { stderr } = machine.ok(inGuard(work, "--strict"));
  assert.doesNotMatch(stderr, /stricttest/);
  const kept = [...snapshots.slice(2), ...leftovers];
  assert.deepEqual(
    kept.map((name) => machine.read(name)),
    kept.map(() => "new\n"),
  );
});

guardTest("a call that would fail anyway gives the kernel's error, and is not reported", (t) => {
  const { blocked } = passesGuarded(withCheckout(t, { "src/a.js": "" }), ({ assert, fs }) => {
    for (const [code, attempt] of [
      ["EEXIST", () => fs.mkdirSync("src")],
      ["EEXIST", () => fs.mkdirSync("/usr")],
      ["EEXIST", () => fs.writeFileSync("src/a.js", "", { flag: "wx" })],
      ["EISDIR", () => fs.writeFileSync("src", "")],
      ["ENOTEMPTY", () => fs.rmdirSync("src")],
      ["ENOTDIR", () => fs.writeFileSync("src/a.js/b", "")],
      ["ENOENT", () => fs.writeFileSync("/no/such/folder", "")],
      ["ENOENT", () => fs.unlinkSync(".git/none")],
      ["ENOENT", () => fs.readFileSync("../home/none")],
      ["ENOENT", () => fs.readFileSync("")],
      ["ELOOP", () => (fs.symlinkSync("loop", "loop"), fs.readFileSync("loop"))],
    ]) {
      assert.throws(attempt, { code }, String(attempt));
    }
  });
  assert.deepEqual(blocked, []);
});

guardTest("what the developer saves or adds during a watch is safe", async (t) => {
  const machine = withCheckout(t, { "src/a.js": "" });
  const script =
    "mkdir made; touch made/own made/replaced made/added; rm made/own; sleep 0.5; echo ready; read go; rm -r made/* made || mv made moved";
  const running = machine.start(inGuard(script));
  await running.until(/ready/);
  machine.write({ "made/saved": "work", "made/replaced.new": "work" });
  fs.renameSync(machine.path("made/replaced.new"), machine.path("made/replaced"));
  machine.git("add", "made/added");
  running.child.stdin.end("go\n");
  assert.equal(await running.ended, 1);
  assert.deepEqual(fs.readdirSync(machine.path("made")), ["added", "replaced", "saved"]);
});

guardTest("processes that write and remove one file at the same time never lose it", (t) => {
  const machine = withCheckout(t, {});
  const loop = machine.module(({ assert, fs }) => {
    for (let i = 0; i < 2000; i++) {
      fs.closeSync(fs.openSync("shared", "w"));
      try {
        fs.unlinkSync("shared");
      } catch (error) {
        assert.equal(error.code, "ENOENT");
      }
    }
  });
  assert.equal(machine.ok(inGuard(`for n in 1 2 3 4; do node ${loop} & done; wait`, "--strict")).output, "");
});

guardTest("without git, .gitignore files still count", (t) => {
  const files = {
    ".gitignore": "\uFEFFdist\r\n*.log\r\n!keep.log\r\n",
    "dist/a": "",
    "a.log": "",
    "keep.log": "",
    "a.js": "",
  };
  const lines = ["rm -r dist", "rm a.log", "rm keep.log", "rm a.js", "rm .gitignore"];
  assert.deepEqual(succeeding(new Machine(t, { files }), lines), lines.slice(0, 2));
});

guardTest("an index that cannot be read protects everything", (t) => {
  const machine = withCheckout(t, { "dist/tracked.js": "" }, { ".git/index": "damaged".repeat(20) });
  assert.deepEqual(succeeding(machine, ["rm dist/tracked.js", "echo > $TMPDIR/a"]), ["echo > $TMPDIR/a"]);
});

guardTest("--write takes paths and globs, and opens .git only by name", (t) => {
  const committed = { "fixtures/a": "", "src/deep/a.test.js": "", "src/a.js": "", "app/[id]/a": "", "lib/a": "" };
  const machine = withCheckout(t, committed, {}, { config: { write: ["lib"] } });
  const allowed = ["rm -r fixtures", "echo > src/deep/a.test.js", "echo > 'app/[id]/a'", "echo > lib/a"];
  const options = ["--write=fixtures", "--write=**/*.test.js", "--write=app/[id]"];
  assert.deepEqual(succeeding(machine, ["echo > src/a.js", ...allowed], { options }), allowed);
  const lines = ["echo > src/a.js", "git branch other", "mv .git moved"];
  for (const wide of [".", "**"])
    assert.deepEqual(succeeding(machine, lines, { options: ["--write", wide] }), [lines[0]]);
  machine.ok(guard(["--write=.git"], "git", "branch", "other"));
});
