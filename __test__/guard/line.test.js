// `stricttest/guard`, in runs that are started without any script.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";

import { compiled, guard, guardTest } from "../support/guard.js";
import { checkout, Machine, needs } from "../support/machine.js";
import { RUNNERS } from "../support/runners.js";
import { inSandbox, sandboxTest, stricttest } from "../support/sandbox.js";

const LINE = 'import "stricttest/guard";';
const wrapped = (wrapper, config) =>
  `import { ${wrapper} } from "stricttest/guard"; export default ${wrapper}(${config});`;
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
    "vitest.config.js": `console.log(process.env.HOME); ${wrapped("guardVitest", "{}")}`,
    "jest.config.js": `console.log(process.env.HOME); ${wrapped("guardJest", "{}")}`,
    "playwright.config.js": `console.log(process.env.HOME); ${wrapped("guardPlaywright", "{}")}`,
    "serve.js": `const { createViteServer } = await import("vitest/node");
      await (await createViteServer({ configFile: "vitest.config.js", server: { ws: false } })).close();`,
    "ask.js": 'import { resolveConfig } from "vitest/node"; await resolveConfig({});',
  });
  fs.rmSync(fs.globSync(machine.path("node_modules/stricttest/*.node"))[0]);
  for (const script of ["vitest.config.js", "jest.config.js", "playwright.config.js", "serve.js", "ask.js"]) {
    assert.equal(machine.ok(["node", script]).output, `${machine.home}\n`);
  }
});

test("a linter that asks ava for its config is left alone", (t) => {
  const machine = project(t, "ava", {
    "ava.config.js": 'import guard from "stricttest/guard"; guard(); export default {};',
    "lint.js": `import { load } from "ava/eslint-plugin-helper";
      console.log(load(process.cwd()).classifyFile(process.cwd() + "/test.js").isTest);`,
  });
  assert.equal(machine.ok(["node", "lint.js"]).output, "true\n");
});

const RESET = { "reset.cjs": `module.exports = ${CARELESS};` };
const VITESTS_API = `const vitest = await (await import("vitest/node")).createVitest("test", { watch: false, configLoader: process.argv[2] });
  await vitest.start(); await vitest.close();`;

/** Each tool reads the config first, as Nx and Stryker do, so that the import does not run again with the tests. */
const THROUGH_API = {
  vitest: {
    "vitest.config.js": wrapped("guardVitest", '{ test: { projects: [{ test: { globalSetup: "./reset.js" } }] } }'),
    "reset.js": `export default ${CARELESS};`,
    "tool.js": `await import("./vitest.config.js"); ${VITESTS_API}`,
  },
  jest: {
    ...RESET,
    "jest.config.js": wrapped("guardJest", 'async () => ({ projects: [{ transform: {}, preset: "./preset.json" }] })'),
    "preset.json": { globalSetup: "./reset.cjs" },
    "tool.js": 'await import("./jest.config.js"); await (await import("jest")).run(["--no-watchman"]);',
  },
  "@playwright/test": {
    ...RESET,
    "playwright.config.js": wrapped(
      "guardPlaywright",
      `{ globalTeardown: "./reset.cjs", webServer: { command: "node -e \\"require('./reset.cjs')()\\"" } }`,
    ),
    "tool.js": 'process.argv.push("test"); await import("@playwright/test/cli");',
  },
  mocha: {
    ...RESET,
    "setup.cjs": 'exports.mochaGlobalSetup = require("./reset.cjs");',
    ".mocharc.json": { require: ["stricttest/guard", "./setup.cjs"] },
    "tool.js": '(await import("./node_modules/mocha/lib/cli/cli.js")).main([]);',
  },
};
for (const [runner, files] of Object.entries(THROUGH_API)) {
  guardTest(`a tool that starts ${runner} itself is refused before any set-up, with a fix that works`, (t) => {
    const machine = project(t, runner, files, { ifAvailable: true });
    const refused = machine.run(["node", "tool.js"]);
    assert.notEqual(refused.status, 0);
    assert.match(refused.output, /runner's API.*stricttest guard --/s);
    assert.doesNotMatch(refused.output, /ran with/);
    assert.match(machine.ok(stricttest("guard", "--", "node", "tool.js")).output, /ran with no token/);
    assert.equal(machine.read("notes.txt"), "mine");
  });
}

for (const configLoader of ["bundle", "runner", "native"]) {
  test(`vitest's API is refused with the config loader ${configLoader}`, (t) => {
    const machine = project(t, "vitest", THROUGH_API.vitest);
    const { status, output } = machine.run(["node", "tool.js", configLoader]);
    assert.match(output, /runner's API/);
    assert.deepEqual([status, machine.read("notes.txt")], [1, "mine"]);
  });

  guardTest(`vitest's command starts again in silence with the config loader ${configLoader}`, (t) => {
    const machine = project(t, "vitest", { "vitest.config.js": wrapped("guardVitest", "{}") });
    const result = machine.ok([...VITEST, `--configLoader=${configLoader}`]);
    assertGuarded(machine, result);
    assert.doesNotMatch(result.output, /failed|ending this start/);
  });
}

for (const [title, runner, files] of [
  ["startVitest", "vitest", { ...VITEST_CONFIG, "tool.js": '(await import("vitest/node")).startVitest("test");' }],
  ["jest with JSON", "jest", { ...JEST_CONFIG, "tool.js": '(await import("jest")).run(["--no-watchman"]);' }],
  [
    "jest with the suite's own globalSetup",
    "jest",
    {
      "jest.config.json": { transform: {}, globalSetup: "./reset.cjs" },
      "reset.cjs": `require("stricttest/guard"); module.exports = ${CARELESS};`,
      "tool.js": '(await import("jest")).run(["--no-watchman"]);',
    },
  ],
]) {
  test(`the line without a wrapper refuses the API of ${title}`, (t) => {
    const machine = project(t, runner, files);
    assert.match(machine.run(["node", "tool.js"]).output, /runner's API/);
    assert.equal(machine.read("notes.txt"), "mine");
  });
}

test("under Nx the refusal names a target, and not a guard around Nx", (t) => {
  const machine = project(t, "jest", THROUGH_API.jest);
  const { output } = machine.run(["node", "tool.js"], { env: { NX_TASK_TARGET_PROJECT: "app" } });
  assert.match(output, /"command": "stricttest guard -- jest"/);
  assert.doesNotMatch(output, /outer command/);
});

test("a wrapper returns the kind of config that it was given, and a second one changes nothing", (t) => {
  new Machine(t).passes(async ({ assert }) => {
    const { guardJest, guardPlaywright, guardVitest } = await import("stricttest/guard");
    for (const wrap of [guardJest, guardPlaywright, guardVitest]) {
      const config = Object.freeze({ own: 1, projects: Object.freeze(["a", Object.freeze({})]) });
      const once = wrap(wrap === guardPlaywright ? { ...config, projects: [{}] } : config);
      assert.equal(once.own, 1);
      assert.deepEqual(wrap(once), once);
      assert.deepEqual(wrap((given) => given)(once), once);
      assert.deepEqual(await wrap(Promise.resolve(once)), once);
      assert.deepEqual(await wrap(async () => once)(), once);
      assert.throws(() => wrap("config.js"), { code: "ERR_INVALID_ARG_VALUE" });
    }
  });
});

guardTest("inside the guard, jest's own sequencer and a preset's global set-up stay", (t) => {
  const machine = project(t, "jest", {
    "jest.config.js": wrapped("guardJest", '{ transform: {}, preset: "./preset.json", testSequencer: "./order.cjs" }'),
    "preset.json": { globalSetup: "./setup.cjs" },
    "setup.cjs": 'module.exports = () => console.log("set up");',
    "order.cjs": 'module.exports = class { sort(tests) { console.log("sorted"); return tests; } cacheResults() {} };',
  });
  assert.match(machine.ok(JEST).stdout, /sorted\nset up/);
});

for (const [file, isTest] of [
  ["b.test.js", true],
  ["b.spec.js", true],
  ["test/b.js", true],
  ["latest.js", false],
]) {
  guardTest(`run directly, ${file} with the line is ${isTest ? "guarded" : "left alone"}`, (t) => {
    const script = `${LINE} console.log((await import("stricttest")).insideGuard());`;
    assert.equal(project(t, "node", { [file]: script }).ok(["node", file]).output, `${isTest}\n`);
  });
}

guardTest("a runner is known under an alias, and another by the line on its command line", (t) => {
  const machine = project(t, "mocha", {
    ".mocharc.json": { require: ["stricttest/guard"] },
    "node_modules/other/package.json": { name: "other" },
    "node_modules/other/cli.js": `require(process.argv[3]); (${CARELESS})();`,
  });
  fs.renameSync(machine.path("node_modules/mocha"), machine.path("node_modules/alias"));
  assertGuarded(machine, machine.ok(["node", "node_modules/alias/bin/mocha.js"]));
  assertGuarded(machine, machine.ok(["node", "node_modules/other/cli.js", "-r", "stricttest/guard"]));
});

test("the line resolves without exports", (t) => {
  const machine = new Machine(t);
  const script = 'console.log(typeof require("./node_modules/stricttest/guard").guardJest)';
  assert.equal(machine.ok(["node", "-e", script]).output, "function\n");
});

guardTest("a debugger is cut off by the second start, and can attach to that", async (t) => {
  const machine = project(t, "vitest", VITEST_CONFIG);
  const running = machine.start(["node", "--inspect-wait=127.0.0.1:0", ...VITEST]);
  const attach = async (pattern) => {
    const socket = new WebSocket((await running.until(pattern))[1]);
    await once(socket, "open");
    // Node listens before it waits, and would miss an order to run that came in between.
    socket.addEventListener("message", ({ data }) => {
      if (!data.includes("NodeRuntime.waitingForDebugger")) return;
      socket.send(JSON.stringify({ id: 2, method: "Runtime.runIfWaitingForDebugger" }));
    });
    socket.send(JSON.stringify({ id: 1, method: "NodeRuntime.enable" }));
    return socket;
  };
  await attach(/(ws:\S+)\n/);
  const second = await attach(/ws:.*(ws:\S+)\n/s);
  await running.until(/Waiting for the debugger to disconnect/);
  second.close();
  assert.equal(await running.ended, 0);
  assertGuarded(machine, running);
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
    const command = [compiled(machine, "lacking"), "seccomp", "node", "--import=stricttest/guard", "a.js"];
    const runWith = (config, env) => {
      machine.write({ "package.json": { stricttest: config } });
      const { status, stdout, stderr } = machine.run(command, { env });
      return [status, stdout, stderr.match(/needs a seccomp filter/g).length];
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
  const [program] = fs.globSync("node_modules/@pnpm/exe.*/pnpm", { cwd: checkout });
  const pnpm = (args, cwd) => machine.ok([`${checkout}/${program}`, ...args], { cwd, env });
  pnpm(["add", "-wD", "--offline", ...fs.globSync(machine.path("../*.tgz"))]);
  pnpm(["exec", "stricttest", "init"]);
  for (const args of [["test"], ["exec", "node", "--import=stricttest/guard", "--test"]]) {
    assert.match(pnpm(args, "api").output, /ran with no token.*blocked.*notes\.txt/s);
    assert.equal(machine.read("api/notes.txt"), "mine");
  }
});

guardTest("an inner guard is silent with the outer one's options, and speaks up about any other", (t) => {
  const machine = new Machine(t, { files: { "out/a": "", "other/a": "" }, config: { keep: ["A"] } });
  const inside = (...options) => machine.ok(guard(["--write", "out"], ...guard(options, "true"))).stderr;
  assert.deepEqual([inside(), inside("--write", "out")], ["", ""]);
  for (const other of [["--write", "other"], ["--hide", "out"], ["--strict"]]) {
    assert.match(inside(...other), /^stricttest: .* Only the outer one's count.*\n$/);
  }
});
