import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";

import { isRoot, Machine } from "../support/machine.js";
import { bwrap, manyFiles, replaceBubblewrap, sandboxTest, stricttest } from "../support/sandbox.js";

/** A server of the machine. */
async function serve(path) {
  const server = net.createServer((socket) => socket.destroy()).listen({ path, writableAll: true });
  await once(server, "listening");
  return server.unref();
}

/** Waits for stdin to end, and prints what becomes of a connection to each of `data` and to a server of its own. */
async function connectToEach({ data, fs, os }) {
  const net = await import("node:net");
  console.log("ready");
  await process.stdin.toArray();
  fs.symlinkSync(data[0], `${os.tmpdir()}/link`);
  const own = net.createServer((socket) => socket.destroy()).on("error", () => {});
  own.listen(`${os.tmpdir()}/own`).unref();
  process.chdir(os.tmpdir());
  const outcomes = [];
  for (const path of [...data, "link", "own", `/proc/self/fd/${fs.openSync(".")}/own`]) {
    outcomes.push(
      await new Promise((resolve) => {
        net.connect(path, () => resolve("reached")).on("error", (error) => resolve(error.code));
      }),
    );
  }
  console.log(...outcomes);
}

for (const user of isRoot ? ["root", "an ordinary user"] : ["an ordinary user"]) {
  sandboxTest(`${user} reaches no socket in a folder that is shown, even one made during the run`, async (t) => {
    const shown = { "../data/deep/er/a": "", "../python/a.py": "", "../tool/bin/a": "#!", "../tool/lib/a": "" };
    const machine = new Machine(t, { files: { ...shown, ...manyFiles("node_modules/big") } });
    const paths = ["../data/deep/er/s", "../python/s", "../tool/lib/s", "node_modules/big/s"];
    const data = paths.map((name) => machine.path(name));
    const file = machine.module(connectToEach, { data });
    if (user !== "root") machine.becomeOrdinaryUser();
    const env = { PYTHONPATH: machine.path("../python"), PATH: `${machine.path("../tool/bin")}:${machine.env.PATH}` };
    const early = await serve(data[0]);
    const running = machine.start(stricttest("run", "--read", "../data", "--", "node", file), { env });
    await running.until(/ready/);
    const servers = [early, ...(await Promise.all(data.slice(1).map(serve)))];
    running.child.stdin.end();
    await running.ended;
    servers.forEach((server) => server.close());
    assert.match(running.output, /^ready\nEACCES EACCES EACCES (ECONNREFUSED|ENOENT) EACCES reached reached\n$/);
  });
}

sandboxTest("a datagram does not reach the machine's socket, and reaches the run's own", async (t) => {
  const machine = new Machine(t, { files: { "../data/a": "" } });
  const bind = "use Socket; socket(S, AF_UNIX, SOCK_DGRAM, 0); bind(S, pack_sockaddr_un($ARGV[0])) or die; $| = 1;";
  const send = 'print send(S, "x", 0, pack_sockaddr_un($_)) ? "sent " : "refused " for @ARGV';
  const socket = machine.path("../data/s");
  const server = machine.start(["perl", "-e", `${bind} print "ready"; <STDIN>`, socket]);
  await server.until(/ready/);
  const client = (own) => ["perl", "-e", bind + send, `${machine.tmp}/${own}`, socket];
  const outcomes = [client("a"), stricttest("run", "--read", "../data", "--", ...client("b"))].map(
    (command) => machine.run(command).output,
  );
  server.child.stdin.end();
  await server.ended;
  assert.deepEqual(outcomes, ["sent sent ", "sent refused "]);
});

sandboxTest("where calls cannot be checked, as under another supervisor, there are no unix sockets", async (t) => {
  const machine = new Machine(t, { files: { "../data/a": "" } });
  // A filter under which seccomp() gives EBUSY when it is asked for a listener. Each step is code, jumps and value.
  const steps = [
    [0x20, 0, 0, 0],
    [0x15, 0, 3, process.arch === "x64" ? 317 : 277],
    [0x20, 0, 0, 24],
    [0x45, 0, 1, 8],
    [0x06, 0, 0, 0x50010],
    [0x06, 0, 0, 0x7fff0000],
  ];
  const words = steps.flatMap(([code, yes, no, value]) => [code | (yes << 16) | (no << 24), value]);
  fs.writeFileSync(machine.path("../filter"), new Uint32Array(words));
  replaceBubblewrap(machine, `exec ${bwrap} --seccomp 3 "$@" 3< ../filter`);
  const server = await serve(machine.path("../data/s"));
  const file = machine.module(connectToEach, { data: [server.address()] });
  const { stdout, stderr } = machine.run(stricttest("run", "--read", "../data", "--", "node", file));
  server.close();
  assert.equal(stdout, "ready\nEPERM EPERM EPERM EPERM\n");
  assert.match(stderr, /unix sockets.*there are none/);
});
