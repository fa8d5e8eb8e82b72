// Each list of calls is also tried where the guard allows it or is absent, so that a refusal is known to be the guard's.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";

import { compiled, guard, guardTest, inGuard, withCheckout } from "../support/guard.js";
import { Machine, needs } from "../support/machine.js";

const linesOf = ({ stdout }) => stdout.split("\n").filter(Boolean);

guardTest("no unusual call changes a protected file", (t) => {
  const machine = withCheckout(t, { "a.js": "work" }, { "dist/a.js": "built" });
  const program = compiled(machine, "unusual-calls");
  const tried = (file) => linesOf(machine.ok(guard([], program, "file", file)));
  const before = fs.statSync(machine.path("a.js")).ctimeMs;
  assert.deepEqual(tried("a.js"), []);
  assert.deepEqual(tried("../home/.npmrc"), []);
  assert.deepEqual([machine.read("a.js"), fs.statSync(machine.path("a.js")).ctimeMs], ["work", before]);

  const guarded = tried("dist/a.js");
  fs.rmSync(machine.path("dist/linked"));
  const bare = linesOf(machine.ok([program, "file", "dist/a.js"]));
  assert.deepEqual(guarded, bare);
  assert.ok(bare.length >= 12 && bare.includes("from a deleted folder"), bare.join());
});

guardTest("no unusual call reaches the developer's servers", async (t) => {
  const [tcp, udp] = [
    createServer((socket) => socket.destroy()).listen(0, "127.0.0.1"),
    createSocket("udp4").bind(0, "127.0.0.1"),
  ];
  t.after(() => [tcp, udp].forEach((server) => server.close()));
  await Promise.all([once(tcp, "listening"), once(udp, "listening")]);
  const machine = new Machine(t);
  const program = compiled(machine, "unusual-calls");
  for (const [kind, server, calls] of [
    ["tcp", tcp, ["connect", "sendto", "sendmsg"]],
    ["udp", udp, ["connect", "sendto", "sendmsg", "sendmmsg"]],
  ]) {
    const port = String(server.address().port);
    assert.deepEqual(linesOf(machine.ok(guard([], program, kind, port))), []);
    assert.deepEqual(linesOf(machine.ok(guard(["--connect", port], program, kind, port))), calls);
  }
});

guardTest("no call that would go around the guard is open", needs("mounts"), (t) => {
  const machine = new Machine(t);
  const escapes = [compiled(machine, "unusual-calls"), "escapes", "-"];
  // As root of a network of its own, the kernel has no reason to refuse these two. It may be built without the others.
  const script = 'echo 0 0 > /proc/sys/net/ipv4/ping_group_range; exec "$@"';
  const tried = (command) =>
    linesOf(
      machine.ok([
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-ec",
        `ip link set lo up; ${script}`,
        "sh",
        ...command,
      ]),
    );
  const bare = tried(escapes);
  assert.ok(bare.includes("raw socket") && bare.includes("ping socket"), bare.join());
  assert.deepEqual(tried(guard([], ...escapes)), []);
});

guardTest("no unusual call signals another process", (t) => {
  const other = spawn("sleep", ["60"]);
  t.after(() => other.kill());
  const machine = new Machine(t);
  const program = compiled(machine, "unusual-calls");
  assert.equal(linesOf(machine.ok([program, "process", String(other.pid)])).length, 8);
  const tried = (target) => linesOf(machine.ok(inGuard(`node_modules/.bin/unusual-calls process ${target}; true`)));
  assert.deepEqual([tried(other.pid), tried("$PPID")], [[], []]);
  assert.equal(tried("$$").length, 8);
});
