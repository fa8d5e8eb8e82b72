import assert from "node:assert/strict";
import fs from "node:fs";

import { Machine } from "../support/machine.js";
import { inSandbox, sandboxTest } from "../support/sandbox.js";

sandboxTest("coverage and --output come back, also after a failure, and one line names what did not", (t) => {
  const machine = new Machine(t, { files: { "coverage/old": "old", "a.snap": "old", same: "same\n" } });
  const script =
    "rm -r coverage; mkdir -p coverage out/deep; echo c > coverage/new; echo o > out/deep/o; echo new > a.snap; echo same > same; exit 3";
  const { status, stdout, stderr } = machine.run(inSandbox(script, "--output", "out"));
  assert.deepEqual([status, stdout], [3, ""]);
  assert.deepEqual(
    ["coverage/new", "coverage/old", "out/deep/o", "a.snap"].map((name) => machine.read(name)),
    ["c\n", "old", "o\n", "old"],
  );
  assert.match(stderr, /^stricttest: the run changed "a.snap" in [^\n]*--output[^\n]*\n$/);
});

sandboxTest("nothing comes back through a link, or outside the project", (t) => {
  const machine = new Machine(t);
  machine.link(machine.home, "link");
  for (const output of ["..", machine.home, "link/x", ".git/hooks"])
    assert.equal(machine.run(inSandbox("true", "--output", output)).status, 2);
  machine.ok(inSandbox(`ln -s ${machine.home} coverage`));
  assert.ok(!fs.existsSync(machine.path("coverage")));
  machine.link(machine.home, "coverage");
  const { status, stderr } = machine.run(inSandbox("rm coverage; mkdir coverage; echo lost > coverage/.npmrc"));
  assert.deepEqual([status, /through a symbolic link/.test(stderr)], [125, true]);
});

sandboxTest("a copy-back that fails says so, fails the run and loses nothing", (t) => {
  const machine = new Machine(t, { files: { "coverage/report": "old" } }).becomeOrdinaryUser();
  fs.chmodSync(machine.path("coverage"), 0o555);
  const { status, stderr } = machine.run(inSandbox("echo new > coverage/report"));
  assert.deepEqual([status, machine.read("coverage/report")], [125, "old"]);
  assert.match(stderr, /Could not copy back .*coverage\/report/);
});

sandboxTest("a file that the developer edits during the run is not overwritten", async (t) => {
  const machine = new Machine(t, { files: { "a.snap": "old" } });
  const running = machine.start(inSandbox("echo run > a.snap; echo ready; sleep 0.05; cat", "--output", "a.snap"));
  await running.until(/ready/);
  machine.write({ "a.snap": "edited" });
  running.child.stdin.end();
  await running.ended;
  assert.equal(machine.read("a.snap"), "edited");
  assert.match(running.output, /was not copied back/);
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
