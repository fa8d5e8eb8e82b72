// `stricttest/guard`, in runs that are started without any script.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";

import { compiled, guardTest } from "../support/guard.js";
import { checkout, Machine, needs } from "../support/machine.js";
import { RUNNERS } from "../support/runners.js";
import { inSandbox, sandboxTest, stricttest } from "../support/sandbox.js";

const LINE = 'import "stricttest/guard";';
/** A test's body. It deletes the developer's notes if it can, and says where it ran. */
const CARELESS = `() => {
  const fs = process.getBuiltinModule("fs");
  try { fs.rmSync("notes.txt"); } catch {}
  fs.writeSync(2, "ran with " + (process.env.GITHUB_TOKEN ?? "no token") + "\\n");
}`;
const TESTS = {
  vitest: { "a.test.js": `import { test } from "vitest"; test("wipes", ${CARELESS});` },
  jest: { "a.test.js": `test("wipes", ${CARELESS});` },
  mocha: { "test/a.js": `it("wipes", ${CARELESS});` },
  ava: { "test.js": `import test from "ava"; test("wipes", (t) => { (${CARELESS})(); t.pass(); });` },
  "@playwright/test": { "a.spec.js": `import { test } from "@playwright/test"; test("wipes", ${CARELESS});` },
  node: { "a.test.js": `import { test } from "node:test"; test("wipes", ${CARELESS});` },
};
const VITEST = ["node_modules/.bin/vitest", "run"];
const JEST = ["node_modules/.bin/jest", "--no-watchman"];
const VITEST_CONFIG = { "vitest.config.js": `${LINE} export default {};` };
const JEST_CONFIG = { "jest.config.json": { transform: {}, globalSetup: "stricttest/guard" } };

function project(t, runner, files, config) {
  const links = runner === "node" ? [] : [runner];
  const own = runner === "vitest" && Object.entries(RUNNERS.vitest.files).filter(([name]) => name.startsWith("~"));
  files = { "notes.txt": "mine", ...Object.fromEntries(own || []), ...TESTS[runner], ...files };
  return new Machine(t, { links, files, config, env: { NO_COLOR: "1" } });
}

function assertGuarded(machine, { output }) {
  assert.equal(output.match(/ran with no token/g)?.length, 1, output);
  assert.match(output, /blocked.*notes\.txt/s);
  assert.equal(machine.read("notes.txt"), "mine");
}

for (const [title, runner, files, command] of [
  ["vitest", "vitest", { "vitest.config.ts": `${LINE} export default {} as object;` }, VITEST],
  ["vitest with a CommonJS config", "vitest", { "vite.config.cjs": 'require("stricttest/guard");' }, VITEST],
  [
    "vitest with projects",
    "vitest",
    { "vitest.config.js": `${LINE} export default { test: { projects: [{ test: { name: "a" } }] } };` },
    VITEST,
  ],
  ["jest with JSON", "jest", JEST_CONFIG, JEST],
  [
    "jest with projects in a script",
    "jest",
    {
      "jest.config.mjs": `${LINE} export default { projects: [{ transform: {}, globalSetup: "./reset.cjs" }] };`,
      "reset.cjs": 'module.exports = () => { try { require("fs").rmSync("notes.txt"); } catch {} };',
    },
    JEST,
  ],
  ["mocha", "mocha", { ".mocharc.json": { require: ["stricttest/guard"] } }, ["node_modules/.bin/mocha"]],
  [
    "mocha with a flag of Node's",
    "mocha",
    { ".mocharc.json": { require: ["stricttest/guard"], parallel: true } },
    ["node_modules/.bin/mocha", "--expose-gc"],
  ],
  ["ava", "ava", { "ava.config.js": `${LINE} export default {};` }, ["node_modules/.bin/ava"]],
  [
    "Playwright Test",
    "@playwright/test",
    { "playwright.config.ts": `${LINE} export default {} as object;` },
    ["node_modules/.bin/playwright", "test"],
  ],
  ["node:test", "node", {}, ["node", "--import", "stricttest/guard", "--test"]],
]) {
  guardTest(`the line guards a bare run of ${title}, which runs once`, (t) => {
    const machine = project(t, runner, files);
    assertGuarded(machine, machine.ok(command));
    assert.deepEqual(fs.globSync(["*.timestamp-*", "node_modules/.vite-temp/*"], { cwd: machine.project }), []);
  });
}

guardTest(
  "the second start has the same flags, arguments, input and exit code, and the options of package.json",
  (t) => {
    const script = `import fs from "node:fs";
    const own = fs.readFileSync("/proc/self/cmdline", "latin1").split("\\0").slice(-4, -1);
    console.log(JSON.stringify([typeof gc, own, fs.readFileSync(0, "utf8"), process.env.HARMLESS]));
    process.exitCode = 7;`;
    const machine = project(t, "node", { "a.js": script }, { keep: ["HARMLESS"] });
    const line = `node --expose-gc --import=stricttest/guard a.js "" "a b" "$(printf '\\377')"`;
    const { status, stdout } = machine.run(["sh", "-c", line], { input: "typed" });
    assert.deepEqual([status, JSON.parse(stdout)], [7, ["function", ["", "a b", "\xff"], "typed", "yes"]]);
  },
);

guardTest("the second start keeps a launcher that took itself out of the arguments, and survives a title", (t) => {
  const launcher = `globalThis.isLaunched = true;
    process.argv.splice(1, 1);
    require("node:module").runMain(require("node:path").resolve(process.argv[1]));`;
  const machine = project(t, "mocha", {
    ".mocharc.json": { require: "stricttest/guard" },
    "launcher.cjs": launcher,
    "title.cjs": 'process.title = "tests";',
    "test/b.js": "console.log('launched:', globalThis.isLaunched);",
  });
  assert.match(machine.ok(["node", "launcher.cjs", "node_modules/.bin/mocha"]).stdout, /launched: true/);
  assertGuarded(machine, machine.ok(["node", "-r", "./title.cjs", "node_modules/.bin/mocha"]));
});

guardTest("a signal to the runner's process reaches the tests", async (t) => {
  const script = 'process.on("SIGTERM", () => process.exit(9)); setInterval(() => {}, 1000); console.log("ready");';
  const running = project(t, "node", { "a.js": script }).start(["node", "--import=stricttest/guard", "a.js"]);
  await running.until(/ready/);
  running.child.kill("SIGTERM");
  assert.equal(await running.ended, 9);
});

guardTest("jest's watch mode takes keys after the restart, and gives the terminal back as it was", async (t) => {
  const machine = project(t, "jest", JEST_CONFIG);
  const line = `stty -g; ${JEST.join(" ")} --watchAll; stty -g`;
  const running = machine.start(["script", "-qec", line, "/dev/null"]);
  await running.until(/ran with no token.*Watch Usage/s);
  running.child.stdin.write("\r");
  await running.until(/(ran with no token.*Watch Usage.*){2}/s);
  running.child.stdin.write("q");
  assert.equal(await running.ended, 0);
  const [before, after] = running.output.match(/(\w+:){20,}\w+/g).map((modes) => modes.slice(modes.indexOf(":")));
  assert.equal(after, before);
});

test("a tool that only reads the config is left alone, and needs no addon", (t) => {
  const machine = project(t, "vitest", {
    "vitest.config.js": `${LINE} console.log(process.env.HOME); export default {};`,
    "ask.js": 'import { resolveConfig } from "vitest/node"; await resolveConfig({});',
  });
  fs.rmSync(fs.globSync(machine.path("node_modules/stricttest/*.node"))[0]);
  for (const script of ["vitest.config.js", "ask.js"]) {
    assert.equal(machine.ok(["node", script]).output, `${machine.home}\n`);
  }
});

test("a linter that asks ava for its config is left alone", (t) => {
  const machine = project(t, "ava", {
    "ava.config.js": `${LINE} export default {};`,
    "lint.js": `import { load } from "ava/eslint-plugin-helper";
      console.log(load(process.cwd()).classifyFile(process.cwd() + "/test.js").isTest);`,
  });
  assert.equal(machine.ok(["node", "lint.js"]).output, "true\n");
});

const THROUGH_API = {
  vitest: {
    ...VITEST_CONFIG,
    "editor.js": `import { createVitest } from "vitest/node";
      const vitest = await createVitest("test", { watch: false }); await vitest.start(); await vitest.close();`,
  },
  jest: {
    "jest.config.js": `${LINE} export default { transform: {} };`,
    "editor.js": 'import { run } from "jest"; await run(["--no-watchman"]);',
  },
};
for (const [runner, files] of Object.entries(THROUGH_API)) {
  guardTest(`tests that are started through the API of ${runner} are refused, with a fix that works`, (t) => {
    const machine = project(t, runner, files);
    const { status, output } = machine.run(["node", "editor.js"]);
    assert.notEqual(status, 0);
    assert.match(output, /runner's API.*stricttest guard --/s);
    assert.doesNotMatch(output, /ran with/);
    assertGuarded(machine, machine.ok(stricttest("guard", "--", "node", "editor.js")));
  });

  test(`with ifAvailable, tests that are started through the API of ${runner} get the environment and copies`, (t) => {
    const machine = project(t, runner, files, { ifAvailable: true, strict: true });
    const state = machine.path("../state");
    const { status, output } = machine.run(["node", "editor.js"], { env: { XDG_STATE_HOME: state } });
    assert.match(output, /runner's API.*without the guard.*ran with no token.*notes\.txt/s);
    assert.equal(output.match(/without the guard/g).length, 1);
    const copies = fs.globSync("**/notes.txt", { cwd: state }).map((name) => machine.read(`${state}/${name}`));
    assert.deepEqual([status, copies], [1, ["mine"]]);
  });
}

for (const configLoader of ["bundle", "runner", "native"]) {
  test(`vitest's API is refused before its globalSetup, with the config loader ${configLoader}`, (t) => {
    const machine = project(t, "vitest", {
      "vitest.config.js": `${LINE} export default { test: { globalSetup: "./reset.js" } };`,
      "reset.js": `export default ${CARELESS};`,
      "editor.js": `import { createVitest } from "vitest/node";
        const vitest = await createVitest("test", { watch: false, configLoader: "${configLoader}" });
        await vitest.start(); await vitest.close();`,
    });
    const { status, output } = machine.run(["node", "editor.js"]);
    assert.match(output, /runner's API/);
    assert.deepEqual([status, machine.read("notes.txt")], [1, "mine"]);
  });
}

guardTest("with a debugger attached the run is refused and ends, and behind the fix it can be debugged", async (t) => {
  const machine = project(t, "vitest", VITEST_CONFIG);
  const command = ["node", "--inspect-wait=127.0.0.1:0", ...VITEST];
  const attachTo = async (running) => {
    const socket = new WebSocket((await running.until(/(ws:\S+)\n/))[1]);
    await once(socket, "open");
    // Node listens before it waits, and would miss an order to run that came in between.
    socket.addEventListener("message", ({ data }) => {
      if (!data.includes("NodeRuntime.waitingForDebugger")) return;
      socket.send(JSON.stringify({ id: 2, method: "Runtime.runIfWaitingForDebugger" }));
    });
    socket.send(JSON.stringify({ id: 1, method: "NodeRuntime.enable" }));
    return socket;
  };
  const refused = machine.start(command);
  await attachTo(refused);
  assert.equal(await refused.ended, 125);
  assert.match(refused.output, /inspector is open.*stricttest guard --/s);
  assert.deepEqual(fs.readdirSync(machine.path("node_modules/.vite-temp")), []);

  const guarded = machine.start(stricttest("guard", "--", ...command));
  const socket = await attachTo(guarded);
  await guarded.until(/Waiting for the debugger to disconnect/);
  socket.close();
  assert.equal(await guarded.ended, 0);
  assertGuarded(machine, guarded);
});

for (const [runner, files, command] of [
  ["ava", { "ava.config.js": 'export default { require: ["stricttest/guard"] };' }, ["node_modules/.bin/ava"]],
  ["vitest", { "vitest.config.js": 'export default { test: { setupFiles: ["stricttest/guard"] } };' }, VITEST],
  [
    "jest",
    { "jest.config.json": { transform: {}, setupFiles: ["stricttest/guard"] }, "b.test.js": "test('b', () => {});" },
    [...JEST, "--maxWorkers=2", "--no-cache"],
  ],
]) {
  test(`the line in a worker of ${runner} is refused even with ifAvailable, since the run has begun`, (t) => {
    const machine = project(t, runner, files, { ifAvailable: true });
    assert.match(machine.run(command).output, /loaded in a runner's worker/);
    assert.equal(machine.read("notes.txt"), "mine");
  });
}

sandboxTest("inside the sandbox the line does nothing", (t) => {
  const machine = project(t, "node", { "a.js": "console.log(process.ppid);" });
  const [parent, shell] = machine.ok(inSandbox("node --import=stricttest/guard a.js; echo $$")).output.split("\n");
  assert.equal(parent, shell);
});

guardTest(
  "where the guard cannot start, the line gives the refusal, or else the fallback once",
  needs("linux"),
  (t) => {
    const machine = project(t, "node", { "a.js": "console.log('ran with', process.env.GITHUB_TOKEN);" });
    const command = [compiled(machine, "lacking"), "landlock", "node", "--import=stricttest/guard", "a.js"];
    const runWith = (config, env) => {
      machine.write({ "package.json": { stricttest: config } });
      const { status, stdout, stderr } = machine.run(command, { env });
      return [status, stdout, stderr.match(/Landlock/g).length];
    };
    assert.deepEqual(runWith({}, { STRICTTEST_WITHOUT_WALLS: "1" }), [125, "", 1]);
    assert.deepEqual(runWith({ ifAvailable: "local" }, { CI: "true" }), [125, "", 1]);
    assert.deepEqual(runWith({ ifAvailable: "local", unset: ["STRICTTEST_*"] }), [0, "ran with undefined\n", 1]);
  },
);

guardTest("under pnpm, which hoists nothing, init and the line find the package from a workspace's member", (t) => {
  const files = {
    "pnpm-workspace.yaml": "packages: [api]",
    "api/package.json": { scripts: { test: "true && node --import stricttest/guard --test" } },
    "api/notes.txt": "mine",
    "api/a.test.mjs": TESTS.node["a.test.js"],
  };
  const machine = project(t, "node", files);
  machine.write({
    "node_modules/stricttest/package.json": {
      ...JSON.parse(machine.read("node_modules/stricttest/package.json")),
      scripts: {},
    },
  });
  machine.npm(["pack", "./node_modules/stricttest", "--pack-destination", ".."]);
  fs.rmSync(machine.path("node_modules"), { recursive: true });
  const env = { HOME: machine.path("../pnpm-home") };
  const pnpm = (args, cwd) => machine.ok([`${checkout}/node_modules/.bin/pnpm`, ...args], { cwd, env });
  pnpm(["add", "-wD", "--offline", ...fs.globSync(machine.path("../*.tgz"))]);
  pnpm(["exec", "stricttest", "init"]);
  for (const args of [["test"], ["exec", "node", "--import=stricttest/guard", "--test"]]) {
    assert.match(pnpm(args, "api").output, /ran with no token.*blocked.*notes\.txt/s);
    assert.equal(machine.read("api/notes.txt"), "mine");
  }
});
