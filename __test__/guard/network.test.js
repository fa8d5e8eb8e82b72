import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";

import { guard, guardTest, passesGuarded, reported } from "../support/guard.js";
import { Machine, needs } from "../support/machine.js";
import { codeIn, rowsOf, section } from "../support/manual.js";

const NET = `import net from "node:net";
  import { once } from "node:events";
  export { once };
  export { createSocket } from "node:dgram";
  export const reach = (...to) => new Promise((done) => {
    const socket = net.connect(...to, () => done(socket.destroy() && "reached")).on("error", (error) => done(error.code));
  });
  export async function serve(...at) {
    const server = net.createServer((socket) => socket.destroy()).listen(...at).unref();
    await once(server, "listening");
    return server.address();
  }`;
const machineOf = (t, options) => new Machine(t, { ...options, files: { "net.js": NET } });

async function developers(t, ...at) {
  const server = createServer((socket) => socket.destroy()).listen(...at);
  t.after(() => server.close());
  await once(server, "listening");
  return server.address();
}

guardTest("the developer's servers are out of reach, by every address", async (t) => {
  const machine = machineOf(t);
  const { port } = await developers(t, 0);
  const sockets = [machine.path("../agent"), machine.path("in-project"), `\0${machine.root}`];
  for (const socket of sockets) await developers(t, socket);
  const { targets } = passesGuarded(
    machine,
    async ({ assert, data, fs }) => {
      const { reach, serve } = await import("./net.js");
      // A bind that fails gives the run nothing.
      for (const at of [data.port, ...data.sockets]) await assert.rejects(serve(at), { code: "EADDRINUSE" });
      for (const host of ["127.0.0.1", "127.0.0.2", "0.0.0.0", "::ffff:127.0.0.1", "localhost"]) {
        assert.equal(await reach(data.port, host), "ECONNREFUSED", host);
      }
      fs.symlinkSync(data.sockets[0], "link");
      for (const socket of [...data.sockets, "link"]) assert.equal(await reach(socket), "ECONNREFUSED", socket);
    },
    { data: { port, sockets } },
  );
  for (const target of [`127.0.0.1:${port}`, sockets[0], sockets[1], `@${machine.root}`]) {
    assert.ok(targets.includes(`connect ${target}`), `${target} in ${targets}`);
  }
});

guardTest("a server of the run's on the same port opens no other address", async (t) => {
  const { port } = await developers(t, 0, "127.0.0.1");
  passesGuarded(
    machineOf(t),
    async ({ assert, data }) => {
      const { reach, serve } = await import("./net.js");
      await serve(data, "127.0.0.2");
      const outcomes = await Promise.all(["127.0.0.2", "127.0.0.1", "0.0.0.0"].map((host) => reach(data, host)));
      assert.deepEqual(outcomes, ["reached", "ECONNREFUSED", "ECONNREFUSED"]);
    },
    { data: port },
  );
});

guardTest("a UDP port that the run shares with the developer stays closed", async (t) => {
  const metrics = createSocket({ type: "udp4", reuseAddr: true }).bind(0, "127.0.0.1");
  t.after(() => metrics.close());
  await once(metrics, "listening");
  passesGuarded(
    machineOf(t),
    async ({ assert, data }) => {
      const { createSocket } = await import("./net.js");
      const own = createSocket({ type: "udp4", reuseAddr: true }).bind(data, "127.0.0.1").unref();
      assert.equal((await new Promise((done) => own.send("x", data, "127.0.0.1", done)))?.code, "ECONNREFUSED");
    },
    { data: metrics.address().port },
  );
});

guardTest("the run's own servers work, and a port without one is no news", (t) => {
  const { blocked } = passesGuarded(machineOf(t), async ({ assert, env, fs, os, real }) => {
    const { createSocket, once, reach, serve } = await import("./net.js");
    assert.ok(os.userInfo().username);
    for (const [at, host] of [
      [undefined, "localhost"],
      ["0.0.0.0", "127.0.0.3"],
      ["localhost", "localhost"],
    ]) {
      assert.equal(await reach((await serve(0, at)).port, host), "reached");
    }
    for (const socket of [`${env.TMPDIR}/s`, "s", `\0${real.root}`]) {
      await serve(socket);
      assert.deepEqual(await Promise.all([reach(socket), reach(socket)]), ["reached", "reached"]);
    }
    fs.renameSync("s", "moved");
    assert.deepEqual([await reach("moved"), await reach("s")], ["reached", "ENOENT"]);

    const [server, client] = [createSocket("udp4").bind(0, "127.0.0.1"), createSocket("udp4")];
    await once(server, "listening");
    const { port } = server.address();
    server.on("message", (message, from) => server.send(message, from.port, from.address));
    client.connect(port, "127.0.0.1", () => client.send("echo"));
    assert.equal(String((await once(client, "message"))[0]), "echo");
    [server, client].forEach((socket) => socket.close());
    assert.equal(await reach(1, "127.0.0.1"), "ECONNREFUSED");
  });
  assert.deepEqual(blocked, []);
});

guardTest("--connect and package.json open a port or a socket, and no other", async (t) => {
  const ports = await Promise.all([1, 2, 3, 4].map(async () => (await developers(t, 0, "127.0.0.1")).port));
  const machine = machineOf(t, { config: { connect: [ports[0], "./database"] } });
  await developers(t, machine.path("database"));
  passesGuarded(
    machine,
    async ({ assert, data }) => {
      const { reach } = await import("./net.js");
      const outcomes = await Promise.all([reach("database"), ...data.map((port) => reach(port, "127.0.0.1"))]);
      assert.deepEqual(outcomes, ["reached", "reached", "reached", "reached", "ECONNREFUSED"]);
    },
    { data: ports, options: [`--connect=${ports[1]}`, `--connect=127.0.0.1:${ports[2]}`] },
  );
});

guardTest("the abstract socket of an X display is reported and opened as its file", async (t) => {
  const file = `/tmp/.X11-unix/X${20_000 + (process.pid % 40_000)}`;
  await developers(t, `\0${file}`);
  const dial = async ({ data }) => console.log(await (await import("./net.js")).reach(`\0${data}`));
  const closed = passesGuarded(machineOf(t), dial, { data: file });
  assert.deepEqual([closed.stdout, closed.targets], ["ECONNREFUSED\n", [`connect ${file}`]]);
  const open = passesGuarded(machineOf(t), dial, { data: file, options: ["--connect", file] });
  assert.deepEqual([open.stdout, open.targets], ["reached\n", []]);
});

guardTest("a range opens its ports, and a wildcard never opens this machine", async (t) => {
  const { port } = await developers(t, 0, "127.0.0.1");
  for (const [target, expected] of [
    ["1024-65535", "reached"],
    [`1-${port - 1}`, "ECONNREFUSED"],
    [`http://localhost:${port}`, "reached"],
    ["*", "ECONNREFUSED"],
  ]) {
    passesGuarded(
      machineOf(t),
      async ({ assert, data }) =>
        assert.equal(await (await import("./net.js")).reach(data.port, "127.0.0.1"), data.expected),
      { data: { port, expected }, options: ["--connect", target] },
    );
  }
});

guardTest(
  "the manual's targets are taken, and another is refused with the list and without its password",
  needs("mounts"),
  (t) => {
    const machine = machineOf(t);
    const targets = rowsOf(section("docs/network.md", "Targets")).flatMap(([forms]) => codeIn(forms));
    assert.ok(targets.length > 10);
    // Their hosts are looked up, so the run gets a network of its own.
    const run = (...named) =>
      machine.run([
        "unshare",
        "--map-root-user",
        "--net",
        ...guard(
          named.map((it) => `--connect=${it}`),
          "true",
        ),
      ]);
    assert.equal(run(...targets).status, 0);
    const { status, stderr } = run("amqp://me:hunter2@localhost");
    assert.equal(status, 2);
    assert.match(stderr, /postgres:\/\/HOST\/NAME/);
    assert.doesNotMatch(stderr, /hunter2/);
  },
);

guardTest("a database that is down refuses the connection, and the run's own is not gated", (t) => {
  const { blocked } = passesGuarded(
    machineOf(t),
    async ({ assert }) => {
      const { once, reach } = await import("./net.js");
      const net = await import("node:net");
      assert.equal(await reach(1, "127.0.0.1"), "ECONNREFUSED");
      await once(
        net
          .createServer((socket) => socket.pipe(socket))
          .listen(20987, "127.0.0.87")
          .unref(),
        "listening",
      );
      const [echo] = await once(net.connect(20987, "127.0.0.87").end("FLUSHALL\r\n"), "data");
      assert.equal(String(echo), "FLUSHALL\r\n");
    },
    { options: ["--connect=redis://localhost:1/1", "--connect=redis://localhost:20987/1"] },
  );
  assert.deepEqual(blocked, []);
});

guardTest("the port of another program's server is not in the settings to paste", async (t) => {
  const { port } = await developers(t, 0, "127.0.0.1");
  const { stderr } = reported(machineOf(t), guard([], "node", "-e", `net.connect(${port}, "127.0.0.1")`));
  assert.match(stderr.replaceAll(/\s+/g, " "), /opens all that this server holds/);
  assert.doesNotMatch(stderr, /"connect"/);
});

/** Runs a command in a network of its own, whose name server is on loopback and answers nothing. */
function withDeadNameServer(machine, options, ...command) {
  machine.write({
    "resolv.conf": "nameserver 127.0.0.1\nsearch corp.test\noptions timeout:30 attempts:5\n",
    "nsswitch.conf": "hosts: files dns\n",
    hosts: "127.0.0.1 localhost\n",
  });
  const script = `ip link set lo up
    for file in resolv.conf nsswitch.conf hosts; do mount --bind $file "$(readlink -f /etc/$file)"; done
    mkfifo ../ready
    node -e 'dgram.createSocket("udp4").bind(53, () => fs.writeFileSync("../ready", "\\n"))' &
    trap "kill $!" EXIT
    read it < ../ready
    "$@"`;
  const unshare = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-ec", script, "sh"];
  return reported(machine, [...unshare, ...guard(options, ...command)]);
}

// The look-ups of the supervisor take minutes here, so waiting for one would outlast the machine's time limit.
guardTest("a dead name server stalls neither the start, nor a connection, nor a read", needs("mounts"), (t) => {
  const machine = machineOf(t);
  const connect = `node -e 'net.connect(5432, "192.0.2.1").on("error", (error) => console.log(error.code))'`;
  const line = `for i in 1 2 3 4; do ${connect} & done; wait; cat hosts`;
  const { stdout } = withDeadNameServer(machine, ["--connect=db.example.invalid:5432"], "sh", "-c", line);
  assert.equal(stdout, `${"ENETUNREACH\n".repeat(4)}127.0.0.1 localhost\n`);
});

guardTest(
  "a look-up is an entry only once a question is sent, and not if it is for localhost",
  needs("mounts"),
  (t) => {
    // Bash connects a UDP socket and uses `write`, as Go does.
    const line = String.raw`exec 3<> /dev/udp/127.0.0.1/53 4<> /dev/udp/127.0.0.1/53
    printf 'id\1\0\0\1\0\0\0\0\0\0\2db\4test\0\0\1\0\1' >&4; head -c 2 <&4
    node -e 'dns.lookup("localhost", 6, () => {})'`;
    const { stdout, targets } = withDeadNameServer(machineOf(t), [], "bash", "-c", line);
    assert.deepEqual([stdout, targets], ["id", ["connect db.test"]]);
  },
);

// Two namespaces that the test makes, joined by a pair of interfaces: "remote" holds a web server and a name server.
const TWO_HOSTS = `
  ip link set lo up
  mount --bind resolv.conf "$(readlink -f /etc/resolv.conf)"; mount --bind nsswitch.conf /etc/nsswitch.conf
  mkfifo ../ready ../linked
  unshare --net sh -ec 'echo > ../ready; read it < ../linked; ip addr add 192.0.2.2/24 dev far; ip addr add 192.0.2.3/24 dev far
    ip link set far up; exec node remote.js' &
  trap "kill $!" EXIT
  read it < ../ready; ip link add near type veth peer name far netns $!; ip addr add 192.0.2.1/24 dev near; ip link set near up
  echo > ../linked; read it < ../ready
  "$@"`;

/** Says where `db.example.test` is, at another address once it has been asked twice, and logs each contact. */
async function remoteHost({ fs }) {
  const { createSocket, once } = await import("./net.js");
  const log = (line) => fs.appendFileSync("../contacts", `${line}\n`);
  const web = (await import("node:net"))
    .createServer((socket) => (log("tcp"), socket.resume().on("error", () => {})))
    .listen(80);
  const names = createSocket("udp4").bind(53, "192.0.2.2");
  let answers = 0;
  names.on("message", (question, from) => {
    log("dns");
    const end = question.indexOf(0, 12) + 5;
    const wantsIpv4 = question[end - 3] === 1;
    const record = wantsIpv4 ? [192, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 192, 0, 2, ++answers > 2 ? 3 : 2] : [];
    const header = [question[0], question[1], 0x81, 0x80, 0, 1, 0, Number(wantsIpv4), 0, 0, 0, 0];
    names.send(Buffer.from([...header, ...question.subarray(12, end), ...record]), from.port, from.address);
  });
  await Promise.all([once(web, "listening"), once(names, "listening")]);
  fs.writeFileSync("../ready", "\n");
}

function withRemoteHost(t, options, fn) {
  const machine = machineOf(t);
  machine.write({
    "resolv.conf": "nameserver 192.0.2.2\noptions timeout:1 attempts:1\n",
    "nsswitch.conf": "hosts: files dns\n",
    "../contacts": "",
  });
  machine.module(remoteHost, { name: "remote.js" });
  const command = guard([...options, "--report=../report.json"], "node", machine.module(fn));
  const { stderr } = machine.ok([
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "sh",
    "-ec",
    TWO_HOSTS,
    "sh",
    ...command,
  ]);
  const targets = JSON.parse(machine.read("../report.json")).blocked.map(({ target }) => target);
  return { stderr, targets, contacts: machine.read("../contacts") };
}

guardTest("no remote host is reached and no name is looked up", needs("mounts"), (t) => {
  const { stderr, targets, contacts } = withRemoteHost(t, [], async ({ assert }) => {
    const { reach, serve } = await import("./net.js");
    assert.equal(await reach(80, "192.0.2.2"), "ENETUNREACH");
    assert.match(await reach(80, "db.example.test"), /EAI_AGAIN|ENOTFOUND/);
    await assert.rejects((await import("node:dns/promises")).resolve4("other.example.test"));
    assert.equal(await reach((await serve(0, "0.0.0.0")).port, "192.0.2.1"), "reached");
  });
  assert.deepEqual([targets, contacts], [["192.0.2.2:80", "db.example.test", "other.example.test"], ""]);
  assert.match(stderr, /name look-up; allow with --connect db\.example\.test:PORT/);
});

guardTest("a named host is reached on its port, also once it has moved", needs("mounts"), (t) => {
  const { targets } = withRemoteHost(t, ["--connect=db.example.test:80"], async ({ assert }) => {
    const { reach } = await import("./net.js");
    for (let i = 0; i < 3; i++) assert.equal(await reach(80, "db.example.test"), "reached");
    assert.equal(await reach(81, "192.0.2.2"), "ENETUNREACH");
  });
  assert.deepEqual(targets, ["192.0.2.2:81"]);
});

guardTest("a wildcard opens that port of any other machine, with look-ups", needs("mounts"), (t) => {
  const { targets } = withRemoteHost(t, ["--connect=*:80"], async ({ assert }) => {
    const { reach } = await import("./net.js");
    assert.deepEqual([await reach(80, "db.example.test"), await reach(81, "192.0.2.3")], ["reached", "ENETUNREACH"]);
  });
  assert.deepEqual(targets, ["192.0.2.3:81"]);
});

guardTest("a database on a named host is relayed, also under a wildcard", needs("mounts"), (t) => {
  const options = ["--connect=redis://db.example.test:80/1", "--connect=*"];
  const { targets } = withRemoteHost(t, options, async () => {
    const socket = (await import("node:net")).connect(80, "192.0.2.3").on("error", () => {});
    await new Promise((done) => socket.end("FLUSHALL\r\n").resume().on("close", done));
  });
  assert.deepEqual(targets, ["db.example.test:80/*"]);
});
