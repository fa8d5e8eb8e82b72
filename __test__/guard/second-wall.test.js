// What Landlock would close is closed without it too. `.ci/run` also runs all the guard's other tests without it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";

import { compiled, guard, guardTest, inGuard, withCheckout } from "../support/guard.js";
import { Machine, needs, REAL } from "../support/machine.js";

const linesOf = ({ stdout }) => stdout.split("\n").filter(Boolean);

/** A process of the developer's, which has a deleted file open. */
async function startOutsider(t, machine, prefix = []) {
  const script = `echo ${REAL} > ../gone; exec 7< ../gone; rm ../gone; echo "id $$ ."; exec sleep 120`;
  const running = machine.start([...prefix, "sh", "-c", script]);
  t.after(() => running.child.kill());
  return (await running.until(/id (\d+) \./))[1];
}

for (const lacked of ["landlock", "landlock switched on", "landlock that holds", "landlock that lets the project in"]) {
  guardTest(`without ${lacked} the guard starts in silence, and holds`, (t) => {
    const machine = withCheckout(t, { "a.js": "committed" }, { "new.js": "work" });
    const run = (...args) => machine.run([compiled(machine, "lacking"), lacked, ...inGuard(...args)]);
    const quiet = run("cat a.js; ls / > /dev/null", "--strict", "--if-available");
    assert.deepEqual([quiet.status, quiet.output], [0, "committed"]);
    const careless = run("cat ../home/.npmrc || rm -rf new.js ../home/.myapp || echo ran", "--if-available");
    assert.deepEqual([careless.stdout, machine.read("new.js")], ["ran\n", "work"]);
  });
}

for (const walls of ["as the machine is", "without Landlock"]) {
  /** Gives the test a machine, and `run` for a command on it. */
  const bothWays = (name, options, fn) =>
    guardTest(`${name}, ${walls}`, options, (t) => {
      const machine = new Machine(t);
      const prefix = walls === "without Landlock" ? [compiled(machine, "lacking"), "landlock"] : [];
      return fn(t, machine, (command) => machine.run([...prefix, ...command]));
    });

  bothWays("a link that an earlier run left in a cache does not lead into the home", {}, (t, machine, run) => {
    const link = "$TMPDIR/node-compile-cache/link";
    assert.equal(run(inGuard(`mkdir $TMPDIR/node-compile-cache; ln -s ${machine.home} ${link}`)).status, 0);
    const { stdout, stderr } = run(inGuard(`test -L ${link} && echo there; cat ${link}/.npmrc`));
    assert.equal(stdout, "there\n");
    assert.match(stderr, /Permission denied/);
  });

  bothWays("nor does a link whose own path is too long to look at", {}, (t, machine, run) => {
    const subject = machine.module(({ assert, fs, os, real }) => {
      const [short, long] = [100, 250].map((length) => "n".repeat(length));
      process.chdir(os.tmpdir());
      while (process.cwd().length < 3900) {
        fs.mkdirSync(short);
        process.chdir(short);
      }
      fs.symlinkSync(real.home, long);
      assert.throws(() => fs.readFileSync(`${long}/.npmrc`));
      fs.unlinkSync(long);
    });
    const { status, output } = run(guard([], "node", subject));
    assert.equal(status, 0, output);
  });

  bothWays("a script does not get a private program as its interpreter", {}, (t, machine, run) => {
    machine.write({ "~/private/.keep": "", script: `#! ${machine.path("~/private/sh")} -e\necho ran` });
    fs.copyFileSync("/bin/sh", machine.path("~/private/sh"));
    assert.equal(machine.ok(["./script"]).stdout, "ran\n");
    const { stdout, stderr } = run(inGuard("./script"));
    assert.equal(stdout, "");
    assert.match(stderr, /Permission denied/);
  });

  bothWays("/proc shows what another process has open only if it is the run's", {}, async (t, machine, run) => {
    const readable = `for entry in fd/7 fdinfo/7 maps auxv environ root/etc/passwd ns/net status; do
      if (: < /proc/$1/$entry) 2>/dev/null; then echo $entry; fi; done`;
    const tried = (id) => linesOf(run(inGuard(`exec 7< package.json; set -- ${id}; ${readable}`)));
    assert.deepEqual(tried(await startOutsider(t, machine)), ["status"]);
    assert.equal(tried("$$").length, 8);
  });

  bothWays("only the run's own processes can be traced", {}, async (t, machine, run) => {
    const program = compiled(machine, "unusual-calls");
    const tried = (script) => linesOf(run(inGuard(script)));
    assert.deepEqual(tried(`${program} trace ${await startOutsider(t, machine)}; ${program} trace $PPID`), []);
    // Under Yama a process may trace only its descendants, and Docker refuses pidfd_getfd.
    const own = tried(`sleep 120 & exec ${program} trace $!`).filter((call) => call !== "pidfd_getfd");
    assert.deepEqual(own, ["read memory", "write memory", "O_PATH", "chdir", "ptrace"]);
  });

  bothWays("nothing can be mounted, and no outside namespace entered", needs("mounts"), async (t, machine, run) => {
    const outsider = await startOutsider(t, machine, ["unshare", "--map-root-user"]);
    const command = [compiled(machine, "unusual-calls"), "mount", outsider];
    assert.deepEqual(linesOf(machine.ok(command)), ["setns", "open_tree", "fsopen", "mount"]);
    const { status, stdout } = run(guard([], ...command));
    assert.deepEqual([status, stdout], [0, ""]);
  });
}

guardTest("before Linux 5.19, a rename that a signal interrupts happens once, and succeeds", async (t) => {
  const machine = new Machine(t);
  const subject = machine.module(({ fs }) => {
    // The supervisor judges each entry of a folder that moves, so several signals come meanwhile.
    fs.mkdirSync("0");
    for (let i = 0; i < 2000; i++) fs.writeFileSync(`0/${i}`, "");
    process.on("SIGWINCH", () => {});
    console.log(`id ${process.pid} .`);
    fs.readSync(0, Buffer.alloc(1));
    for (let i = 0; i < 5; i++) fs.renameSync(`${i}`, `${i + 1}`);
  });
  const lacking = [compiled(machine, "lacking"), "uninterrupted calls"];
  const running = machine.start([...lacking, ...guard(["--strict"], "node", subject)]);
  const [, id] = await running.until(/id (\d+) \./);
  // From outside, since a signal of the run's own would wait for the supervisor too.
  const sender = spawn("sh", ["-c", `while kill -WINCH ${id}; do sleep 0.01; done`]);
  t.after(() => sender.kill());
  running.child.stdin.end("go");
  assert.equal(await running.ended, 0, running.output);
  assert.equal(fs.readdirSync(machine.path("5")).length, 2000);
});
