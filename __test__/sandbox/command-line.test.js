import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Machine } from "../support/machine.js";
import { inSandbox, replaceBubblewrap, sandboxTest, stricttest } from "../support/sandbox.js";

test("--help and --version work, and wrong usage exits 2 with nothing on stdout", (t) => {
  const machine = new Machine(t);
  assert.match(machine.ok(stricttest("--help")).stdout, /stricttest init .*stricttest run .*stricttest doctor/s);
  assert.equal(
    machine.ok(stricttest("--version")).stdout.trim(),
    JSON.parse(machine.read("node_modules/stricttest/package.json")).version,
  );
  for (const [line, message] of [
    ["", /command is missing/],
    ["rnu", /use init, guard, run or doctor/],
    ["run --", /needs a command/],
    ["run --kepe X -- true", /--kepe/],
    ["run --keep -- true", /--keep/],
    ["run --keep GH_TOKEN -- true", /never reaches a test/],
    ["run --preserve npm -- true", /npmCache/],
    ["doctor x", /unexpected/],
    ["init --force", /--force/],
    ["guard -c", /-c/],
    ["run --write a -- true", /--write/],
    ["guard --write !a -- true", /cannot be negated.*name that part in read/s],
    ["run --hide !a -- true", /cannot be negated/],
  ]) {
    const { status, stdout, stderr } = machine.run(stricttest(...line.split(" ").filter(Boolean)));
    assert.deepEqual([status, stdout], [2, ""], line);
    assert.match(stderr, message);
  }
});

test("a word that the shell's glob left after an option's value is refused, and not run", (t) => {
  const machine = new Machine(t, {
    files: { "scripts/a.sh": "#!/bin/sh", "scripts/deploy.sh": "#!/bin/sh\ntouch deployed" },
  });
  const expanded = ["--read", "scripts/a.sh", "scripts/deploy.sh"];
  for (const line of [
    ["guard", ...expanded, "--", "true"],
    ["guard", ...expanded, "--strict", "-c", "true"],
    ["run", "--no-sandbox", ...expanded, "--", "true"],
  ]) {
    const { status, stderr } = machine.run(stricttest(...line));
    assert.deepEqual([status, fs.existsSync(machine.path("deployed"))], [2, false]);
    assert.match(stderr, /deploy\.sh.*--read takes one value/s);
  }
  const echo = (...line) => machine.ok(stricttest("run", "--no-sandbox", ...line)).stdout;
  assert.deepEqual([echo("echo", "a", "--"), echo("--keep", "A", "--", "echo", "a", "--")], ["a --\n", "a --\n"]);
});

test("a mistake in the options of package.json names its place", (t) => {
  for (const [config, message] of [
    [{ write: ["a", "!a/b"] }, /stricttest\.write\[1\] starts with "!"/],
    [{ strict: "local" }, /stricttest\.strict must be true, false or "ci"/],
    [{ ifAvailable: "ci" }, /stricttest\.ifAvailable must be true, false or "local"/],
  ]) {
    const { status, stderr } = new Machine(t, { config }).run(stricttest("guard", "--", "true"));
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

test("--no-sandbox gives the environment alone, and does not claim more", (t) => {
  const script = 'touch "$HOME/x"; echo "$GITHUB_TOKEN$HARMLESS$STRICTTEST_SANDBOX$STRICTTEST_HOME$GIT_AUTHOR_NAME"';
  assert.equal(new Machine(t).ok(inSandbox(script, "--no-sandbox")).stdout, "stricttest\n");
});

sandboxTest("only a run that fails names the secrets that were withheld", (t) => {
  const machine = new Machine(t);
  for (const options of [[], ["--no-sandbox"]]) {
    assert.equal(machine.ok(inSandbox("true", ...options)).stderr, "");
    assert.match(machine.run(inSandbox("false", ...options)).stderr, /^stricttest: withheld .*GITLAB_TOKEN/);
    assert.doesNotMatch(machine.run(inSandbox("false", "--keep", "GITLAB_TOKEN", ...options)).stderr, /GITLAB_TOKEN/);
  }
});

function refusal(machine, env) {
  const { status, stdout, stderr } = machine.run(stricttest("run", "--", "/bin/echo", "ran"), { env });
  assert.deepEqual([status, stdout], [125, ""]);
  return stderr;
}

test("without bubblewrap the command does not run, also with STRICTTEST_SANDBOX set by hand", (t) => {
  assert.match(
    refusal(new Machine(t), { PATH: "/missing", STRICTTEST_SANDBOX: "1" }),
    /apt-get install bubblewrap.*--no-sandbox/s,
  );
});

test("each way in which bubblewrap fails gets its fix", (t) => {
  for (const [said, fix] of [
    ["setting up uid map: Permission denied", /Ubuntu 24\.04.*apparmor.*GitHub Actions.*sysctl.*Docker/s],
    ["loopback: Failed RTM_NEWADDR: Operation not permitted", /apparmor/],
    ["Can't mount proc on /newroot/proc: Operation not permitted", /systempaths=unconfined/],
  ]) {
    const machine = new Machine(t);
    replaceBubblewrap(machine, `echo "bwrap: ${said}" >&2; exit 1`);
    assert.match(refusal(machine), fix);
  }
});

sandboxTest("a system that really forbids user namespaces gets the fix", (t) => {
  const forbid = 'echo 0 > /proc/sys/user/max_user_namespaces; exec setpriv --bounding-set -all "$@"';
  const { status, stdout, stderr } = new Machine(t).run([
    "unshare",
    "--map-root-user",
    "sh",
    "-ec",
    forbid,
    "sh",
    ...inSandbox("echo ran"),
  ]);
  assert.deepEqual([status, stdout], [125, ""], stderr);
  assert.match(stderr, /forbids unprivileged user namespaces/);
});

test("a bwrap that isolates nothing is noticed before the command runs", (t) => {
  const machine = new Machine(t);
  const addon = fs.globSync(machine.path("node_modules/stricttest/*.node"))[0];
  replaceBubblewrap(machine, `while [ "$1" != -- ]; do shift; done; exec "$2" "$3" "$4" ${addon} "$6" "$7"`);
  assert.match(refusal(machine), /the kernel does not confirm/);
});
