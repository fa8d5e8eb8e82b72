// What real tools do on the way must fail no strict run, and what stops them must be named.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";

import { guard, guardTest, inGuard, reported, withCheckout } from "../support/guard.js";
import { Machine } from "../support/machine.js";

guardTest("listing processes and looking up a user is no block", (t) => {
  const script = "ps aux > /dev/null; ps axe > /dev/null; perl -e 'getpwuid($<)'";
  assert.equal(new Machine(t).ok(inGuard(script, "--strict")).stderr, "");
});

const servesGit = async ({ childProcess, fs }) => {
  const { promisify } = await import("node:util");
  const events = await import("node:events");
  const net = await import("node:net");
  const http = await import("node:http");
  const git = (...words) => promisify(childProcess.execFile)("git", words);
  await git("clone", "--bare", "--no-hardlinks", ".", "served.git");
  await git("-C", "served.git", "update-server-info");
  const daemon = net.createServer({ pauseOnConnect: true }, (socket) => {
    const words = ["daemon", "--inetd", "--export-all", `--base-path=${process.cwd()}`];
    childProcess.spawn("git", words, { stdio: [socket, socket, "ignore"] }).on("close", () => socket.destroy());
  });
  const web = http.createServer(({ url }, response) =>
    fs.readFile(`.${url.split("?")[0]}`, (error, content) => response.writeHead(error ? 404 : 200).end(content)),
  );
  for (const [scheme, server] of Object.entries({ git: daemon, http: web })) {
    await events.once(server.listen(0, "127.0.0.1"), "listening");
    await git("clone", `${scheme}://127.0.0.1:${server.address().port}/served.git`, `by-${scheme}`);
    server.close();
  }
};

guardTest("a suite can clone from its own git daemon and its own HTTP server", (t) => {
  const machine = withCheckout(t, { "a.js": "work" });
  const { stderr } = machine.ok(guard(["--strict"], "node", machine.module(servesGit)));
  assert.deepEqual([stderr, machine.read("by-git/a.js"), machine.read("by-http/a.js")], ["", "work", "work"]);
});

guardTest("git's connection to a server that the run did not start is named", async (t) => {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const address = `127.0.0.1:${server.address().port}`;
  const script = `! timeout 20 git ls-remote git://${address}/a; ! timeout 20 git ls-remote http://${address}/a`;
  assert.deepEqual(reported(new Machine(t), inGuard(script)).targets, [`connect ${address}`, `connect ${address}`]);
});

guardTest("a tool that climbs to the home is silent, and a test that lists the home is not", (t) => {
  const machine = new Machine(t, { files: { "../own/code/app/package.json": {} } });
  machine.env.HOME = machine.path("../own");
  const statusOf = (...folders) => {
    const script = "for (const folder of process.argv.slice(1)) try { fs.readdirSync(folder) } catch {}";
    const [node, command, ...rest] = guard(["--strict"], "node", "-e", script, ...folders);
    return machine.run([node, machine.path(command), ...rest], { cwd: "../own/code/app" }).status;
  };
  assert.deepEqual([statusOf(".", "..", "../.."), statusOf("../..")], [0, 1]);
});
