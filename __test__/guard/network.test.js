import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";

import { guard, guardTest, passesGuarded } from "../support/guard.js";
import { Machine, needs } from "../support/machine.js";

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

guardTest("a server stays the run's after thousands of other sockets have come and gone", (t) => {
  passesGuarded(machineOf(t), async ({ assert }) => {
    const { createSocket, once, reach, serve } = await import("./net.js");
    const { port } = await serve(0, "127.0.0.1");
    for (let i = 0; i < 8500; i++) {
      const socket = createSocket("udp4").bind(0, "127.0.0.1");
      await once(socket, "listening");
      socket.close();
    }
    assert.equal(await reach(port, "127.0.0.1"), "reached");
  });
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
  const web = (await import("node:net")).createServer((socket) => (log("tcp"), socket.destroy())).listen(80);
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
