import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { guardTest, withCheckout } from "../support/guard.js";
import { contentsOf, Machine, needs } from "../support/machine.js";
import { stricttest } from "../support/sandbox.js";

const OPTIONS = { strict: "ci", ifAvailable: "local" };
const WIPE = 'try { process.getBuiltinModule("fs").rmSync("notes.txt"); } catch {}';
const init = (machine, ...flags) => machine.ok(stricttest("init", ...flags)).stdout;
const json = (machine, name = "package.json") => JSON.parse(machine.read(name));
const ownFiles = (machine) =>
  Object.entries(contentsOf(machine.project)).filter(([name]) => !name.startsWith("node_modules"));

/** Runs `init`, and checks that a dry run before it and another run after it change nothing. */
function setUp(t, manifest, files, links) {
  const machine = new Machine(t, { links, files: { "package.json": manifest, "notes.txt": "mine", ...files } });
  const before = ownFiles(machine);
  const preview = init(machine, "--dry-run");
  assert.deepEqual(ownFiles(machine), before);
  const said = init(machine);
  assert.equal(preview.replace("Would change", "Changed"), said);
  const after = ownFiles(machine);
  assert.doesNotMatch(init(machine), /Changed/);
  assert.deepEqual(ownFiles(machine), after);
  return { machine, said };
}

function assertGuarded(machine, command, options) {
  assert.match(machine.ok(command, options).output, /blocked.*notes\.txt/s);
  assert.equal(machine.read(`${options?.cwd ?? "."}/notes.txt`), "mine");
}

for (const [runner, files, command] of [
  ["vitest", { "a.test.mjs": `import { test } from "vitest"; test("a", () => { ${WIPE} });` }, ["vitest", "run"]],
  ["jest", { "a.test.js": `test("a", () => { ${WIPE} });` }, ["jest", "--no-watchman"]],
  ["mocha", { "test/a.js": `it("a", () => { ${WIPE} });` }, ["mocha"]],
  ["ava", { "test.mjs": `import test from "ava"; test("a", (t) => { ${WIPE} t.pass(); });` }, ["ava"]],
  [
    "@playwright/test",
    { "a.spec.mjs": `import { test } from "@playwright/test"; test("a", () => { ${WIPE} });` },
    ["playwright", "test"],
  ],
]) {
  guardTest(`after init, a bare run of ${runner} is guarded in a project that had no config`, (t) => {
    const scripts = { test: command.join(" ") };
    const { machine, said } = setUp(t, { scripts }, files, [runner]);
    assertGuarded(machine, [`node_modules/.bin/${command[0]}`, ...command.slice(1)]);
    assert.deepEqual([json(machine).scripts, json(machine).stricttest], [scripts, OPTIONS]);
    assert.match(said, /needs "stricttest\/(vitest|jest|register)"/);
  });
}

test("init keeps each file's mark, line ends, indentation, comments, order and mode", needs("modes", "links"), (t) => {
  const manifest =
    '\ufeff{\r\n\t"z": 1.0,\r\n\t"scripts": { "test": "vitest" },\r\n\t"stricttest": {\r\n\t\t"strict": false\r\n\t}\r\n}';
  const config = "\ufeff// @ts-check\r\n/** @type {object} */\r\nexport default { root: '.' }\r\n";
  const machine = new Machine(t, { files: { "package.json": manifest, "shared/vite.js": config } });
  machine.link("shared/vite.js", "vite.config.js");
  fs.chmodSync(machine.path("shared/vite.js"), 0o750);
  init(machine);
  assert.equal(machine.read("package.json"), manifest.replace("false", 'false,\r\n\t\t"ifAvailable": "local"'));
  assert.equal(machine.read("shared/vite.js"), config.replace("/**", "import 'stricttest/guard'\r\n/**"));
  assert.equal(fs.readlinkSync(machine.path("vite.config.js")), "shared/vite.js");
  assert.equal(fs.statSync(machine.path("vite.config.js")).mode & 0o777, 0o750);
});

test("what init cannot edit safely stays as it is, and init prints what to add", needs("links"), (t) => {
  const scripts = { test: "vitest", "test:a": "mocha", "test:b": "jest" };
  const files = {
    "package.json": { scripts },
    ".mocharc.yml": "{ bail: true }",
    "../outside.js": "export default {};",
  };
  const machine = new Machine(t, { files });
  const latin1 = Buffer.from("// caf\xe9\nexport default {};", "latin1");
  fs.writeFileSync(machine.path("vitest.config.js"), latin1);
  machine.link("../outside.js", "jest.config.js");
  assert.match(
    init(machine),
    /mocharc.yml\n.*"stricttest\/guard" first in require\n.*jest.config.js\n.*outside.*\n.*vitest.config.js\n.*UTF-8.*import "stricttest\/guard";/,
  );
  assert.deepEqual(fs.readFileSync(machine.path("vitest.config.js")), latin1);
  assert.deepEqual(
    [machine.read(".mocharc.yml"), machine.read("../outside.js")],
    ["{ bail: true }", "export default {};"],
  );
  assert.deepEqual(
    Object.values(json(machine).scripts),
    Object.values(scripts).map((it) => `stricttest guard -- ${it}`),
  );
});

guardTest("jest's globalSetup still runs after init, also that of a project, and under the guard", (t) => {
  const setup = (name) => `module.exports = () => { console.log("${name} ran"); ${WIPE} };`;
  const jest = {
    globalSetup: "./root",
    projects: [{ globalSetup: "<rootDir>/inline.js", testMatch: ["**/a.test.js"] }, "<rootDir>/p/*"],
  };
  const files = {
    ...Object.fromEntries(["root", "inline", "p/b/own"].map((name) => [`${name}.js`, setup(name)])),
    "p/b/jest.config.json": { globalSetup: "./own.js" },
    "a.test.js": "test('a', () => {});",
    "p/b/b.test.js": "test('b', () => {});",
  };
  const { machine } = setUp(t, { jest }, files, ["jest"]);
  assert.deepEqual(json(machine).jest, jest);
  const { stdout } = machine.ok(["node_modules/.bin/jest", "--no-watchman"]);
  assert.deepEqual(stdout.match(/\w+(?= ran)/g).sort(), ["inline", "own", "root"]);
  assertGuarded(machine, ["node_modules/.bin/jest", "--no-watchman", "b.test"]);
});

test("init never replaces the globalSetup that a preset may have", (t) => {
  const setUpWith = (preset, files) => setUp(t, { scripts: { test: "jest" }, jest: { preset } }, files);
  for (const [name, text] of [
    ["jest-preset.js", "module.exports = require('./a');"],
    ["jest-preset.json", { globalSetup: "a" }],
  ]) {
    const { machine, said } = setUpWith("db", { [`node_modules/db/${name}`]: text });
    assert.deepEqual([json(machine).jest, json(machine).scripts.test], [{ preset: "db" }, "stricttest guard -- jest"]);
    assert.match(said, /preset db .*import "stricttest\/guard"/);
  }
  assert.equal(json(setUpWith("ts-jest").machine).jest.globalSetup, "stricttest/guard");
});

guardTest("init guards what runs before the line: pretest, the rest of the script, and mocha's -r", (t) => {
  const scripts = { pretest: "node wipe.js", test: "node wipe.js && npm run unit", unit: "mocha -r ./wipe.js" };
  const { machine } = setUp(t, { scripts }, { "wipe.js": WIPE, "test/a.js": 'it("a", () => {});' }, ["mocha"]);
  for (const name of ["test", "unit"]) {
    assertGuarded(machine, ["npm", "run", name, "--no-update-notifier", "--cache", machine.path("../cache")]);
  }
});

test("init changes only the scripts that are there to test, and names those that must stay outside", (t) => {
  const untouched = {
    build: "tsc",
    release: "vitest run && npm publish",
    "test:e2e": "vitest run -c e2e.config.js",
    "pretest:e2e": "docker compose up -d",
    "test:own": "xo && stricttest guard -- node --test",
  };
  const scripts = {
    test: 'xo && node --test "a/**"',
    "test:split": "stricttest guard --strict -- xo && tap",
    ...untouched,
  };
  const { machine, said } = setUp(t, { scripts }, { "e2e.config.js": "export default {};" });
  assert.deepEqual(json(machine).scripts, {
    test: 'stricttest guard -c "xo && node --test \\"a/**\\""',
    "test:split": 'stricttest guard --strict -c "xo && tap"',
    ...untouched,
  });
  assert.match(machine.read("e2e.config.js"), /^import "stricttest\/guard"/);
  assert.match(said, /pretest:e2e runs unguarded, since docker/);
});

for (const [manager, root, files] of [
  ["npm", { workspaces: ["packages/*", "!packages/old"] }, {}],
  ["pnpm", {}, { "pnpm-workspace.yaml": "packages:\n  - 'packages/**'\n  - '!**/old/**'\n" }],
]) {
  test(`in a workspace of ${manager}, init sets up each package that has tests, and never turbo`, (t) => {
    const same = {
      "package.json": { ...root, scripts: { test: "turbo run test" }, devDependencies: { vitest: "*" } },
      "packages/docs/package.json": { scripts: { test: 'echo "no tests" && exit 1' } },
      "packages/old/package.json": { scripts: { test: "jest" } },
      "packages/a/node_modules/b/package.json": { scripts: { test: "jest" } },
    };
    const packages = { "packages/a/package.json": { scripts: { test: "vitest" } } };
    const { machine } = setUp(t, same["package.json"], { ...files, ...same, ...packages });
    for (const [name, manifest] of Object.entries(same)) assert.deepEqual(json(machine, name), manifest);
    assert.deepEqual(json(machine, "packages/a/package.json").stricttest, OPTIONS);
    assert.deepEqual(fs.globSync("**/vitest.config.*", { cwd: machine.project }).length, 1);
    assert.match(machine.read("packages/a/vitest.config.mjs"), /^import "stricttest\/guard"/);
  });
}

test("init and doctor propose the committed test databases, without a password, and allow none", needs("git"), (t) => {
  const committed = {
    "package.json": { scripts: { test: "vitest" }, stricttest: { connect: [3306] } },
    ".env.test":
      'DATABASE_URL="postgres://app:hunter2@localhost/app_test" # ours\r\nREDIS_URL=redis://localhost/1\r\nA=mysql://stage.example.com/a_test',
    ".env.example": "DATABASE_URL=postgres://localhost/app_dev\nREDIS_URL=redis://localhost/2",
  };
  const machine = withCheckout(t, committed, { ".env": "TEST_DATABASE_URL=postgres://localhost/my_test" });
  const proposed = ["postgres://localhost/app_test", "redis://localhost/1"];
  const { project } = JSON.parse(machine.ok(stricttest("doctor", "--json")).stdout);
  assert.deepEqual([project.proposed, project.barePorts], [proposed, ["3306"]]);
  for (const said of [machine.ok(stricttest("doctor")).stdout, init(machine)]) {
    assert.deepEqual(JSON.parse(said.match(/"connect": (.*)/)[1]), proposed);
    assert.match(said, /vitest\.config\.mjs.*replace 3306 by a URL such as mysql:/s);
  }
  assert.deepEqual(json(machine).stricttest, { connect: [3306], ...OPTIONS });
});

test("init and doctor list the ignored entries that are protected, and no build output", needs("git"), (t) => {
  const committed = {
    "package.json": { scripts: { test: "vitest" } },
    ".gitignore": "node_modules\ndist\nuploads\n.env",
  };
  const machine = withCheckout(t, committed, { "dist/a.js": "", "api/uploads/a.png": "", ".env": "" });
  const { project } = JSON.parse(machine.ok(stricttest("doctor", "--json")).stdout);
  assert.deepEqual(project.protected, [machine.path(".env"), machine.path("api/uploads")]);
  assert.match(init(machine), /protected\n  \.env\n  api.uploads\n/);
});

test("init changes nothing where the package is not installed, or a manifest is broken", (t) => {
  const files = { "package.json": { workspaces: ["a"], scripts: { test: "vitest" } }, "a/package.json": "{ a }" };
  const machine = new Machine(t, { files });
  const before = ownFiles(machine);
  const broken = machine.run(stricttest("init"));
  assert.deepEqual([broken.status, ownFiles(machine)], [2, before]);
  assert.match(broken.stderr, /a.package\.json is not valid JSON/);

  machine.write({ "../other/package.json": { scripts: { test: "vitest" } } });
  const lacking = machine.run(["node", machine.path("node_modules/stricttest/dist/cli.cjs"), "init"], {
    cwd: "../other",
  });
  assert.deepEqual([lacking.status, fs.readdirSync(machine.path("../other"))], [2, ["package.json"]]);
  assert.match(lacking.stderr, /npm install --save-dev stricttest/);
});

test("doctor warns of a database's bare port also where it knows of no tests", (t) => {
  const machine = new Machine(t, { config: { connect: [5432, 8080] } });
  assert.deepEqual(machine.ok(stricttest("doctor")).stdout.match(/replace \d+ by .*/g), [
    "replace 5432 by a URL such as postgres://localhost/app_test",
  ]);
});
