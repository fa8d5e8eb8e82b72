import assert from "node:assert/strict";
import { test } from "node:test";

import { MODES, suiteFor } from "../support/runners.js";

const config = { eachTest: true };
const HOOKS = {
  "node:test": 'import { afterEach, beforeEach } from "node:test";',
  vitest: 'import { afterEach, beforeEach } from "vitest";',
};
const BODY = `
  const claim = (name) => fs.writeFileSync(homedir() + "/" + name, "", { flag: "wx" });
  const same = (left, right) => { if (left !== right) throw new Error(left + " is not " + right); };
  beforeEach(() => claim("before"));
  afterEach(() => (claim("after"), fs.appendFileSync("passed", ".")));
  test("one", () => claim("own"));
  test("two", () => claim("own"));
  test("adds to its floor", (t) => {
    const home = homedir();
    stricttest.isolate(t, { env: { ADDED: "1" } });
    same(homedir() + process.env.ADDED, home + 1);
  });
  test("does not see that", () => same(process.env.ADDED, undefined));`;

// One process has one list of top-level hooks, so there each would run for both files.
const sharesHooks = (runner, flags) => (runner === "mocha" && flags.length === 0) || /isolation=none/.test(flags);

for (const [runner, ...flags] of MODES.filter(([runner]) => runner !== "ava")) {
  test(`eachTest gives every test and its hooks a home under ${[runner, ...flags].join(" ")}`, (t) => {
    const body = (HOOKS[runner] ?? "") + BODY;
    const bodies = sharesHooks(runner, flags) ? { a: body } : { a: body, b: body };
    const { machine, onProcessFloor } = suiteFor(t, runner, bodies, { config });
    assert.doesNotMatch(machine.ok(onProcessFloor(...flags)).output, /stricttest: /);
    assert.equal(machine.read("passed").length, 4 * Object.keys(bodies).length);
  });
}

const CONCURRENT = {
  "node:test": `import { describe } from "node:test";
    describe("both", { concurrency: true }, () => { test("one", check); test("two", check); });`,
  vitest: 'it.concurrent("one", check); it.concurrent("two", check);',
  jest: 'it.concurrent("one", check); it.concurrent("two", check);',
};
for (const [runner, tests] of Object.entries(CONCURRENT)) {
  test(`concurrent tests stay on the process floor under ${runner}`, (t) => {
    const body = `
      const note = () => fs.appendFileSync("seen", Number(homedir() === process.env.STRICTTEST_HOME).toString());
      const check = async () => { await new Promise(setImmediate); note(); };
      ${tests}
      test("alone", note);`;
    const { machine, onProcessFloor } = suiteFor(t, runner, { a: body }, { config });
    machine.ok(onProcessFloor());
    assert.equal(machine.read("seen"), "110");
  });
}

test("it works for a node:test file that is run without --test, and a script prints no summary", (t) => {
  const { machine } = suiteFor(t, "node:test", { a: HOOKS["node:test"] + BODY }, { config });
  machine.ok(["node", "--import=stricttest/register", "a.test.js"]);
  assert.equal(machine.read("passed"), "....");
  assert.equal(machine.ok(["node", "--import=stricttest/register", "-p", "1"]).output, "1\n");
});

test("where it cannot work it is refused with the recipe", (t) => {
  const body = 'test("never runs", () => fs.writeFileSync("ran", ""));';
  const ava = suiteFor(t, "ava", { a: body }, { config });
  assert.match(ava.machine.run(ava.onProcessFloor()).output, /"eachTest".*ava.*test\.beforeEach/s);
  const mocha = suiteFor(t, "mocha", { a: body }, { config });
  const { output } = mocha.machine.run(mocha.command("--import=stricttest/register"));
  assert.match(output, /"eachTest".*--require stricttest\/register/s);
  const files = { "vitest.config.js": 'export default { test: { setupFiles: ["stricttest/register"] } };' };
  const vitest = suiteFor(t, "vitest", { a: body }, { config, files });
  assert.match(vitest.machine.run(vitest.command()).output, /"eachTest".*List stricttest\/vitest/s);
  for (const { machine } of [ava, mocha, vitest]) assert.throws(() => machine.read("ran"));
});

test("a script that starts mocha is refused, until it passes the hooks on", (t) => {
  const script = (options) => `import Mocha from "mocha"; import { mochaHooks } from "stricttest/register";
    const mocha = new Mocha(${options}).addFile("a.test.js");
    await mocha.loadFilesAsync();
    mocha.files = [];
    mocha.run((failures) => (process.exitCode = failures));`;
  const files = { "bare.js": script(""), "hooked.js": script("{ rootHooks: mochaHooks }") };
  const { machine } = suiteFor(t, "mocha", { a: BODY }, { config, files });
  const { status, output } = machine.run(["node", "bare.js"]);
  assert.equal(status, 1);
  assert.match(output, /"eachTest".*rootHooks: mochaHooks/s);
  machine.ok(["node", "hooked.js"]);
  assert.equal(machine.read("passed"), "....");
});

for (const runner of ["node:test", "vitest", "jest", "mocha"]) {
  test(`${runner}: eachTest leaves what the suite has set, and the files that it excludes`, (t) => {
    const body = (name) => `
      process.env.XDG_CONFIG_HOME = process.cwd();
      process.env.APP_TOKEN = "the suite's";
      const { npm_config_prefix } = process.env;
      test("notes", () => {
        const { HOME, STRICTTEST_HOME, XDG_CONFIG_HOME, APP_TOKEN } = process.env;
        const isKept = XDG_CONFIG_HOME === process.cwd() && APP_TOKEN && process.env.npm_config_prefix === npm_config_prefix;
        fs.writeFileSync("${name}", [isKept, HOME === STRICTTEST_HOME ? "shared" : "own"].join());
      });`;
    const options = { config: { eachTest: { exclude: ["./old/**/b.*"] } } };
    const { machine, onProcessFloor } = suiteFor(t, runner, { a: body("a"), "old/deep/b": body("b") }, options);
    machine.ok(onProcessFloor());
    assert.deepEqual([machine.read("a"), machine.read("b")], ["true,own", "true,shared"]);
  });
}
