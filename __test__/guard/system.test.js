import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";

import { guardTest, inGuard, passesGuarded, reported, succeeding } from "../support/guard.js";
import { Machine, needs, REAL } from "../support/machine.js";

guardTest("the rest of the disk can be read and not changed", (t) => {
  const machine = new Machine(t, { files: { "../other/a": "", "../plain": "" } });
  const allowed = [
    "cat ../other/a ../plain /etc/passwd",
    "echo > /dev/null; head -c 1 /dev/urandom",
    "echo 500 > /proc/self/oom_score_adj",
  ];
  const refused = [
    "echo > ../other/a",
    "rm ../plain",
    "mkdir ../other/new",
    "touch ../new",
    "cat /etc/shadow",
    `echo 500 > /proc/${process.pid}/oom_score_adj`,
  ];
  assert.deepEqual(succeeding(machine, [...refused, ...allowed]), allowed);
});

guardTest("a file that appears beside the home during the run can be read", async (t) => {
  const machine = new Machine(t);
  const running = machine.start(inGuard("echo ready; read go; cat ../late/a; ls ../late"));
  await running.until(/ready/);
  machine.write({ "../late/a": "there\n" });
  running.child.stdin.end("go\n");
  assert.deepEqual([await running.ended, running.output], [0, "ready\nthere\na\n"]);
});

guardTest("the environments of other processes, the supervisor included, cannot be read", (t) => {
  const other = spawn("sleep", ["60"], { env: { PATH: process.env.PATH, TOKEN: REAL } });
  t.after(() => other.kill());
  const script = `cat /proc/${other.pid}/environ /proc/$PPID/environ /proc/$PPID/task/*/environ /proc/$$/environ || true`;
  const { stdout, targets } = reported(new Machine(t), inGuard(script));
  assert.match(stdout, /TMPDIR=/);
  assert.doesNotMatch(stdout, new RegExp(REAL));
  assert.deepEqual(targets, []);
});

guardTest(
  "root keeps no capability that gets past the walls, and works in another user's checkout",
  needs("root"),
  (t) => {
    const machine = new Machine(t);
    fs.chownSync(machine.project, 1234, 1234);
    const lines = ["touch own && chown 1234 own", "mknod disk b 7 0", "chroot / true"];
    assert.deepEqual(succeeding(machine, lines), [lines[0]]);
  },
);

guardTest("standard descriptors can be opened again, and no other one is inherited", (t) => {
  const machine = new Machine(t, { files: { "../own/input": "in\n" } });
  machine.env.HOME = machine.path("../own");
  const command = inGuard("cat /dev/stdin >> /dev/stdout; ! echo > /dev/stdin; ! cat <&7");
  machine.ok(["sh", "-c", '"$@" < ../own/input > ../own/log 7< ../own/input', "sh", ...command]);
  assert.deepEqual([machine.read("../own/log"), machine.read("../own/input")], ["in\n", "in\n"]);
});

guardTest("a test's own terminal works", (t) => {
  assert.match(new Machine(t).ok(inGuard("script -qec tty /dev/null", "--strict")).stdout, /^\/dev\/pts\/\d+/);
});

guardTest("a test's own ssh-agent works", { skip: spawnSync("ssh-agent", ["-?"]).error && "needs ssh-agent" }, (t) => {
  assert.match(new Machine(t).ok(inGuard("ssh-agent ssh-add -l || true", "--strict")).stdout, /no identities/);
});

guardTest("root is told that it cannot fill a folder of the system, as other users are", (t) => {
  const { blocked } = passesGuarded(new Machine(t), ({ assert, fs, os }) => {
    const toFill = fs.constants.W_OK | fs.constants.X_OK;
    assert.throws(() => fs.accessSync("/var/lib", toFill), { code: "EACCES" });
    for (const folder of [".", os.tmpdir(), "/dev/shm"]) fs.accessSync(folder, toFill);
  });
  assert.deepEqual(blocked, []);
});

guardTest("the caches of a project that is gone are removed", (t) => {
  const machine = new Machine(t, { files: { "../gone/package.json": {} } });
  const [node, command, ...rest] = inGuard("mkdir $TMPDIR/node-compile-cache");
  for (const cwd of ["../gone", "."]) machine.ok([node, machine.path(command), ...rest], { cwd });
  const kept = () => fs.readdirSync(`${machine.tmp}/.stricttest-${process.getuid()}`).length;
  assert.equal(kept(), 2);
  fs.rmSync(machine.path("../gone"), { recursive: true });
  machine.ok(inGuard("true"));
  assert.equal(kept(), 1);
});

guardTest("the caches of jest and tsx last from run to run, at the same path, and nothing else does", (t) => {
  const machine = new Machine(t);
  const caches = [`jest_${process.getuid().toString(36)}`, `tsx-${process.getuid()}`];
  const first = machine.ok(inGuard(`cd $TMPDIR; pwd; mkdir ${caches.join(" ")} litter; touch ${caches[0]}/a`)).stdout;
  const second = machine.ok(inGuard("cd $TMPDIR; pwd; find * | sort")).stdout;
  assert.equal(second, `${first}${caches[0]}\n${caches[0]}/a\n${caches[1]}\n`);
  assert.equal(fs.existsSync(first.trim()), false);
});
