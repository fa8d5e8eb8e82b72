import assert from "node:assert/strict";
import fs from "node:fs";

import { compiled, guard, guardTest, inGuard } from "../support/guard.js";
import { Machine, needs, REAL } from "../support/machine.js";
import { sandboxTest, stricttest } from "../support/sandbox.js";

function assertRefused(machine, prefix, cause) {
  const refused = machine.run([...prefix, ...inGuard("touch ran")]);
  assert.deepEqual([refused.status, fs.existsSync(machine.path("ran"))], [125, false], refused.output);
  assert.match(refused.stderr, cause);
  assert.equal(refused.stderr.trim().split("\n").length, 2, "the cause, and the fix");

  const bare = machine.ok([...prefix, ...inGuard('echo "${GITHUB_TOKEN-none} $HOME"', "--if-available")]);
  assert.ok(bare.stdout.startsWith(`none ${machine.tmp}/`), bare.stdout);
  assert.match(bare.stderr, /^stricttest: .* without the guard.*\n$/);
}

for (const [missing, cause] of Object.entries({
  seccomp: /needs a seccomp filter/,
  capset: /could not give up its capabilities/,
  memory: /may not read.*ptrace_scope/s,
  sock_diag: /whose server.*modprobe tcp_diag/s,
  "room for a supervisor": /Another supervisor/,
})) {
  guardTest(`without ${missing} the command does not run, unless that was asked for`, (t) => {
    const machine = new Machine(t);
    assertRefused(machine, [compiled(machine, "lacking"), missing], cause);
  });
}

guardTest("nor does it with the /proc of another namespace", needs("mounts"), (t) => {
  assertRefused(new Machine(t), ["unshare", "--map-root-user", "--pid", "--fork"], /Mount \/proc/);
});

guardTest("a shortage of descriptors is no reason to run without walls", (t) => {
  const machine = new Machine(t, { files: { "a.js": "work" } });
  const command = inGuard("cat ../home/.npmrc; rm a.js", "--if-available");
  const results = [];
  for (let limit = 40; limit > 16; limit--) {
    results.push(machine.run(["sh", "-c", `ulimit -n ${limit}; exec "$@"`, "sh", ...command]));
  }
  const output = results.map((result) => result.output).join("");
  assert.doesNotMatch(output, new RegExp(`without the guard|panic|${REAL}`));
  assert.match(output, /Raise the limit on processes, open files/);
  assert.equal(machine.read("a.js"), "work");
  // A run with no descriptor to spare cannot remove its folders, and the next one does.
  machine.ok(inGuard("true"));
});

guardTest("it does not start in the home, where there is no project", (t) => {
  const machine = new Machine(t);
  const [node, command, ...rest] = inGuard("cat .npmrc", "--if-available");
  const { status, stdout } = machine.run([node, machine.path(command), ...rest], { cwd: "~/" });
  assert.deepEqual([status, stdout], [125, ""]);
});

guardTest("a wrong option is named, and the command does not run", (t) => {
  const machine = new Machine(t);
  for (const [option, message] of [
    ["--write=~", /whole home/],
    ["--write=..", /whole home/],
    ["--write=~/*.json", /glob outside the project/],
    ["--write=/no-such-folder/a", /Create a folder there first/],
    ["--write=src/[a", /no valid glob/],
    ["--read=missing", /missing/],
    ["--connect=postgres:secret@db", /must be a local port/],
    ["--output=a", /--output/],
  ]) {
    const { status, stdout, stderr } = machine.run(inGuard("echo ran", option, "--if-available"));
    assert.deepEqual([status, stdout], [2, ""], option);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /secret/);
  }
  assert.equal(machine.run(inGuard("echo ran", "--report=package.json/a")).stdout, "");
});

guardTest("exit codes and arguments pass through", (t) => {
  const scripts = { test: "stricttest guard -- printf '%s,'" };
  const machine = new Machine(t, { files: { "package.json": { scripts }, plain: "" } });
  const commands = [["sh", "-c", "exit 7"], ["sh", "-c", "kill -KILL $$"], ["no-such-command"], ["./plain"], []];
  assert.deepEqual(
    commands.map((command) => machine.run(guard([], ...command)).status),
    [7, 137, 127, 126, 2],
  );
  const env = { npm_config_cache: machine.path("../cache"), npm_config_update_notifier: "false" };
  assert.equal(machine.ok(["npm", "test", "-s", "--", "-u", "--strict", "a b"], { env }).stdout, "-u,--strict,a b,");
});

guardTest("a command keeps its name, and a script on the PATH needs no #!", (t) => {
  const machine = new Machine(t, { files: { "bin/plain": "echo ran" } });
  fs.chmodSync(machine.path("bin/plain"), 0o755);
  const env = { PATH: `${machine.path("bin")}:${machine.env.PATH}` };
  assert.equal(machine.ok(guard([], "sh", "-c", "echo $0")).stdout, "sh\n");
  // Only glibc gives such a script to the shell.
  if (process.report.getReport().header.glibcVersionRuntime) {
    assert.equal(machine.ok(guard([], "plain"), { env }).stdout, "ran\n");
  }
});

guardTest("inside the guard, guard starts its command and run says why it cannot", (t) => {
  const machine = new Machine(t);
  assert.equal(machine.run(guard([], ...inGuard("exit 7"))).status, 7);
  const { status, stderr } = machine.run(guard([], ...stricttest("run", "--", "true")));
  assert.equal(status, 125);
  assert.match(stderr, /inside the guard/);
});

sandboxTest("inside the sandbox, guard starts its command", (t) => {
  assert.equal(new Machine(t).run(stricttest("run", "--", ...inGuard("exit 7"))).status, 7);
});
