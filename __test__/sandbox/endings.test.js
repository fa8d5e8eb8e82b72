import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { contentsOf, Machine } from "../support/machine.js";
import { inSandbox, manyFiles, replaceBubblewrap, sandboxTest, stricttest } from "../support/sandbox.js";

/** The processes of this machine that have `marker` in their command line. */
const processesWith = (marker) =>
  fs.globSync("/proc/[0-9]*/cmdline").filter((file) => {
    try {
      return fs.readFileSync(file, "utf8").includes(marker);
    } catch {
      return false;
    }
  });

for (const options of [[], ["--no-sandbox"]]) {
  const way = options.length ? "without the sandbox" : "in the sandbox";

  sandboxTest(`${way}, the exit code is the command's, and arguments stay text`, (t) => {
    const machine = new Machine(t);
    const code = (...command) => machine.run(stricttest("run", ...options, "--", ...command)).status;
    assert.deepEqual(
      [code("sh", "-c", "exit 7"), code("sh", "-c", "kill -9 $$"), code("missing"), code("./package.json")],
      [7, 137, 127, 126],
    );
    const words = ["a b", "$(x)", "", "--copy", "é\n"];
    assert.equal(
      machine.ok(stricttest("run", ...options, "--", "printf", "%s|", ...words)).output,
      `${words.join("|")}|`,
    );
  });

  sandboxTest(`${way}, the command starts with no signal ignored`, (t) => {
    assert.match(new Machine(t).ok(inSandbox("grep SigIgn /proc/self/status", ...options)).stdout, /:\s0+\n/);
  });

  sandboxTest(`${way}, a signal reaches the command, which can clean up`, async (t) => {
    const machine = new Machine(t);
    for (const signal of ["SIGINT", "SIGTERM"]) {
      const script = `process.on("${signal}", () => setTimeout(() => process.exit(9), 20)); console.log("ready"); process.stdin.resume()`;
      const running = machine.start(stricttest("run", ...options, "--", "node", "-e", script));
      await running.until(/ready/);
      running.child.kill(signal);
      assert.equal(await running.ended, 9);
    }
  });
}

sandboxTest("on a terminal the command has the keyboard, and gets Ctrl-C once", async (t) => {
  const machine = new Machine(t);
  machine.module(() => {
    let count = 0;
    process.on("SIGINT", () => (count++, setTimeout(() => process.exit(40 + count), 100)));
    process.stdin.once("data", (line) => console.log(`read ${String(line).trim()}`));
    console.log("terminal:", process.stdin.isTTY && process.stdout.isTTY && process.stderr.isTTY);
  });
  const running = machine.start(
    ["script", "-qec", "exec node_modules/.bin/stricttest run -- node subject.js", "/dev/null"],
    { env: { NO_COLOR: "1" } },
  );
  await running.until(/terminal: true/);
  running.child.stdin.write("keys\n");
  await running.until(/read keys/);
  running.child.stdin.write("\x03");
  assert.equal(await running.ended, 41);
});

sandboxTest("no process outlives the run", (t) => {
  const machine = new Machine(t);
  machine.ok(inSandbox(`setsid sh -c 'sleep 100; : ${machine.root}' >/dev/null 2>&1 & sleep 0.1`));
  assert.deepEqual(processesWith(machine.root), []);
});

sandboxTest("a killed run takes its processes along, and a later run removes its scratch files", async (t) => {
  const machine = new Machine(t, { files: manyFiles("node_modules/big") }).becomeOrdinaryUser();
  const before = contentsOf(machine.project);
  const running = machine.start(inSandbox(`rm package.json; echo ready; sleep 100; : ${machine.root}`));
  await running.until(/ready/);
  running.child.kill("SIGKILL");
  await running.ended;
  while (processesWith(machine.root).length > 0) await sleep(10, undefined, { signal: t.signal });
  machine.ok(inSandbox("true"));
  assert.deepEqual([machine.leftovers(), contentsOf(machine.project)], [[], before]);
});

sandboxTest("inside a verified sandbox, run starts the command directly", (t) => {
  assert.equal(
    new Machine(t).ok(inSandbox("node_modules/.bin/stricttest run -- touch made; ls made")).stdout,
    "made\n",
  );
});

sandboxTest("a bubblewrap that says more than a pipe holds does not hang the run", (t) => {
  const machine = new Machine(t);
  replaceBubblewrap(machine, "yes 'bwrap: no' | head -c 300000 >&2; exit 1");
  const { status, stderr } = machine.run(inSandbox("true"));
  assert.deepEqual([status, stderr.match(/bwrap: no/g).length], [125, 1]);
});

sandboxTest("a signal ends a run whose bubblewrap never gets ready", async (t) => {
  const machine = new Machine(t);
  replaceBubblewrap(machine, "echo stuck; exec sleep 100");
  const running = machine.start(inSandbox("true"));
  await running.until(/stuck/);
  running.child.kill("SIGTERM");
  assert.equal(await running.ended, 143);
});

sandboxTest("a home that a floor inside was told to keep is at the path that it printed", (t) => {
  const machine = new Machine(t, { env: { STRICTTEST_KEEP_HOME: "1" } });
  const file = machine.module(({ fs, isolate, os, test }) => {
    test("writes", (t) => {
      isolate(t);
      fs.writeFileSync(`${os.homedir()}/evidence`, "kept");
    });
  });
  const [, home] = machine.ok(stricttest("run", "--", "node", file)).stderr.match(/keeping the home (.*)/);
  assert.equal(machine.read(`${home}/evidence`), "kept");
  fs.rmSync(home, { recursive: true });
});
