// Runs that an editor or a debugger starts. Each stand-in does what the real one does with its process and its socket.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { test } from "node:test";

import { compiled, guard, guardTest } from "../support/guard.js";
import { Machine, needs } from "../support/machine.js";
import { RUNNERS } from "../support/runners.js";

/** A server of the developer's. `received` is all that it was sent. */
async function listening(t, address = { port: 0, host: "127.0.0.1" }) {
  const server = net.createServer((socket) => {
    socket.on("error", () => {}).on("data", (data) => server.emit("text", (server.received += data)));
  });
  server.received = "";
  t.after(() => server.close());
  await once(server.listen(address), "listening");
  return server;
}

const VITEST_EXTENSION = "~/.vscode/extensions/vitest.explorer-1.0.0";
const VITEST_WORKER = `const socket = require("net").connect(new URL(process.env.VITEST_WS_ADDRESS).port, "127.0.0.1");
  import(process.argv[2]).then(async ({ createVitest }) => {
    const onTestCaseResult = (test) => socket.write(test.result().errors.map((it) => it.message).join());
    await (await createVitest("test", { watch: true, reporters: [{ onTestCaseResult }] })).start();
  }).catch((error) => { console.error(error.message); process.exit(1); });`;

async function underVitestExtension(t, flags) {
  const [editor, other] = [await listening(t), await listening(t)];
  const machine = new Machine(t, {
    links: ["vitest"],
    config: { ifAvailable: true },
    files: {
      ...RUNNERS.vitest.files,
      [`${VITEST_EXTENSION}/package.json`]: {},
      [`${VITEST_EXTENSION}/dist/worker.js`]: VITEST_WORKER,
      "vitest.config.js": RUNNERS.vitest.files["line.config.js"],
      "a.test.js": `import { test } from "vitest";
        test("reaches another port", () => fetch("http://127.0.0.1:${other.address().port}"));`,
    },
  });
  const env = { VITEST: "true", VITEST_VSCODE: "true", VITEST_WS_ADDRESS: `ws://localhost:${editor.address().port}` };
  const worker = [`${VITEST_EXTENSION}/dist/worker.js`, "node_modules/vitest/dist/node.js"].map((it) =>
    machine.path(it),
  );
  return { editor, other, running: machine.start(["node", ...flags, ...worker], { env }) };
}

guardTest("the Vitest extension gets a block in the test's result, and only its own port is open", async (t) => {
  const { editor, other, running } = await underVitestExtension(t, ["--require", "stricttest/guard"]);
  const [result] = await Promise.race([once(editor, "text"), running.ended.then(() => [running.output])]);
  running.child.kill();
  await running.ended;
  assert.match(result, new RegExp(`fetch failed.*blocked.*${other.address().port}`, "s"));
  assert.equal(other.received, "");
});

test("without its setting, the Vitest extension is refused with that setting", async (t) => {
  const { other, running } = await underVitestExtension(t, []);
  assert.equal(await running.ended, 1);
  assert.match(running.output, /"vitest.nodeExecArgs": \["--require", "stricttest\/guard"\]/);
  assert.equal(other.received, "");
});

guardTest("a debugger's socket is open to the run, and the one beside it is not", async (t) => {
  const machine = new Machine(t);
  const paths = ["debugger.sock", "other.sock"].map((name) => machine.path(`../${name}`));
  for (const path of paths) await listening(t, { path });
  const script = `const net = require("net");
    const own = JSON.parse(process.env.VSCODE_INSPECTOR_OPTIONS.slice(3)).inspectorIpc;
    const reach = (path, next) => net.connect(path, function () { console.log("reached"); this.destroy(); next?.(); })
      .on("error", () => console.log("refused"));
    reach(own, () => reach(process.argv[1]));`;
  const env = { VSCODE_INSPECTOR_OPTIONS: `:::${JSON.stringify({ inspectorIpc: paths[0] })}` };
  assert.equal(machine.ok(guard([], "node", "-e", script, paths[1]), { env }).stdout, "reached\nrefused\n");
});

guardTest("a debugger's preload in the home can load its watchdog, and nothing else beside it", (t) => {
  const files = {
    "~/debug/bootloader.js": 'require("./watchdog.js");',
    "~/debug/watchdog.js": "",
    "~/debug/notes": "",
  };
  const machine = new Machine(t, { files });
  const script = `console.log(require("fs").readFileSync(process.argv[1]))`;
  const env = { NODE_OPTIONS: `--require ${machine.path("~/debug/bootloader.js")}` };
  const { stderr } = machine.run(guard([], "node", "-e", script, machine.path("~/debug/notes")), { env });
  assert.match(stderr, /blocked 1 thing.*~\/debug\/notes/s);
});

const PLAYWRIGHT = "node_modules/@playwright/test/cli.js";
const PLAYWRIGHT_REPORTER = "~/.vscode/extensions/ms-playwright.playwright-1.0.0/out/reporter.js";
const PRELOAD = { NODE_OPTIONS: "--require stricttest/guard" };
const playwrightProject = (t, config, files) =>
  new Machine(t, {
    links: ["@playwright/test"],
    files: {
      "playwright.config.js": `import { guardPlaywright } from "stricttest/guard";
        export default guardPlaywright(${JSON.stringify(config)});`,
      ...files,
    },
  });

/** Returns all that the test server has sent by the end of a run. */
async function underPlaywrightExtension(t, env) {
  const machine = playwrightProject(
    t,
    {},
    {
      [PLAYWRIGHT_REPORTER]: `module.exports = class {
      constructor({ _send }) { this.onError = _send; this.onTestEnd = (test, { errors }) => _send(errors); } };`,
      "a.spec.js": `import { test } from "@playwright/test"; import fs from "node:fs"; import { execFileSync } from "node:child_process";
      test("wipes", () => { execFileSync("node", ["-e", ""], { cwd: "/" }); fs.rmSync("../home/.myapp/data"); });`,
    },
  );
  const running = machine.start(["node", PLAYWRIGHT, "test-server", "--host", "127.0.0.1"], { env });
  const socket = new WebSocket((await running.until(/Listening on (.*)\n/))[1]);
  await once(socket, "open");
  let sent = "";
  socket.addEventListener("message", ({ data }) => (sent += data));
  const calls = {
    initialize: { serializer: machine.path(PLAYWRIGHT_REPORTER), closeOnDisconnect: true },
    runTests: {},
  };
  for (const [method, params] of Object.entries(calls)) {
    socket.send(JSON.stringify({ id: method, method, params }));
    while (!sent.includes(`"id":"${method}"`)) await once(socket, "message");
  }
  socket.close();
  await running.ended;
  return sent;
}

guardTest(
  "the Playwright extension's reporter loads from the home, and gets a block in the test's result",
  async (t) => {
    assert.match(await underPlaywrightExtension(t, PRELOAD), /EACCES.*stricttest blocked.*~\/\.myapp\/data/);
  },
);

test("without its setting, the Playwright extension is refused with that setting", async (t) => {
  assert.match(await underPlaywrightExtension(t, {}), /playwright\.env.*--require stricttest\/guard/);
});

test("the preload leaves Playwright's other commands alone", (t) => {
  const machine = playwrightProject(t, {});
  const { stdout } = machine.ok(["node", PLAYWRIGHT, "install", "--dry-run", "chromium"], { env: PRELOAD });
  assert.ok(stdout.includes(machine.home), stdout);
});

for (const [where, prefix] of [
  ["behind walls", () => []],
  ["without walls", (machine) => [compiled(machine, "lacking"), "seccomp"]],
]) {
  guardTest(`${where}, Playwright reuses a dev server only if connect allows its port`, needs("linux"), async (t) => {
    let orders = 0;
    const server = http.createServer(({ method }, response) => response.end(String((orders += method === "POST"))));
    t.after(() => server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address();
    const url = `http://127.0.0.1:${port}`;
    const machine = playwrightProject(
      t,
      { webServer: { command: "exit 1", url, reuseExistingServer: true } },
      {
        "a.spec.js": `import { test } from "@playwright/test"; test("orders", () => fetch("${url}", { method: "POST" }));`,
      },
    );
    const run = async (connect) => {
      machine.write({ "package.json": { type: "module", stricttest: { ifAvailable: true, connect } } });
      const command = [...prefix(machine), "node", PLAYWRIGHT, "test"];
      const running = machine.start(command, { env: { XDG_STATE_HOME: machine.path("../state") } });
      return [await running.ended, orders, running.output.includes(`Port ${port} is taken`)];
    };
    assert.deepEqual(await run([]), [1, 0, true]);
    assert.deepEqual(await run([port]), [0, 1, false]);
  });
}
