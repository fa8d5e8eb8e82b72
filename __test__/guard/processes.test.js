import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";

import { guard, guardTest, inGuard, reported, withCheckout } from "../support/guard.js";
import { Machine, needs } from "../support/machine.js";

const isRunning = (pid) => fs.existsSync(`/proc/${pid}/cwd`);
const onTerminal = ["sh", "-c", 'exec script -qec "$COMMAND" /dev/null'];
const GUARD = "node node_modules/.bin/stricttest guard --";

guardTest("signals reach the run's own processes and groups, and no other", (t) => {
  const editor = spawn("sleep", ["60"], { detached: true });
  t.after(() => editor.kill());
  const script = `! kill ${editor.pid}; ! kill -TERM -${editor.pid}; kill -0 ${editor.pid}
    sleep 60 & kill $!; wait $! || echo $?
    setsid sleep 60 & until kill -TERM -$! 2>/dev/null; do :; done; wait $! || echo $?`;
  const { stdout, stderr, blocked } = reported(new Machine(t), inGuard(script));
  assert.deepEqual([stdout, isRunning(editor.pid)], ["143\n143\n", true]);
  assert.deepEqual(
    blocked.map(({ action, target, recipient, count }) => [action, target, recipient, count]),
    [["signal", String(editor.pid), "sleep", 2]],
  );
  assert.match(stderr, new RegExp(`signal +sleep, process ${editor.pid} `));
  assert.equal(new Machine(t).run(inGuard(`! kill ${editor.pid}`, "--strict", "--expect", "signal sleep")).status, 0);
});

guardTest("kill -1 reaches the run alone", needs("mounts"), (t) => {
  // In a namespace of its own, so that a failure here ends nothing else.
  const outside = 'sleep 60 & "$@"; kill -0 $! && echo alive';
  const inside = inGuard("sleep 60 & kill -TERM -1; wait $! || echo $?");
  const command = [
    "unshare",
    "--map-root-user",
    "--pid",
    "--fork",
    "--mount-proc",
    "sh",
    "-c",
    outside,
    "sh",
    ...inside,
  ];
  assert.equal(new Machine(t).ok(command).stdout, "143\nalive\n");
});

guardTest("on a terminal, kill 0 spares the shell that started the guard", (t) => {
  const env = { COMMAND: `${GUARD} sh -c 'kill 0; sleep 60'; echo "alive after $?"` };
  assert.match(new Machine(t).ok(onTerminal, { env }).stdout, /^alive after 143/m);
});

guardTest("no process outlives the run, and the report names those that were ended", (t) => {
  const script = `setsid sh -c 'trap "" TERM; echo $$ > pid; exec sleep 60' >/dev/null 2>&1 &
    until [ -s pid ]; do sleep 0.01; done; exit 3`;
  const machine = new Machine(t);
  const { status, stderr } = machine.run(inGuard(script));
  assert.deepEqual([status, isRunning(machine.read("pid").trim())], [3, false]);
  assert.match(stderr, /stricttest ended 1 process that was left running: sleep\n/);
});

guardTest("a child of the shell that became the supervisor is not the run's", (t) => {
  const machine = new Machine(t);
  const outside = 'sleep 60 >/dev/null 2>&1 & echo $! > pid; exec "$@"';
  machine.ok(["sh", "-c", outside, "sh", ...inGuard("! kill $(cat pid)")]);
  const pid = Number(machine.read("pid"));
  assert.ok(isRunning(pid));
  process.kill(pid);
});

guardTest("once the supervisor is killed, the run's calls fail", async (t) => {
  const machine = withCheckout(t, { "a.js": "work" });
  const subject = machine.module(async ({ fs, real, sleep }) => {
    const supervisor = process.ppid;
    console.log("ready");
    while (process.ppid === supervisor) await sleep(5);
    for (const file of ["a.js", `${real.home}/.npmrc`]) {
      await fs.promises.writeFile(file, "lost").catch((error) => console.log(error.code));
    }
  });
  const running = machine.start(guard([], "node", subject));
  await running.until(/ready/);
  running.child.kill("SIGKILL");
  await running.ended;
  assert.deepEqual([running.output, machine.read("a.js")], ["ready\nENOSYS\nENOSYS\n", "work"]);
  // The next run removes what that one left.
  machine.ok(inGuard("true"));
});

const INTERRUPTED = `process.on("SIGINT", () => (console.log("interrupted"), setTimeout(() => process.exit(42), 100)));
  console.log("ready"); setTimeout(() => {}, 60_000);`;

guardTest("a signal to the supervisor reaches the command once, and it gets to finish", async (t) => {
  const running = new Machine(t).start(guard([], "node", "-e", INTERRUPTED));
  await running.until(/ready/);
  running.child.kill("SIGINT");
  assert.deepEqual([await running.ended, running.output], [42, "ready\ninterrupted\n"]);
});

guardTest("so does Ctrl-C on a terminal", async (t) => {
  const machine = new Machine(t, { files: { "subject.cjs": INTERRUPTED } });
  const running = machine.start(onTerminal, { env: { COMMAND: `exec ${GUARD} node subject.cjs` } });
  await running.until(/ready/);
  running.child.stdin.write("\x03");
  assert.deepEqual([await running.ended, running.output.match(/interrupted/g).length], [42, 1]);
});

guardTest("a runner that reads Ctrl-Z itself suspends the whole job, and goes on after fg", async (t) => {
  const runner = `for (const pid of [process.ppid, process.pid]) process.kill(pid, "SIGTSTP"); console.log("went on");`;
  const job = `set -m; ${GUARD} node subject.cjs; echo "suspended $?"; fg`;
  const machine = new Machine(t, { files: { "subject.cjs": runner, "job.sh": job } });
  const running = machine.start(onTerminal, { env: { COMMAND: "bash job.sh" } });
  assert.equal(await running.ended, 0, running.output);
  assert.match(running.output, /suspended 148.*went on/s);
  assert.doesNotMatch(running.output, /blocked/);
});

guardTest("two runs at once keep to themselves", async (t) => {
  const machine = new Machine(t);
  const first = machine.start(inGuard('touch own $TMPDIR/own; echo "at $TMPDIR $$ ."; read go; rm own $TMPDIR/own'));
  const [, folder, pid] = await first.until(/at (\S+) (\d+) \./);
  const attempts = `for it in 'rm own' 'rm ${folder}/own' 'kill ${pid}'; do ! $it || echo $it; done; ls $TMPDIR`;
  assert.equal(machine.ok(inGuard(attempts)).stdout, "");
  first.child.stdin.end("go\n");
  assert.equal(await first.ended, 0, first.output);
});
