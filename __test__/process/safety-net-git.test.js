// What the safety net promises in a git checkout.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { needs } from "../support/machine.js";
import { Unwalled, withReport } from "../support/without-walls.js";

const SOURCES = { "src/a.js": "committed a", "src/b.js": "committed b" };
const WORK = { "src/a.js": "edited", "src/new.js": "untracked", "uploads/a": "only copy" };
const short = (machine, name) => machine.git("rev-parse", name).slice(0, 12);
const filesOf = (kept) => Object.fromEntries(Object.entries(kept).filter(([name]) => !name.startsWith("git/")));

test("work that git reset --hard and git clean -fdx destroy is kept", needs("git"), (t) => {
  const machine = new Unwalled(t, SOURCES).commit({ ...WORK, "dist/a.js": "built" });
  const { rows } = machine.net('git("reset --hard"); git("clean -fdx -e node_modules")');
  assert.deepEqual(rows, [
    "changed | src/a.js | copy kept",
    "gone | src/new.js | copy kept",
    "gone | uploads/a | copy kept",
  ]);
  assert.deepEqual(machine.kept(), {
    "files/src/a.js": "edited",
    "files/src/new.js": "untracked",
    "files/uploads/a": "only copy",
  });
});

test("staged content is kept, also where the file was edited again", needs("git"), (t) => {
  const machine = new Unwalled(t, SOURCES).commit({ "src/a.js": "staged a", "src/b.js": "staged b", "c.js": "added" });
  machine.git("add", ".");
  machine.write({ "src/b.js": "edited again" });
  const { rows } = machine.net('git("reset --hard")');
  assert.ok(
    rows.includes("unstaged | src/b.js | copy kept") && rows.includes("changed | .git/index | copy kept"),
    rows,
  );
  assert.deepEqual(filesOf(machine.kept()), {
    "files/c.js": "added",
    "files/src/a.js": "staged a",
    "files/src/b.js": "edited again",
    "staged/src/b.js": "staged b",
  });
});

test("before the first commit, and where git is missing, added files are kept too", needs("git"), (t) => {
  const unborn = new Unwalled(t, SOURCES);
  unborn.git("init", "-q");
  unborn.git("add", ".");
  const withoutGit = new Unwalled(t, SOURCES).commit();
  withoutGit.env.PATH = withoutGit.path("nothing");
  for (const machine of [unborn, withoutGit]) {
    machine.net('remove("src/a.js")');
    assert.deepEqual(machine.kept(), { "files/src/a.js": "committed a" });
  }
});

test("a committed file is not copied, and its change is named with the commit", needs("git"), (t) => {
  const machine = new Unwalled(t, SOURCES).commit();
  const script = `console.log(fs.readdirSync(${JSON.stringify(machine.state)}, { recursive: true }).join());
    remove("src/a.js"); fs.writeFileSync("src/b.js", "COMMITTED B")`;
  const { status, stdout, rows } = machine.net(script, "--strict");
  assert.doesNotMatch(stdout, /a\.js/);
  const note = `git has it in ${short(machine, "HEAD")}`;
  assert.deepEqual([status, rows], [1, [`changed | src/b.js | ${note}`, `gone | src/a.js | ${note}`]]);
  machine.assertNothingStays();
});

test("an edit that git was told to overlook, or that keeps size and time, is kept", needs("git", "unix"), async (t) => {
  const machine = new Unwalled(t, SOURCES);
  fs.utimesSync(machine.path("src/b.js"), 1e9, 1e9);
  machine.commit().git("update-index", "--assume-unchanged", "src/a.js");
  // Git compares the time of the inode's change in whole seconds.
  await new Promise((resolve) => setTimeout(resolve, 1100));
  machine.write({ "src/a.js": "local", "src/b.js": "COMMITTED B" });
  fs.utimesSync(machine.path("src/b.js"), 1e9, 1e9);
  machine.net('remove("src")');
  assert.deepEqual(machine.kept(), { "files/src/a.js": "local", "files/src/b.js": "COMMITTED B" });
});

test("git status, a rewrite with the same content and an updated snapshot are no changes", needs("git"), (t) => {
  const machine = new Unwalled(t, { ...SOURCES, "a.js.snap": "old", "data/a": "old" }, { write: ["data"] }).commit(
    WORK,
  );
  const script = `fs.writeFileSync("src/b.js", "committed b"); fs.utimesSync("src/b.js", 1e9, 1e9); git("status");
    fs.writeFileSync("a.js.snap", "new"); remove("data"); git("pack-refs --all")`;
  const { status, said } = machine.net(script, "--strict");
  assert.deepEqual([status, said], [0, ""]);
  machine.assertNothingStays();
});

test("a snapshot that no commit has is kept and named, and passes strict", needs("git"), (t) => {
  const [edited, added] = ["src/__snapshots__/a.js.snap", "other/__snapshots__/b.js.snap"];
  const machine = new Unwalled(t, { [edited]: "committed" }).commit({ [edited]: "edited", [added]: "added" });
  const { status, rows } = machine.net(`fs.writeFileSync("${edited}", "updated"); remove("${added}")`, "--strict");
  assert.deepEqual([status, rows], [0, [`changed | ${edited} | copy kept`, `gone | ${added} | copy kept`]]);
  assert.deepEqual(machine.kept(), { [`files/${edited}`]: "edited", [`files/${added}`]: "added" });
});

test("a moved or deleted ref is named with its old commit, and the old config is kept", needs("git"), (t) => {
  const machine = new Unwalled(t, SOURCES).commit();
  machine.git("commit", "-qm", "two", "--allow-empty");
  machine.git("branch", "topic");
  machine.git("pack-refs", "--all");
  const [old, config] = [short(machine, "HEAD"), machine.read(".git/config")];
  const { rows } = machine.net(
    'git("reset --hard HEAD~"); git("branch -D topic"); git("tag v1"); git("config user.name x")',
  );
  assert.deepEqual(rows, [
    `gone | refs/heads/topic | was at ${old}`,
    `moved | refs/heads/main | was at ${old}`,
    "changed | .git/config | copy kept",
    "new | refs/tags/v1",
  ]);
  assert.deepEqual(machine.kept(), { "git/config.old": config });
});

test("another branch checked out, and every cleared stash, can be found again", needs("git"), (t) => {
  const machine = new Unwalled(t, SOURCES).commit();
  const stashes = ["first", "second"].map((text) => {
    machine.write({ "src/a.js": text });
    machine.git("stash");
    return machine.git("rev-parse", "refs/stash");
  });
  machine.net('git("stash clear"); git("checkout -qb other")');
  const kept = machine.kept();
  assert.equal(kept["git/HEAD.old"], "ref: refs/heads/main\n");
  assert.ok(stashes.every((id) => kept["git/stash.old"].includes(id)));
});

test("a killed run's moved ref is named by the next run", needs("git"), (t) => {
  const machine = new Unwalled(t, SOURCES).commit();
  machine.git("branch", "topic");
  machine.net('git("branch -D topic"); process.kill(process.ppid, "SIGKILL")');
  assert.deepEqual(machine.net("").rows, [`gone | refs/heads/topic | was at ${short(machine, "HEAD")}`]);
});

test("once the store is gone, the report does not say that git has a file", needs("git"), (t) => {
  const { rows } = new Unwalled(t, SOURCES).commit().net('remove(".git", "src/a.js")');
  assert.deepEqual(rows, ["gone | .git | NO COPY", "gone | src/a.js | NO COPY"]);
});

test("nor does it say so when another store has taken its place", needs("git"), (t) => {
  const { rows } = new Unwalled(t, SOURCES).commit().net('remove(".git", "src/a.js"); git("init -q")');
  assert.ok(rows.includes("gone | src/a.js | NO COPY"), rows.join("\n"));
});

test("a worktree in an output is the developer's, and a leftover checkout is not", needs("git"), (t) => {
  const machine = new Unwalled(t, SOURCES).commit({ "dist/left/a": "leftover" });
  machine.git("init", "-q", "dist/left");
  machine.git("worktree", "add", "-q", "--detach", "node_modules/.cache/tree");
  machine.write({ "node_modules/.cache/tree/src/a.js": "edited there" });
  const { said } = machine.net('remove("dist"); git("-C node_modules/.cache/tree reset --hard")');
  assert.deepEqual(machine.kept(), { "files/node_modules/.cache/tree/src/a.js": "edited there" }, said);
});

test("a run in one package of a workspace, from a hook, covers the whole checkout", needs("git"), (t) => {
  const machine = new Unwalled(t, { ...SOURCES, "packages/a/package.json": {} }).commit({ "src/a.js": "staged" });
  machine.git("add", ".");
  const env = { GIT_INDEX_FILE: path.join(machine.root, "another-index") };
  withReport(machine.ok(machine.command('git("reset --hard")'), { cwd: "packages/a", env }));
  assert.deepEqual(filesOf(machine.kept()), { "files/src/a.js": "staged" });
});

test("asking git runs no program that the repository's config names", needs("git", "sh"), (t) => {
  const machine = new Unwalled(t, SOURCES).commit(WORK);
  machine.write({ "../monitor": `#!/bin/sh\ntouch '${machine.path("../ran")}'` });
  machine.git("config", "core.fsmonitor", machine.path("../monitor"));
  machine.net("");
  assert.ok(!fs.existsSync(machine.path("../ran")));
  machine.git("status");
  assert.ok(fs.existsSync(machine.path("../ran")));
});
