import assert from "node:assert/strict";
import { test } from "node:test";

import { MODES, suiteFor } from "../support/runners.js";

const BARE = `const atImport = homedir();
  test("forgets to isolate", () => {
    const { HOME, STRICTTEST_HOME, GITHUB_TOKEN, HARMLESS } = process.env;
    const seen = { atImport, HOME, STRICTTEST_HOME, GITHUB_TOKEN, HARMLESS, leaks: stricttest.findLeaks() };
    fs.appendFileSync("seen", JSON.stringify(seen) + "\\n");
  });
  test("isolates", (t) => { stricttest.isolate(t); fs.writeFileSync(homedir() + "/allowed", ""); });`;
const WRITES = 'test("writes", () => { fs.mkdirSync(process.env.HOME + "/.myapp/cache", { recursive: true }); });';

for (const [runner, ...flags] of MODES) {
  test(`the process floor covers every file under ${[runner, ...flags].join(" ")}, and a tripped wire fails the run`, (t) => {
    const clean = suiteFor(t, runner, { a: BARE, b: BARE, c: BARE });
    clean.machine.ok(clean.onProcessFloor(...flags));
    const seen = clean.machine
      .read("seen")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.equal(seen.length, 3);
    for (const { atImport, HOME, ...rest } of seen) {
      assert.match(atImport, /stricttest-/);
      assert.deepEqual(rest, { STRICTTEST_HOME: HOME, leaks: [] });
    }

    const guilty = suiteFor(t, runner, { a: BARE, culprit: WRITES, z: BARE });
    const { status, output } = guilty.machine.run(guilty.onProcessFloor(...flags));
    assert.equal(status, 1, output);
    assert.match(output, /wrote into the home.*\.myapp\/cache.*isolate\(t\).*tripwire: false/s);
    assert.match(output, /culprit\.test\.c?js wrote into the home, in "writes"\./);
    assert.doesNotMatch(output, /[az]\.test\.c?js wrote into/);
  });
}

for (const [runner, hook] of [
  ["vitest", '(await import("vitest")).afterAll'],
  ["jest", "afterAll"],
  ["mocha", "after"],
  ["ava", "ava.after"],
]) {
  test(`under ${runner} the wire is checked after the file's own last hook`, (t) => {
    const body = `test("passes", () => {}); ${hook}(() => fs.writeFileSync(homedir() + "/from-the-hook", ""));`;
    const { machine, onProcessFloor } = suiteFor(t, runner, { a: body });
    const { status, output } = machine.run(onProcessFloor());
    assert.equal(status, 1, output);
    assert.match(output, /wrote into the home.*from-the-hook/s);
  });
}

test("under vitest also after what a beforeAll returns, and with hooks in any order", (t) => {
  for (const [hook, ...flags] of [["beforeAll(() => write)"], ["afterAll(write)", "--sequence.hooks=list"]]) {
    const { machine, onProcessFloor } = suiteFor(t, "vitest", {
      a: `import { afterAll, beforeAll } from "vitest";
        const write = () => fs.writeFileSync(homedir() + "/from-the-hook", "");
        test("passes", () => {}); ${hook};`,
    });
    assert.match(machine.run(onProcessFloor(...flags)).output, /wrote into the home.*from-the-hook/s, hook);
  }
});

for (const runner of ["mocha", "ava"]) {
  test(`--import works for ${runner} too`, (t) => {
    const { machine, command } = suiteFor(t, runner, { a: BARE, culprit: WRITES });
    const flag = "--import=stricttest/register";
    const { status, output } = machine.run(command(runner === "ava" ? `--node-arguments=${flag}` : flag));
    assert.equal(status, 1, output);
    assert.match(output, /wrote into the home.*\.myapp\/cache/s);
  });
}

test("stricttest/jest in the wrong list names the right one", (t) => {
  const { machine, command } = suiteFor(t, "jest", { a: BARE });
  assert.match(machine.run(command("--setupFiles=stricttest/jest")).output, /List it in `setupFilesAfterEnv`/);
});
