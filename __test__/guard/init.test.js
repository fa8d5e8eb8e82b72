import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { guardTest, withCheckout } from "../support/guard.js";
import { contentsOf, Machine, needs } from "../support/machine.js";
import { stricttest } from "../support/sandbox.js";

const OPTIONS = { strict: "ci", ifAvailable: "local" };
const GUARD = "stricttest guard --";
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
  const { output } = machine.ok(command, options);
  assert.match(output, /blocked.*notes\.txt/s);
  assert.equal(machine.read("notes.txt"), "mine");
  return output.slice(output.indexOf("stricttest blocked"));
}

const npmRun = (machine, name) => ["npm", "run", name, "--no-update-notifier", "--cache", machine.path("../cache")];

for (const [runner, files, command] of [
  ["vitest", { "a.test.mjs": `import { test } from "vitest"; test("wipes", () => { ${WIPE} });` }, ["vitest", "run"]],
  ["jest", { "a.test.js": `test("wipes", () => { ${WIPE} });` }, ["jest", "--no-watchman"]],
  ["mocha", { "test/a.js": `it("wipes", () => { ${WIPE} });` }, ["mocha"]],
  ["ava", { "test.mjs": `import test from "ava"; test("wipes", (t) => { ${WIPE} t.pass(); });` }, ["ava"]],
  [
    "@playwright/test",
    { "a.spec.mjs": `import { test } from "@playwright/test"; test("wipes", () => { ${WIPE} });` },
    ["playwright", "test"],
  ],
]) {
  guardTest(`after init, a bare run of ${runner} is guarded and names its tests, where there was no config`, (t) => {
    const { machine } = setUp(t, { scripts: { test: command.join(" ") } }, files, [runner]);
    assert.match(assertGuarded(machine, [`node_modules/.bin/${command[0]}`, ...command.slice(1)]), /wipes/);
    assert.deepEqual(
      [json(machine).scripts.test, json(machine).stricttest],
      [`${GUARD} ${command.join(" ")}`, OPTIONS],
    );
  });
}

guardTest("after init, the script of node:test is guarded and names its tests", (t) => {
  const files = { "a.test.mjs": `import test from "node:test"; test("wipes", () => { ${WIPE} });` };
  const { machine } = setUp(t, { scripts: { test: "node --test" } }, files);
  assert.match(assertGuarded(machine, npmRun(machine, "test")), /wipes/);
});

test("init upgrades a project that has only the bare line", (t) => {
  const scripts = { test: `stricttest guard -c "xo && vitest"`, "test:a": `${GUARD} node --test`, "test:b": "jest" };
  const files = { "vitest.config.js": 'import "stricttest/guard";\n\nexport default {};\n' };
  const jest = { globalSetup: "stricttest/guard", setupFilesAfterEnv: ["./a.js"] };
  const { machine } = setUp(t, { scripts, jest, stricttest: OPTIONS }, files);
  assert.equal(
    machine.read("vitest.config.js"),
    'import { guardVitest } from "stricttest/guard";\n\nconst config = {};\n\nexport default guardVitest(config);\n',
  );
  assert.deepEqual(json(machine), {
    scripts: { ...scripts, "test:a": `${GUARD} node --import stricttest/guard --test`, "test:b": `${GUARD} jest` },
    jest: { ...jest, setupFilesAfterEnv: ["stricttest/guard", "./a.js"] },
    stricttest: OPTIONS,
  });
});

test("an export that is not plain gets the bare line, and init prints the wrapper", (t) => {
  const config = "// export default {};\nconst a = {};\nexport { a as default };\n";
  const { machine, said } = setUp(t, {}, { "vitest.config.js": config });
  assert.equal(machine.read("vitest.config.js"), config.replace("const", 'import "stricttest/guard";\n\nconst'));
  assert.match(said, /Left to you\n.*vitest.config.js\n.*by hand.*\n.*export default guardVitest\(config\);/);
});

test("init writes package.json as npm does, and a new config as the project's other files are written", (t) => {
  const manifest = { scripts: { test: "jest && mocha && vitest" }, mocha: { require: "a" }, jest: {} };
  const files = { "src/a.js": "import 'b'\n", "src/b.js": "import {a} from 'a'\n" };
  const { machine } = setUp(t, `${JSON.stringify(manifest, null, 4)}\n`, files);
  assert.equal(machine.read("package.json"), `${JSON.stringify(json(machine), null, 4)}\n`);
  assert.deepEqual(json(machine).mocha, { require: ["stricttest/guard", "a"] });
  assert.equal(
    machine.read("vitest.config.mjs"),
    "import {guardVitest} from 'stricttest/guard'\n\nexport default guardVitest({})\n",
  );
});

test("init adds VS Code's settings beside those that are there, and only where there is a .vscode", (t) => {
  const manifest = { scripts: { test: "vitest && playwright test" } };
  const settingsAfter = (files) => setUp(t, manifest, files).machine.read(".vscode/settings.json");
  const own = `{
  // ours
  "vitest.nodeExecArgs": ["--no-warnings"],
  "playwright.env": { "A": "1", "NODE_OPTIONS": "--no-warnings" },
}`;
  assert.equal(
    settingsAfter({ ".vscode/settings.json": own }),
    own.replace("[", '["--require", "stricttest/guard", ').replace(': "--', ': "--require stricttest/guard --'),
  );
  for (const files of [{ ".vscode/launch.json": {} }, { ".vscode/settings.json": "" }]) {
    assert.deepEqual(JSON.parse(settingsAfter(files)), {
      "vitest.nodeExecArgs": ["--require", "stricttest/guard"],
      "playwright.env": { NODE_OPTIONS: "--require stricttest/guard" },
    });
  }
  assert.ok(!fs.existsSync(setUp(t, manifest).machine.path(".vscode")));
});

test("init keeps each file's mark, line ends, indentation, comments, order and mode", needs("modes", "links"), (t) => {
  const manifest =
    '\ufeff{\r\n\t"z": 1.0,\r\n\t"scripts": { "test": "vitest" },\r\n\t"stricttest": {\r\n\t\t"strict": false\r\n\t}\r\n}';
  const config = "\ufeff// @ts-check\r\n/** @type {object} */\r\nexport default { root: '.' }\r\n";
  const machine = new Machine(t, { files: { "package.json": manifest, "shared/vite.js": config } });
  machine.link("shared/vite.js", "vite.config.js");
  fs.chmodSync(machine.path("shared/vite.js"), 0o750);
  init(machine);
  assert.equal(
    machine.read("package.json"),
    manifest.replace("false", 'false,\r\n\t\t"ifAvailable": "local"').replace("vitest", `${GUARD} vitest`),
  );
  assert.equal(
    machine.read("shared/vite.js"),
    config
      .replace("/**", "import { guardVitest } from 'stricttest/guard'\r\n\r\n/**")
      .replace("export default", "const config =") + "\r\nexport default guardVitest(config)\r\n",
  );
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
    /mocharc.yml\n.*"stricttest\/guard"\] first in require\n.*jest.config.js\n.*outside.*\n.*\n.*vitest.config.js\n.*UTF-8.*import { guardVitest }/,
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
  const named = { setupFilesAfterEnv: ["stricttest/guard"] };
  assert.deepEqual(json(machine).jest, { ...jest, projects: [{ ...jest.projects[0], ...named }, jest.projects[1]] });
  assert.deepEqual(json(machine, "p/b/jest.config.json"), { globalSetup: "./own.js", ...named });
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
    assert.deepEqual([json(machine).jest.globalSetup, json(machine).scripts.test], [undefined, `${GUARD} jest`]);
    assert.match(said, /globalSetup from db .*jest\.config\.mjs/);
  }
  assert.equal(json(setUpWith("ts-jest").machine).jest.globalSetup, "stricttest/guard");
});

guardTest("init guards what runs before the line: pretest, the rest of the script, and mocha's -r", (t) => {
  const scripts = { pretest: "node wipe.js", test: "node wipe.js && npm run unit", unit: "mocha -r ./wipe.js" };
  const { machine } = setUp(t, { scripts }, { "wipe.js": WIPE, "test/a.js": 'it("a", () => {});' }, ["mocha"]);
  for (const name of ["test", "unit"]) assertGuarded(machine, npmRun(machine, name));
});

guardTest("a script keeps its meaning: its shell's variables, exec, and a build outside the guard", (t) => {
  const scripts = { build: "tsc", pretest: "rm -rf data/$API_TOKEN", test: "npm run build && A=1 exec node a.js" };
  const files = {
    "a.js": `${WIPE} console.log("A is", process.env.A);`,
    "node_modules/.bin/tsc": "#!/bin/sh\necho built > lib.js",
    "lib.js": "old",
    "data/other": "mine",
  };
  const { machine } = setUp(t, { scripts, stricttest: { write: ["data"] } }, files);
  fs.chmodSync(machine.path("node_modules/.bin/tsc"), 0o755);
  assert.match(machine.ok(npmRun(machine, "test"), { env: { API_TOKEN: "run1" } }).stdout, /A is 1/);
  assert.deepEqual(
    ["lib.js", "data/other", "notes.txt"].map((it) => machine.read(it)),
    ["built\n", "mine", "mine"],
  );
});

test("init changes only the scripts that are there to test, and names what stays outside", (t) => {
  const untouched = {
    build: "tsc && cp a b",
    release: "vitest run && npm publish",
    "test:deploy": "node deploy.js --stage test",
    pretest: "echo A=1 > .env",
    posttest: "node upload.js",
    "pretest:e2e": "docker compose up -d",
    "test:own": `node fetch.js && ${GUARD} tap`,
    "test:pipe": "tape a.js | tap-spec",
  };
  const marked = {
    test: 'xo && G node run.js "a/**" && npm run suite',
    suite: "G node seed.js && G tap",
    "test:e2e": "G vitest run -c e2e.config.js",
    ci: "git pull && G tap",
  };
  const withGuard = (guard) => JSON.parse(JSON.stringify({ ...marked, ...untouched }).replaceAll("G ", guard));
  const { machine, said } = setUp(t, { scripts: withGuard("") }, { "e2e.config.js": "export default {};" });
  assert.deepEqual(json(machine).scripts, withGuard(`${GUARD} `));
  assert.match(machine.read("e2e.config.js"), /export default guardVitest\(/);
  assert.match(said, /pretest redirects into \.env.*"test:pipe": "stricttest guard -c \\"tape a.js \| tap-spec\\""/s);
  assert.deepEqual(
    said
      .match(/Outside the guard\n.*\n((?: .*\n)+)/)[1]
      .trim()
      .split(/\n +/),
    ["posttest: node upload.js", "pretest:e2e: docker compose up -d", "test: xo", "test:own: node fetch.js"],
  );
});

for (const [manager, root, files] of [
  ["npm", { workspaces: ["packages/*", "!packages/old"] }, {}],
  ["pnpm", {}, { "pnpm-workspace.yaml": "packages:\n  - 'packages/**'\n  - '!**/old/**'\n" }],
]) {
  test(`in a workspace of ${manager}, init sets up each package that has tests, with the options at the root`, (t) => {
    const same = {
      "package.json": { ...root, scripts: { test: "turbo run test" }, devDependencies: { vitest: "*" } },
      "packages/docs/package.json": { scripts: { test: 'echo "no tests" && exit 1' } },
      "packages/old/package.json": { scripts: { test: "jest" } },
      "packages/a/node_modules/b/package.json": { scripts: { test: "jest" } },
    };
    const packages = { "packages/a/package.json": { scripts: { test: "vitest" } } };
    const { machine } = setUp(t, same["package.json"], { ...files, ...same, ...packages });
    same["package.json"].stricttest = OPTIONS;
    for (const [name, manifest] of Object.entries(same)) assert.deepEqual(json(machine, name), manifest);
    assert.deepEqual(json(machine, "packages/a/package.json"), { scripts: { test: `${GUARD} vitest` } });
    assert.deepEqual(fs.globSync("**/vitest.config.*", { cwd: machine.project }).length, 1);
    assert.match(machine.read("packages/a/vitest.config.mjs"), /^import { guardVitest }/);
  });
}

test(
  "init and doctor propose the project's local test databases, without a password, and allow none",
  needs("git"),
  (t) => {
    const committed = {
      "package.json": { scripts: { test: "vitest" }, stricttest: { connect: [3306] } },
      ".env.test":
        'DATABASE_URL="postgres://app:hunter2@localhost/app_test" # ours\r\nREDIS_URL=redis://localhost/1\r\nA=mysql://stage.example.com/a_test',
      ".env.example": "DATABASE_URL=postgres://localhost/app_dev\nREDIS_URL=redis://localhost/2",
    };
    const machine = withCheckout(t, committed, { ".env": "MYSQL_HOST=localhost\nMYSQL_DATABASE=my_test" });
    const proposed = ["postgres://localhost/app_test*", "mysql://localhost/my_test*", "redis://localhost/1-15"].sort();
    const { project } = JSON.parse(machine.ok(stricttest("doctor", "--json")).stdout);
    assert.deepEqual([project.proposed.sort(), project.barePorts], [proposed, ["3306"]]);
    for (const said of [machine.ok(stricttest("doctor")).stdout, init(machine)]) {
      assert.deepEqual(JSON.parse(said.match(/"connect": (.*)/)[1]).sort(), proposed);
      assert.match(said, /vitest\.config\.mjs.*replace 3306 by a URL such as mysql:/s);
    }
    assert.deepEqual(json(machine).stricttest, { connect: [3306], ...OPTIONS });
  },
);

test(
  "init and doctor list the ignored entries that are protected, and those that tests may change",
  needs("git"),
  (t) => {
    const committed = {
      "package.json": { workspaces: ["api"], stricttest: { read: ["coverage"] } },
      "api/package.json": { scripts: { test: "vitest" }, stricttest: { write: ["scratch"] } },
      ".gitignore": "node_modules\ndist\nuploads\n.env\nscratch\ncoverage",
    };
    const loose = ["dist/a.js", "api/uploads/a.png", ".env", "api/scratch/a", "coverage/a", "notes.txt"];
    const machine = withCheckout(t, committed, Object.fromEntries(loose.map((name) => [name, ""])));
    const { project } = JSON.parse(machine.ok(stricttest("doctor", "--json")).stdout);
    const paths = (...names) => names.map((name) => machine.path(name));
    assert.deepEqual(project.protected, paths(".env", "api/uploads", "coverage"));
    assert.deepEqual(project.changeable, paths("api/scratch", "dist"));
    assert.match(
      init(machine),
      /protected\n  \.env\n  api.uploads\n  coverage\n\n.*tests may change.*\n  api.scratch\n  dist\n/,
    );
  },
);

test("under Yarn 2 and later, init wants each package with tests to list stricttest itself", (t) => {
  const files = {
    "package.json": { workspaces: ["a"], devDependencies: { stricttest: "*" } },
    "yarn.lock": "# generated\n\n__metadata:\n  version: 8\n",
    "a/package.json": { scripts: { test: "vitest" } },
  };
  const machine = new Machine(t, { files });
  assert.match(machine.run(stricttest("init")).stderr, /not installed for \S+a,/);
  machine.write({ "a/package.json": { scripts: { test: "vitest" }, devDependencies: { stricttest: "*" } } });
  assert.match(init(machine), /^Changed/);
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
