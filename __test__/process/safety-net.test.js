// What the safety net promises with or without git.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { has, isWindows, needs, REAL } from "../support/machine.js";
import { manyFiles, withOwnMounts } from "../support/sandbox.js";
import { CLI, Unwalled, withReport } from "../support/without-walls.js";

const WORK = { "notes.md": "notes", "uploads/a": "only copy", ".env": "KEY=1", "dist/dev.db": "rows" };
const KILL_STRICTTEST = 'process.kill(process.ppid, "SIGKILL");';

test("files that a run destroys are named and kept, and none is restored", (t) => {
  const machine = new Unwalled(t, { ...WORK, "dist/a.js": "built", "same.md": "same" });
  const { status, rows, said } = machine.net(
    'remove("uploads", ".env", "dist"); fs.writeFileSync("notes.md", "NOTES")',
  );
  assert.equal(status, 0);
  assert.deepEqual(rows, [
    "changed | notes.md | copy kept",
    "gone | .env | copy kept",
    "gone | dist/dev.db | copy kept",
    "gone | uploads/a | copy kept",
  ]);
  const expected = Object.entries(WORK).map(([name, text]) => [`files/${name}`, text]);
  assert.deepEqual(machine.kept(), Object.fromEntries(expected));
  const [, folder] = said.match(/stay for 30 days in (.*)/);
  assert.equal(fs.readFileSync(path.join(folder, "files/uploads/a"), "utf8"), "only copy");
  if (has("modes")) assert.equal(fs.statSync(folder).mode & 0o777, 0o700);
  assert.deepEqual([machine.read("notes.md"), fs.existsSync(machine.path("uploads"))], ["NOTES", false]);
});

test("a run that changes only outputs and its own files leaves nothing and says nothing", (t) => {
  const outputs = ["dist/a.js", "node_modules/a/.env", "coverage/a.html"];
  const machine = new Unwalled(t, { ...WORK, ...Object.fromEntries(outputs.map((name) => [name, "old"])) });
  const script = `remove(...${JSON.stringify(outputs)}); fs.writeFileSync("new", ""); fs.writeFileSync("notes.md", "notes")`;
  const { status, said } = machine.net(script, "--strict");
  assert.deepEqual([status, said], [0, ""]);
  machine.assertNothingStays();
});

test("the run's own output and the Finder's files are no change", (t) => {
  const machine = new Unwalled(t, { ...WORK, "uploads/.DS_Store": "view", "errors.txt": "earlier\n" });
  const streams = [fs.openSync(machine.path("run.txt"), "w"), fs.openSync(machine.path("errors.txt"), "a")];
  const script = 'console.log("out"); console.error("error"); fs.writeFileSync("uploads/.DS_Store", "other")';
  const [program, ...args] = machine.command(script, "--strict");
  const { status } = spawnSync(program, args, {
    cwd: machine.project,
    env: machine.env,
    stdio: ["ignore", ...streams],
  });
  for (const stream of streams) fs.closeSync(stream);
  assert.deepEqual([status, machine.read("run.txt")], [0, "out\n"], machine.read("errors.txt"));
  machine.assertNothingStays();
});

test("a file of .idea is kept if it changes, and named only if it is gone", (t) => {
  const machine = new Unwalled(t, { ".idea/workspace.xml": "tabs", ".idea/shelf/a.patch": "shelved" });
  const written = machine.net('fs.writeFileSync(".idea/workspace.xml", "other tabs")', "--strict");
  assert.deepEqual([written.status, written.said], [0, ""]);
  const removed = machine.net('remove(".idea/shelf")', "--strict");
  assert.deepEqual([removed.status, removed.rows], [1, ["gone | .idea/shelf/a.patch | copy kept"]]);
  assert.deepEqual(machine.kept(), { "files/.idea/workspace.xml": "tabs", "files/.idea/shelf/a.patch": "shelved" });
});

test("what an env file links to is kept, also by a run that is killed", needs("unix"), (t) => {
  for (const ending of ["", KILL_STRICTTEST]) {
    const machine = new Unwalled(t, { "../main/.env": "KEY=1", "../main/other": "not asked for" });
    machine.link("../main/.env", ".env");
    machine.link("../main/other", "other");
    const { rows } = machine.net(`fs.writeFileSync(".env", "KEY=2"); ${ending}`);
    assert.deepEqual([...rows, ...machine.net("").rows], [`changed | ${machine.path("../main/.env")} | copy kept`]);
    assert.deepEqual(machine.kept(), { "linked/.env": "KEY=1" });
  }
});

test("env files and databases come first in the budget", needs("unix"), (t) => {
  const machine = new Unwalled(t, { ...manyFiles("new", 5000), "uploads/.env": "KEY=1", "uploads/dev.db": "rows" });
  assert.match(machine.net('remove("uploads")').said, /over the budget/);
  assert.deepEqual(machine.kept(), { "files/uploads/.env": "KEY=1", "files/uploads/dev.db": "rows" });
});

test("strict fails a run in which something changed, and keeps the code of one that failed", (t) => {
  const machine = new Unwalled(t, WORK);
  const passed = machine.net('remove(".env")', "--strict");
  assert.equal(passed.status, 1);
  assert.match(passed.said, /because of strict/);
  const failed = machine.net('remove("notes.md"); process.exit(7)', "--strict");
  assert.equal(failed.status, 7);
  assert.doesNotMatch(failed.said, /because of strict/);
});

test("a write that keeps the size and sets the time back is noticed", (t) => {
  const machine = new Unwalled(t, WORK);
  fs.utimesSync(machine.path("notes.md"), 1e9, 1e9);
  machine.net('fs.writeFileSync("notes.md", "NOTES"); fs.utimesSync("notes.md", 1e9, 1e9)');
  assert.deepEqual(machine.kept(), { "files/notes.md": "notes" });
});

test("read, write and hide decide what is kept, as they decide what the guard blocks", (t) => {
  const names = [
    "uploads/a",
    "uploads/.env",
    "uploads/real/b",
    "dist/by-hand.js",
    "dist/a.js",
    "node_modules/a/key.pem",
  ];
  const config = { write: ["uploads"], read: ["uploads/real", "dist/by-hand.js"], hide: ["**/*.pem"] };
  const machine = new Unwalled(t, Object.fromEntries(names.map((name) => [name, "old"])), config);
  machine.net('remove("uploads", "dist", "node_modules/a")');
  assert.deepEqual(Object.keys(machine.kept()).toSorted(), [
    "files/dist/by-hand.js",
    "files/node_modules/a/key.pem",
    "files/uploads/.env",
    "files/uploads/real/b",
  ]);
});

test("an ignored folder is no output for its name alone", (t) => {
  const names = ["tmp/data", "tests/secrets.json", "uploads/coverage/a", "uploads/node_modules/a"];
  const files = {
    ".gitignore": "node_modules\ntmp\ntests\nuploads\n",
    ...Object.fromEntries(names.map((it) => [it, it])),
  };
  const machine = new Unwalled(t, files);
  machine.net('remove("tmp", "tests", "uploads")');
  assert.deepEqual(Object.values(machine.kept()).toSorted(), names.toSorted());
});

test("an option that fits only another machine does not cost the copies", (t) => {
  const machine = new Unwalled(t, WORK, { write: ["/no-such-folder/out"] });
  assert.match(machine.net('remove("notes.md")').said, /ignores read, write and hide/);
  assert.deepEqual(machine.kept(), { "files/notes.md": "notes" });
});

test("what package.json leaves out of a published folder is kept", (t) => {
  const files = { "package.json": { files: ["lib", "!lib/local.json"] }, ".gitignore": "node_modules\nlib\n" };
  const machine = new Unwalled(t, { ...files, "lib/a.js": "built", "lib/local.json": "mine" });
  machine.net('remove("lib")');
  assert.deepEqual(machine.kept(), { "files/lib/local.json": "mine" });
});

// Wine gives a file a new time of birth with each write, and on Windows that time is the file's identity.
test("an update of inline snapshots is kept and named, but passes strict", needs("unix"), (t) => {
  const machine = new Unwalled(t, { "a.test.js": "toMatchInlineSnapshot(1)" });
  const { status } = machine.net('fs.writeFileSync("a.test.js", "toMatchInlineSnapshot(2)")', "--strict");
  assert.deepEqual([status, machine.kept()], [0, { "files/a.test.js": "toMatchInlineSnapshot(1)" }]);
  assert.equal(machine.net('fs.writeFileSync("a.test.js", "")', "--strict").status, 1);
});

test("a changed credential or settings file of the home is named, and never copied", (t) => {
  const machine = new Unwalled(t);
  const [npmrc, key, profile, history] = [".npmrc", ".ssh/id_ed25519", ".zshrc", ".zsh_history"].map((name) =>
    JSON.stringify(machine.path(`~/${name}`)),
  );
  const before = machine.read("~/.npmrc");
  const { status, rows, output } = machine.net(
    `for (const file of [${npmrc}, ${profile}, ${history}]) fs.writeFileSync(file, "new"); remove(${key})`,
    "--strict",
  );
  machine.write({ "~/.npmrc": before, "~/.ssh/id_ed25519": REAL });
  for (const name of ["~/.zshrc", "~/.zsh_history"]) fs.rmSync(machine.path(name));
  assert.equal(status, 1);
  assert.deepEqual(rows, [
    "changed | ~/.npmrc | private, so never copied",
    "gone | ~/.ssh/id_ed25519 | private, so never copied",
    "new | ~/.zshrc",
  ]);
  assert.ok(!output.includes(REAL));
  machine.assertNothingStays();
});

test("without XDG_STATE_HOME, or with one in the project, the copies go to the platform's folder", (t) => {
  const usual = { win32: "AppData/Local", darwin: "Library/Application Support" }[process.platform] ?? ".local/state";
  for (const chosen of [undefined, "state"]) {
    const machine = new Unwalled(t, WORK);
    machine.env.XDG_STATE_HOME = chosen && machine.path(chosen);
    machine.net('remove("notes.md"); fs.rmSync("state", { recursive: true, force: true })');
    assert.deepEqual(machine.kept(machine.path(`~/${usual}`)), { "files/notes.md": "notes" });
    fs.rmSync(machine.path(`~/${usual.split("/")[0]}`), { recursive: true });
  }
});

test("the next run judges the copies of a killed one, and does not fail for them", (t) => {
  const machine = new Unwalled(t, WORK);
  machine.net(`remove("uploads"); ${KILL_STRICTTEST}`);
  const next = machine.net("", "--strict");
  assert.deepEqual([next.status, next.rows], [0, ["gone | uploads/a | copy kept"]]);
  assert.match(next.said, /earlier run that was killed/);
  assert.deepEqual(machine.kept(), { "files/uploads/a": "only copy" });
  assert.equal(machine.net("").said, "");
});

test("nothing stays of a killed run that changed nothing", (t) => {
  const machine = new Unwalled(t, WORK);
  machine.net(KILL_STRICTTEST);
  assert.equal(machine.kept()["files/notes.md"], "notes");
  assert.equal(machine.net("").said, "");
  machine.assertNothingStays();
});

test("a second run leaves the copies of a watch alone, and an edit during the watch blames nobody", async (t) => {
  const machine = new Unwalled(t, WORK);
  const watch = machine.start(
    machine.command('console.log("watching"); process.stdin.once("data", () => process.exit())'),
  );
  await watch.until(/watching/);
  const second = machine.net("");
  machine.write({ "notes.md": "edited by the developer" });
  watch.child.stdin.end("q");
  assert.deepEqual([await watch.ended, second.said], [0, ""]);
  assert.match(watch.output, /changed +notes\.md +copy kept[^]*cannot tell who/);
  assert.deepEqual(machine.kept(), { "files/notes.md": "notes" });
});

test("a run inside another copies only a project that the outer one does not cover", (t) => {
  const machine = new Unwalled(t, { ...WORK, "../other/package.json": "{}", "../other/work": "elsewhere" });
  const inner = (cwd, file) => {
    const command = [machine.path(CLI), "guard", "--if-available", "--", machine.node, "-e", `fs.rmSync("${file}")`];
    return `child.spawnSync(process.execPath, ${JSON.stringify(command)}, { cwd: "${cwd}", stdio: "inherit" });`;
  };
  const { rows } = machine.net(inner(".", "notes.md") + inner("../other", "work"));
  assert.deepEqual(rows, ["gone | work | copy kept", "gone | notes.md | copy kept"]);
  assert.deepEqual(machine.kept(), { "files/notes.md": "notes", "files/work": "elsewhere" });
});

test("copies expire after 30 days", (t) => {
  const machine = new Unwalled(t, WORK);
  for (const [name, days] of Object.entries({ ".env": 31, "notes.md": 29 })) {
    const [, folder] = machine.net(`remove("${name}")`).said.match(/days in (.*)/);
    const then = new Date(Date.now() - days * 86_400_000);
    fs.utimesSync(folder, then, then);
  }
  machine.net("");
  assert.deepEqual(machine.kept(), { "files/notes.md": "notes" });
});

test("a file beyond the budget of bytes is named before the run, and again if it goes", (t) => {
  const machine = new Unwalled(t, { ...WORK, "uploads/film": "" });
  fs.truncateSync(machine.path("uploads/film"), 257 * 2 ** 20);
  const { status, said, rows } = machine.net('console.error("started"); remove("uploads")');
  assert.equal(status, 0);
  assert.match(said, /no copy of uploads.film: over the budget of 5000 files and 256 MB\.\nstarted/);
  assert.deepEqual(rows, ["gone | uploads/film | NO COPY", "gone | uploads/a | copy kept"]);
});

test("the budget of files goes to untracked files and small ignored folders first", needs("unix"), (t) => {
  const files = {
    ".gitignore": "node_modules\nuploads\n.venv\n",
    "z/work": "long".repeat(99),
    "uploads/a": "only copy",
  };
  const machine = new Unwalled(t, { ...files, ...manyFiles(".venv", 5000) });
  const { said, rows } = machine.net('remove("z", "uploads", ".venv")');
  assert.match(said, /no copy of \.venv\/.*over the budget/);
  assert.ok(rows.includes("gone | .venv/ (4996 in it) | copy kept"), said);
  const kept = machine.kept();
  assert.deepEqual([kept["files/z/work"], kept["files/uploads/a"]], [files["z/work"], "only copy"]);
  assert.equal(kept["changes.txt"].match(/\.venv/g).length, 5000);
});

test("a full disk is named, stops no test, and keeps room for the tests", needs("mounts"), (t) => {
  const machine = new Unwalled(t, { ...WORK, "uploads/large": "x".repeat(200_000) });
  fs.mkdirSync(machine.state, { recursive: true });
  const script = `fs.writeFileSync("${machine.state}/tests", "x".repeat(100_000)); fs.appendFileSync("notes.md", "!")`;
  const mount = 'mount -t tmpfs -o size=300k none "$XDG_STATE_HOME"';
  const tight = withReport(machine.ok(withOwnMounts(mount, machine.command(script))));
  assert.match(tight.said, /no copy of uploads\/large: the disk for the copies is too full/);
  assert.deepEqual(tight.rows, ["changed | notes.md | copy kept"]);

  const fill = `${mount}; head -c 300k /dev/zero > "$XDG_STATE_HOME/filler"`;
  const full = withReport(machine.ok(withOwnMounts(fill, machine.command('remove("notes.md")'))));
  assert.match(full.said, /no copy of .*notes\.md.*too full/);
  assert.deepEqual(full.rows, ["gone | notes.md | NO COPY"]);
});

test("a state folder that cannot be made is named, and stops no test", (t) => {
  const machine = new Unwalled(t, { ...WORK, "../state": "a file" });
  const { status, said, rows } = machine.net('remove("notes.md")');
  assert.deepEqual([status, rows], [0, ["gone | notes.md | NO COPY"]]);
  assert.match(said, /no copy of .*notes\.md/);
});

test("an unreadable file or folder is named, and stops no test", needs("modes"), (t) => {
  const machine = new Unwalled(t, { ...WORK, "locked/a": "a" }).becomeOrdinaryUser();
  for (const name of ["notes.md", "locked"]) fs.chmodSync(machine.path(name), 0);
  const { status, said, rows } = machine.net('remove("uploads")');
  assert.deepEqual([status, rows], [0, ["gone | uploads/a | copy kept"]]);
  assert.match(said, /no copy of locked, notes\.md: Permission denied/);
});

test(
  "a symlink is kept as a link, a pipe is never opened, and a name cannot steer the terminal",
  needs("linux"),
  (t) => {
    const machine = new Unwalled(t, { "notes.md": "notes", "\u001b[2Jodd": "odd" });
    machine.link(machine.path("~/.ssh/id_ed25519"), "keys");
    machine.ok(["mkfifo", "pipe"]);
    const notUtf8 = Buffer.concat([Buffer.from(machine.path("latin")), Buffer.of(0xe9)]);
    fs.writeFileSync(notUtf8, "same");
    const { said } = machine.net('remove("keys", "notes.md", "\\u001b[2Jodd"); fs.renameSync("pipe", "notes.md")');
    fs.rmSync(notUtf8);
    const expected = {
      "files/keys": machine.path("~/.ssh/id_ed25519"),
      "files/notes.md": "notes",
      "files/\u001b[2Jodd": "odd",
    };
    assert.deepEqual(machine.kept(), expected);
    assert.ok(!said.includes("\u001b"), said);
  },
);

test("a detached process of the run is ended, and on Linux named", { skip: process.platform === "darwin" }, (t) => {
  const machine = new Unwalled(t);
  const { stdout, said } = machine.net(`
    const left = child.spawn(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"], { detached: true, stdio: "ignore" });
    left.unref();
    console.log(left.pid);`);
  if (!isWindows) assert.match(said, /ended 1 process .*: node\n/);
  assert.throws(() => process.kill(Number(stdout), 0), { code: "ESRCH" });
});

test("on Windows the command ends when stricttest is killed", { skip: !isWindows }, async (t) => {
  const machine = new Unwalled(t);
  // Node would end a child that is not detached by itself.
  const running = machine.start(
    machine.command(`
      child.spawn(process.execPath, ["-e", "setTimeout(() => {}, 600_000)"], { detached: true, stdio: "inherit" });
      console.log("started");`),
  );
  await running.until(/started/);
  // The pipe closes only when every process of the run has ended.
  const closed = once(running.child.stdout, "close", { signal: AbortSignal.timeout(120_000) });
  running.child.kill("SIGKILL");
  await closed;
  // It clears away what the killed run left.
  assert.equal(machine.net("").said, "");
});

test("a process from before the run is left alone, although it is a child of stricttest's", needs("linux"), (t) => {
  const machine = new Unwalled(t);
  const [lacking, what, ...command] = machine.command('child.execSync("sleep 60 > /dev/null 2>&1 &")');
  const shell = ["sh", "-c", 'tail -f /dev/null > /dev/null 2>&1 & echo $!; exec "$@"', "sh"];
  const { stdout, said } = withReport(machine.ok([lacking, what, ...shell, ...command]));
  const state = fs.readFileSync(`/proc/${Number(stdout)}/status`, "utf8");
  process.kill(Number(stdout));
  assert.doesNotMatch(state, /zombie/);
  assert.match(said, /ended 1 process that was left running: sleep\n/);
});

test("mkdir works under the guard, though cmd has it as a builtin", (t) => {
  const machine = new Unwalled(t);
  const guard = [machine.node, machine.path(CLI), "guard", "--if-available"];
  machine.ok([...guard, "--", "mkdir", "new folder"]);
  assert.ok(fs.statSync(machine.path("new folder")).isDirectory());
});
