// The safety net's copies of large files: which serve again, and how many are kept.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { has, needs } from "../support/machine.js";
import { Unwalled } from "../support/without-walls.js";

const LARGE = 64 * 1024 + 1;
const large = (text) => text.padEnd(LARGE, ".");
const KILL_STRICTTEST = 'process.kill(process.ppid, "SIGKILL");';
const WAIT = 'console.log("waiting"); fs.readFileSync(0);';

const foldersIn = (machine, name) => {
  const root = path.join(machine.state, "stricttest", name);
  return fs.existsSync(root) ? fs.readdirSync(root).map((folder) => path.join(root, folder)) : [];
};
const spareOf = (machine, name) => path.join(foldersIn(machine, "spare")[0], "files", name);
const keptCopiesOf = (machine, name) =>
  foldersIn(machine, "kept")
    .map((folder) => path.join(folder, "files", name))
    .filter((copy) => fs.statSync(copy, { throwIfNoEntry: false })?.isFile());

/** Gives a file other content, and leaves its size and time as they were. */
function rewriteUnnoticed(file, text) {
  const { atime, mtime } = fs.statSync(file);
  fs.writeFileSync(file, text, { flag: "r+" });
  fs.utimesSync(file, atime, mtime);
}

test("only a file over 64 kB that is no env file leaves a spare, which the next run uses", (t) => {
  const machine = new Unwalled(t, {
    "uploads/a": large("a"),
    "uploads/key": "k".repeat(LARGE - 1),
    ".env": large("#"),
  });
  assert.equal(machine.net("").said, "");
  assert.deepEqual([machine.spares(), machine.kept()], [["uploads/a"], {}]);
  if (has("modes")) assert.equal(fs.statSync(foldersIn(machine, "spare")[0]).mode & 0o777, 0o700);
  // A new copy would not have this time.
  fs.utimesSync(spareOf(machine, "uploads/a"), 1e9, 1e9);
  machine.net("");
  assert.deepEqual(machine.net('remove("uploads/a")').rows, ["gone | uploads/a | copy kept"]);
  assert.equal(fs.statSync(keptCopiesOf(machine, "uploads/a")[0]).mtimeMs, 1e12);
  assert.deepEqual([machine.spares(), machine.kept()], [[], { "files/uploads/a": large("a") }]);
});

test("a spare is not used once it differs from its file, whatever the times say", (t) => {
  const machine = new Unwalled(t, { "uploads/edited": large("old"), "uploads/damaged": large("good") });
  machine.net("");
  rewriteUnnoticed(machine.path("uploads/edited"), "new");
  rewriteUnnoticed(spareOf(machine, "uploads/damaged"), "torn");
  machine.net('remove("uploads")');
  assert.deepEqual(machine.kept(), { "files/uploads/edited": large("new"), "files/uploads/damaged": large("good") });
});

test("a spare goes once its file is gone, small or given to the tests", (t) => {
  const names = ["gone", "small", "folder/a", "file", "given"].map((name) => `uploads/${name}`);
  const machine = new Unwalled(t, Object.fromEntries(names.map((name) => [name, large(name)])));
  machine.net("");
  for (const name of ["gone", "folder", "file"]) fs.rmSync(machine.path(`uploads/${name}`), { recursive: true });
  machine.write({ "uploads/small": "small", "uploads/folder": large("now a file"), "uploads/file/a": large("inside") });
  assert.equal(machine.net("", "--write", "uploads/given").said, "");
  assert.deepEqual(machine.spares(), ["uploads/file/a", "uploads/folder"]);
});

test("spares go after a week in which no run of their project used them", (t) => {
  const machine = new Unwalled(t, { "uploads/a": large("a") });
  const other = new Unwalled(t);
  other.env.XDG_STATE_HOME = machine.state;
  const age = (days) => {
    const then = new Date(Date.now() - days * 86_400_000);
    fs.utimesSync(foldersIn(machine, "spare")[0], then, then);
  };
  machine.net("");
  age(8);
  machine.net("");
  other.net("");
  age(6);
  other.net("");
  assert.deepEqual(machine.spares(), ["uploads/a"]);
  age(8);
  other.net("");
  assert.deepEqual(fs.readdirSync(machine.state), []);
});

test("of two runs at once, each keeps what the file held when it began", async (t) => {
  const machine = new Unwalled(t, { "uploads/a": large("first"), "uploads/same": large("same") });
  machine.net("");
  const watch = machine.start(machine.command(WAIT));
  await watch.until(/waiting/);
  machine.write({ "uploads/a": large("second") });
  machine.net("");
  machine.net('remove("uploads/a")');
  watch.child.stdin.end();
  assert.equal(await watch.ended, 0);
  const kept = keptCopiesOf(machine, "uploads/a").map((copy) => fs.readFileSync(copy, "utf8"));
  assert.deepEqual(kept.toSorted(), [large("first"), large("second")]);
  assert.deepEqual([Object.keys(machine.kept()), machine.spares()], [["files/uploads/a"], ["uploads/same"]]);
});

test("a run that was killed while it copied leaves no copy that could pass for a whole one", (t) => {
  const machine = new Unwalled(t, { "uploads/a": large("a"), "notes.md": "notes" });
  machine.net(KILL_STRICTTEST);
  const [folder] = foldersIn(machine, "kept");
  fs.writeFileSync(path.join(folder, "still-copying"), "");
  for (const copy of ["large-files/uploads/a", "files/notes.md"]) fs.truncateSync(path.join(folder, copy), 2);
  assert.equal(machine.net("").said, "");
  assert.deepEqual([machine.kept(), machine.spares()], [{}, ["uploads/a"]]);
});

test("whatever is edited between runs, destroyed in them or killed, each lost content is kept", (t) => {
  let seed = Number(process.env.SEED ?? 1);
  const below = (count) => (seed = (seed * 48_271) % 2_147_483_647) % count;
  const names = Array.from({ length: 40 }, (_, i) => `uploads/${i % 5}/${i}`);
  const fresh = () => String(below(1e9)).padEnd([10, LARGE - 1, LARGE, 3 * LARGE][below(4)], ".");
  const harms = [
    (name) => `remove("${name}");`,
    (name) => `fs.truncateSync("${name}");`,
    (name) => `fs.renameSync("${name}", "${name}.moved");`,
    (name) => `remove("${name}"); fs.mkdirSync("${name}");`,
    (name) => `fs.writeFileSync("${name}", "!", { flag: "r+" }); fs.utimesSync("${name}", 1e9, 1e9);`,
  ];
  const machine = new Unwalled(t);
  const renew = (name) => {
    fs.rmSync(machine.path(name), { recursive: true, force: true });
    machine.write({ [name]: fresh() });
    fs.utimesSync(machine.path(name), 1e9, 1e9);
  };
  const lost = [];
  let harmed = names;
  for (let round = 0; round < 12; round++) {
    for (const name of names) {
      const chance = below(10);
      if (harmed.includes(name) || chance === 0) renew(name);
      else if (chance === 1) rewriteUnnoticed(machine.path(name), String(below(1e9)));
    }
    harmed = names.filter(() => below(6) === 0);
    lost.push(...harmed.map((name) => [name, machine.read(name)]));
    const script = harmed.map((name) => harms[below(harms.length)](name)).join("");
    machine.net(script + (below(3) === 0 ? KILL_STRICTTEST : ""));
  }
  machine.net("");
  const isKept = ([name, text]) => keptCopiesOf(machine, name).some((copy) => fs.readFileSync(copy, "utf8") === text);
  assert.ok(lost.length > 20 && machine.spares().length > 0);
  assert.deepEqual(
    lost.filter((it) => !isKept(it)).map(([name]) => name),
    [],
  );
});

test("over 256 MB the oldest and the newest copy of a large file stay, and every other kind", needs("unix"), (t) => {
  const machine = new Unwalled(t, { "dev.db": large("0"), "notes.md": "0" });
  const change = (version) =>
    machine.net(`fs.writeFileSync("dev.db", "${version}", { flag: "r+" }); fs.writeFileSync("notes.md", "${version}")`);
  const firstByteOf = (copy) => {
    const [file, byte] = [fs.openSync(copy), Buffer.alloc(1)];
    fs.readSync(file, byte);
    fs.closeSync(file);
    return String(byte);
  };
  const versionsOf = (name) => keptCopiesOf(machine, name).map(firstByteOf).toSorted().join("");
  // Holes make the copies large without filling the disk.
  const enlarge = () => keptCopiesOf(machine, "dev.db").forEach((copy) => fs.truncateSync(copy, 100 * 2 ** 20));

  for (const version of [1, 2, 3, 4, 5, 6]) assert.doesNotMatch(change(version).said, /256 MB/);
  // As 0.2.0 named its folders, and as another project would.
  for (const [version, name] of [
    ["1", "run-5c01e7b2a9d3"],
    ["2", "run-000000000000-3-0a1b2c3d"],
  ]) {
    const folder = path.join(
      keptCopiesOf(machine, "dev.db").find((copy) => firstByteOf(copy) === version),
      "../..",
    );
    fs.renameSync(folder, path.join(folder, "..", name));
  }
  enlarge();
  assert.match(change(7).said, /more than 256 MB, so some of dev\.db were removed/);
  assert.equal(versionsOf("dev.db"), "01256");
  enlarge();
  change(8);
  assert.deepEqual([versionsOf("dev.db"), versionsOf("notes.md")], ["01267", "01234567"]);
});
