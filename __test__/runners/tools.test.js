import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { guard, guardTest } from "../support/guard.js";
import { checkout, contentsOf, Machine, needs } from "../support/machine.js";
import { suiteFor } from "../support/runners.js";
import { sandboxTest, stricttest } from "../support/sandbox.js";

// The allowlist must not break the tools around a test.
const files = { "lib.js": "export function used() {\n  return 1;\n}\nexport function unused() {\n  return 2;\n}\n" };
const USES_LIB = 'import { used } from "./lib.js"; test("covers", () => void used());';

test("Node's coverage and c8's reach a child of the test", (t) => {
  const body = `import { execFileSync } from "node:child_process";
    test("covers", () => void execFileSync("node", ["-e", 'import("./lib.js").then((lib) => lib.used())'], { env: { ...process.env } }));`;
  const { machine, onProcessFloor } = suiteFor(t, "node:test", { a: body }, { files, links: ["c8"] });
  assert.match(machine.ok(onProcessFloor("--experimental-test-coverage")).stdout, /lib\.js.*50\.00/);
  assert.match(machine.ok(["node", "node_modules/c8/bin/c8.js", ...onProcessFloor()]).stdout, /lib\.js.* 50 /);
});

test("vitest's coverage and snapshots work", (t) => {
  const body = `${USES_LIB} it("snaps", () => expect({ a: 1 }).toMatchSnapshot());`;
  const { machine, onProcessFloor } = suiteFor(t, "vitest", { a: body }, { files, links: ["@vitest/coverage-v8"] });
  assert.match(machine.ok(onProcessFloor("--coverage")).stdout, /lib\.js.* 50 /);
  assert.match(machine.read("__snapshots__/a.test.js.snap"), /"a": 1/);
});

test("jest's coverage and snapshots work", (t) => {
  const body = 'it("snaps", () => expect(require("./lib.cjs").used()).toMatchSnapshot());';
  const { machine, onProcessFloor } = suiteFor(
    t,
    "jest",
    { a: body },
    { files: { "lib.cjs": "exports.used = () => 7;\nexports.unused = () => 2;" } },
  );
  assert.match(machine.ok(onProcessFloor("--coverage", "--ci=false")).stdout, /lib\.cjs.* 50 /);
  assert.match(machine.read("__snapshots__/a.test.cjs.snap"), /`7`/);
});

test("node:test's snapshots, colours, the inspector and an npm script's variables work", needs("npm"), (t) => {
  const body = `import util from "node:util"; import inspector from "node:inspector";
    test("sees", (t) => t.assert.snapshot([util.styleText("red", "x"), process.env.npm_package_name, Boolean(inspector.url())]));`;
  const scripts = { test: "node --inspect=127.0.0.1:0 --import stricttest/register --test-update-snapshots a.test.js" };
  const { machine } = suiteFor(
    t,
    "node:test",
    { a: body },
    { files: { "package.json": { name: "app", type: "module", scripts } } },
  );
  machine.npm(["test"], {
    env: { NO_COLOR: undefined, FORCE_COLOR: "1" },
  });
  assert.match(machine.read("a.test.js.snapshot"), /\[31mx.*"app",\s*true/s);
});

test("a TypeScript loader works, also with `using`", (t) => {
  const source = `import { cleanupScope, isolate } from "stricttest";
    enum Colour { Red }
    { using t = cleanupScope(); isolate(t); console.log(Colour[0], process.env.HOME !== process.env.STRICTTEST_HOME); }
    console.log(process.env.HOME === process.env.STRICTTEST_HOME);`;
  // Tsx asks for the user's name, which wine takes from this variable.
  const config = { keep: ["WINEUSERNAME"] };
  const machine = new Machine(t, { config, links: ["tsx"], files: { "a.ts": source } });
  assert.equal(machine.ok(["node", "--import=stricttest/register", "--import=tsx", "a.ts"]).stdout, "Red true\ntrue\n");
});

test("watch mode runs again when an imported file changes", async (t) => {
  const body = 'import { used } from "./lib.js"; test("got " + used(), () => {});';
  const { machine, onProcessFloor } = suiteFor(t, "node:test", { a: body }, { files });
  const watching = machine.start(onProcessFloor("--watch"));
  await watching.until(/got 1.*duration_ms/s);
  machine.write({ "lib.js": "export const used = () => 2;" });
  await watching.until(/got 2.*duration_ms/s);
  watching.child.kill();
  await watching.ended;
  // That may have killed the test file's process before it had tidied up, which the next run then does.
  machine.ok(onProcessFloor());
});

/** A project that the real pnpm has installed, from a store that only the developer's settings name. */
function withPnpm(t, config) {
  const files = { "dep/package/package.json": { name: "dep", version: "1.0.0" }, "app/subject.js": "" };
  const machine = new Machine(t, { files, env: { CI: "true" } });
  const store = machine.path("../a store");
  const manifest = { dependencies: { dep: "file:../dep.tgz" }, stricttest: config };
  machine.write({ "app/package.json": manifest, "~/.config/pnpm/config.yaml": `storeDir: ${store}\n` });
  const [program] = fs.globSync("node_modules/@pnpm/exe.*/pnpm", { cwd: checkout });
  fs.mkdirSync(machine.path("../bin"));
  fs.symlinkSync(path.join(checkout, program), machine.path("../bin/pnpm"));
  machine.env.PATH = `${machine.path("../bin")}:${machine.env.PATH}`;
  machine.ok(["tar", "czf", "dep.tgz", "-C", "dep", "package"]);
  const elsewhere = { XDG_CACHE_HOME: machine.path("../cache"), XDG_STATE_HOME: machine.path("../state") };
  machine.ok(["pnpm", "install", "--offline"], { cwd: "app", env: elsewhere });
  machine.write({ "app/node_modules/.pnpm/built": "" });
  const under = (command) => machine.run(command.with(1, machine.path(command[1])), { cwd: "app" });
  return { machine, store, under };
}

const INSTALL = ["pnpm", "install", "--offline", "--frozen-lockfile"];
for (const [layer, define, command] of [
  ["a floor", test, stricttest("run", "--no-sandbox", "--", ...INSTALL)],
  ["the guard", guardTest, guard([], ...INSTALL)],
  ["the sandbox", sandboxTest, stricttest("run", "--", ...INSTALL)],
]) {
  define(`pnpm install under ${layer} leaves the project's node_modules`, needs("unix"), (t) => {
    const { machine, under } = withPnpm(t);
    const before = contentsOf(machine.path("app/node_modules/.pnpm"));
    assert.match(under(command).output, /up to date|pnpm-store-operation-locks|pnpmStore/);
    assert.deepEqual(contentsOf(machine.path("app/node_modules/.pnpm")), before);
  });
}

test("preserve finds the store that pnpm used, and unset gives a throwaway one", needs("unix"), (t) => {
  const storeWith = (config) => {
    const { store, under } = withPnpm(t, config);
    const { stdout } = under(stricttest("run", "--no-sandbox", "--", "pnpm", "store", "path"));
    return stdout.replace(store, "REAL");
  };
  assert.match(storeWith({ preserve: ["pnpmStore"] }), /^REAL/);
  assert.match(storeWith({ unset: ["pnpm_config_store_dir", "npm_config_store_dir"] }), /stricttest-/);
});

test("turbo in a linked worktree is told to keep its cache there", (t) => {
  const files = { "package.json": { type: "module", devDependencies: { turbo: "2" } } };
  const show = ({ env, isolated }) => isolated(() => console.log(env.TURBO_CACHE_DIR));
  assert.equal(new Machine(t, { files }).passes(show).stdout, "undefined\n");
  const linked = new Machine(t, { files: { ...files, ".git": "gitdir: ../main/.git/worktrees/a\n" } });
  assert.equal(linked.passes(show).stdout, ".turbo/cache\n");
});
