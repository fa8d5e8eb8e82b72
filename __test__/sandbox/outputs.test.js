import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { Machine } from "../support/machine.js";
import { inSandbox, manyFiles, sandboxTest } from "../support/sandbox.js";

const IGNORED = { ".gitignore": "coverage\nnode_modules\n" };

/** The files below a folder of the project. */
const filesIn = (machine, folder) =>
  fs
    .readdirSync(machine.path(folder), { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => path.relative(machine.path(folder), path.join(entry.parentPath, entry.name)))
    .sort();

/** Starts a run that does its work and then waits. The result ends it, and gives its output. */
async function pausedAfter(machine, script, ...options) {
  const running = machine.start(inSandbox(`${script}; echo ready; cat`, ...options));
  await running.until(/ready/);
  return async () => {
    running.child.stdin.end();
    assert.equal(await running.ended, 0, running.output);
    return running.output;
  };
}

sandboxTest("coverage and --output come back, also after a failure, and one line names what did not", (t) => {
  const machine = new Machine(t, {
    files: { ".gitignore": "*.log\n", "out/old": "old", "a.snap": "old", same: "same\n", gone: "" },
  });
  const script = `rm -r out gone; mkdir -p coverage out/deep; echo c > coverage/new; echo o > out/deep/o
    echo new > a.snap; echo same > same; touch debug.log; exit 3`;
  const { status, stdout, stderr } = machine.run(inSandbox(script, "--output", "out"));
  assert.deepEqual([status, stdout], [3, ""]);
  assert.deepEqual(
    ["coverage/new", "out/old", "out/deep/o", "a.snap"].map((name) => machine.read(name)),
    ["c\n", "old", "o\n", "old"],
  );
  assert.match(stderr, /^stricttest: the run changed "a.snap", "gone" in [^\n]*--output/);
});

sandboxTest("coverage comes back as the run left it, in each package", (t) => {
  const machine = new Machine(t, {
    files: {
      ".gitignore": "**/coverage/*\n",
      "coverage/tmp/stale.json": "",
      "coverage/untouched": "",
      "coverage/was-file": "",
      "coverage/was-folder/a": "",
      "packages/a/package.json": {},
      "packages/b/package.json": {},
      "packages/b/coverage/stale.json": "",
    },
  });
  const script = `mkdir -p packages/a/coverage src/coverage; touch packages/a/coverage/lcov src/coverage/a
    rm -r packages/b/coverage; cd coverage; rm -r tmp was-*; mkdir tmp empty was-file; touch tmp/new was-folder was-file/a`;
  machine.ok(inSandbox(script));
  assert.deepEqual(filesIn(machine, "coverage"), ["tmp/new", "untouched", "was-file/a", "was-folder"]);
  assert.deepEqual(filesIn(machine, "packages"), ["a/coverage/lcov", "a/package.json", "b/package.json"]);
  assert.deepEqual([fs.existsSync(machine.path("coverage/empty")), fs.existsSync(machine.path("src"))], [true, false]);
});

for (const kind of ["tracked", "tracked though ignored", "untracked"]) {
  sandboxTest(`work in a folder named coverage is left alone, if it is ${kind}`, (t) => {
    const machine = new Machine(t, { files: { "coverage/plan.js": "work", ...(kind.includes("ignored") && IGNORED) } });
    machine.git("init", "-q");
    if (kind !== "untracked") machine.git("add", "--force", "coverage");
    const script = "printf run > coverage/plan.js";
    assert.match(
      machine.ok(inSandbox(script)).stderr,
      /"coverage\/plan.js" in the throwaway copy only.*--output.*\.gitignore/,
    );
    assert.equal(machine.read("coverage/plan.js"), "work");
    assert.equal(machine.ok(inSandbox("true")).stderr, "");
    assert.equal(machine.ok(inSandbox(script, "--output", "coverage")).stderr, "");
    assert.equal(machine.read("coverage/plan.js"), "run");
  });
}

sandboxTest("what the developer saves or moves in during the run is neither overwritten nor deleted", async (t) => {
  const old = { "a.snap": "", "coverage/edited": "", "coverage/removed": "", "coverage/html/index": "" };
  const machine = new Machine(t, { files: { ...IGNORED, ...old, "../older/index": "mine" } });
  const script =
    "rm -r coverage; mkdir -p coverage/html; echo run | tee a.snap coverage/edited coverage/html/index coverage/new";
  const end = await pausedAfter(machine, script, "--output", "a.snap");
  const saved = ["a.snap", "coverage/edited", "coverage/removed", "coverage/tmp/notes"];
  machine.write(Object.fromEntries(saved.map((name) => [name, "mine"])));
  fs.rmSync(machine.path("coverage/html"), { recursive: true });
  fs.renameSync(machine.path("../older"), machine.path("coverage/html"));
  assert.match(await end(), /"a.snap" was not copied back/);
  for (const name of [...saved, "coverage/html/index"]) assert.equal(machine.read(name), "mine", name);
});

sandboxTest("two runs at once do not mix their coverage", async (t) => {
  const machine = new Machine(t, { files: IGNORED });
  const script = (name) => `rm -rf coverage; mkdir coverage; touch coverage/${name}`;
  const end = await pausedAfter(machine, script("slow"));
  machine.ok(inSandbox(script("quick")));
  assert.match(await end(), /"coverage\/slow" in the throwaway copy only/);
  assert.deepEqual(filesIn(machine, "coverage"), ["quick"]);
  machine.ok(inSandbox(script("later")));
  assert.deepEqual(filesIn(machine, "coverage"), ["later"]);
});

sandboxTest("--output takes globs, also in a folder whose name looks like one, and says what matched nothing", (t) => {
  const machine = new Machine(t, { files: { "[id]/unchanged.txt": "", "[id]/src/a.js": "" } });
  const outputs = ["**/*.snap", "*.xml", "*.txt", "*.png", "missing"].flatMap((glob) => ["--output", glob]);
  const [node, command, ...rest] = inSandbox("touch a.snap src/b.snap junit.xml src/not.xml", ...outputs);
  const { stderr } = machine.ok([node, machine.path(command), ...rest], { cwd: "[id]" });
  assert.deepEqual(filesIn(machine, "[id]"), ["a.snap", "junit.xml", "src/a.js", "src/b.snap", "unchanged.txt"]);
  assert.deepEqual(stderr.match(/[^/]*(?=" matched nothing)/g).filter(Boolean), ["*.png", "missing"]);
  assert.equal(machine.run(inSandbox("true", "--output", "a[")).status, 2);
});

sandboxTest("an output among the dependencies comes back, and they do not", (t) => {
  const machine = new Machine(t, { files: { ...manyFiles("node_modules/big"), "node_modules/a/report": "old" } });
  const script = "printf new | tee node_modules/a/report node_modules/big/1.js";
  assert.equal(machine.ok(inSandbox(script, "--output", "node_modules/a/report")).stderr, "");
  assert.deepEqual([machine.read("node_modules/a/report"), machine.read("node_modules/big/1.js")], ["new", "1"]);
});

sandboxTest(
  "a run that is killed while it copies back leaves no output half written, and the next run clears up",
  async (t) => {
    const machine = new Machine(t, { files: { ...IGNORED, "coverage/large": "old" } });
    const size = 100_000_000;
    const running = machine.start(inSandbox(`yes | head -c ${size} > coverage/large`));
    const watcher = fs.watch(machine.path("coverage"), () => running.child.kill("SIGKILL"));
    await running.ended;
    watcher.close();
    assert.ok([3, size].includes(fs.statSync(machine.path("coverage/large")).size));
    machine.ok(inSandbox("printf new > coverage/large"));
    assert.deepEqual(filesIn(machine, "coverage"), ["large"]);
  },
);

sandboxTest("a sparse file stays sparse, on the way in and on the way out", (t) => {
  const machine = new Machine(t, { files: { disk: "start" } });
  fs.truncateSync(machine.path("disk"), 1 << 28);
  fs.appendFileSync(machine.path("disk"), "end");
  const script = "head -c 5 disk; tail -c 3 disk; test $(stat -c %b disk) -lt 1000; truncate -s 1G disk";
  assert.equal(machine.ok(inSandbox(script, "--output", "disk")).stdout, "startend");
  const { size, blocks } = fs.statSync(machine.path("disk"));
  assert.deepEqual([size, blocks < 1000], [1 << 30, true]);
});

sandboxTest("a folder that cannot be read afterwards fails the run with its cause, and deletes nothing", (t) => {
  const machine = new Machine(t, { files: { ...IGNORED, "coverage/tmp/a": "old" } }).becomeOrdinaryUser();
  const { status, stderr } = machine.run(inSandbox("chmod 0 coverage/tmp"));
  assert.deepEqual([status, machine.read("coverage/tmp/a")], [125, "old"]);
  assert.match(stderr, /Could not copy back .*coverage\/tmp: Permission denied/);
});

sandboxTest("nothing comes back through a link, or outside the project", (t) => {
  const machine = new Machine(t);
  machine.link(machine.home, "link");
  for (const output of ["..", machine.home, "link/x", ".git/hooks"])
    assert.equal(machine.run(inSandbox("true", "--output", output)).status, 2);
  machine.ok(inSandbox(`ln -s ${machine.home} coverage`));
  assert.ok(!fs.existsSync(machine.path("coverage")));
  machine.link(machine.home, "coverage");
  const script = "rm coverage; mkdir coverage; echo lost > coverage/.npmrc";
  assert.match(machine.ok(inSandbox(script)).stderr, /"coverage\/.npmrc" in the throwaway copy only/);
  const { status, stderr } = machine.run(inSandbox(script, "--output", "*/.npmrc"));
  assert.deepEqual([status, /through a symbolic link/.test(stderr)], [125, true]);
});

sandboxTest("a copy-back that fails says so, fails the run and loses nothing", (t) => {
  const machine = new Machine(t, { files: { ...IGNORED, "coverage/report": "old" } }).becomeOrdinaryUser();
  fs.chmodSync(machine.path("coverage"), 0o555);
  const { status, stderr } = machine.run(inSandbox("echo new > coverage/report"));
  assert.deepEqual([status, machine.read("coverage/report")], [125, "old"]);
  assert.match(stderr, /Could not copy back .*coverage\/report/);
});

sandboxTest("a full disk stops the run before the command, and says what happened", (t) => {
  const machine = new Machine(t, { files: { large: "x".repeat(2 << 20) } });
  const onSmallDisk =
    'mount -t tmpfs -o size=1m small "$TMPDIR"; mount --bind "$TMPDIR" /var/tmp; "$@" || echo $?; find "$TMPDIR" -type f';
  const { stdout, stderr } = machine.ok([
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-ec",
    onSmallDisk,
    "sh",
    ...inSandbox("echo ran"),
  ]);
  assert.equal(stdout, "125\n");
  assert.match(stderr, /Could not copy .*No space left.*Free some space/s);
});
