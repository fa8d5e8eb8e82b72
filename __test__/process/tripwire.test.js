import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

const flags = ["--import=stricttest/register"];
const writes = ({ env, fs, test }) => test("writes", () => fs.mkdirSync(env.XDG_CONFIG_HOME));

test("an empty folder in the home fails the file, by name", (t) => {
  const { status, output } = new Machine(t).outcomes(writes, { flags });
  assert.equal(status, 1);
  assert.match(output, /subject\.js wrote into the home.*\.config/s);
});

test("so does a write just before process.exit(0), or in an exit listener", (t) => {
  const machine = new Machine(t);
  for (const script of [
    'fs.mkdirSync(os.homedir() + "/x"); process.exit(0)',
    'process.on("exit", () => fs.mkdirSync(os.homedir() + "/x"))',
  ]) {
    assert.equal(machine.run(["node", ...flags, "-e", script]).status, 1, script);
  }
});

test("tripwire: false lets a file share its home, from package.json or from a call", (t) => {
  new Machine(t, { config: { tripwire: false } }).passes(writes, { flags });
  new Machine(t).passes(({ fs, isolateProcess }) => fs.mkdirSync(`${isolateProcess({ tripwire: false }).home}/x`), {
    flags,
  });
});

test("release() throws, lists a bounded number of entries, and still removes the home", (t) => {
  new Machine(t).passes(({ assert, fs, isolateProcess }) => {
    const { home, release } = isolateProcess();
    for (let i = 10; i < 60; i++) fs.writeFileSync(`${home}/${i}`, "");
    assert.throws(release, { code: "ERR_STRICTTEST_HOME_TOUCHED", message: /\n {2}10\n.*\n {2}29\n {2}and 30 more/s });
    assert.ok(!fs.existsSync(home));
  });
});

test("libraries that look up the home when they are imported get the throwaway", (t) => {
  const { status, output } = new Machine(t, { links: ["configstore", "env-paths"] }).outcomes(
    async ({ env }) => {
      const [{ default: Configstore }, { default: envPaths }] = [
        await import("configstore"),
        await import("env-paths"),
      ];
      console.log("inside:", envPaths("app").data.startsWith(env.HOME));
      new Configstore("app").set("saved", true);
    },
    { flags },
  );
  assert.equal(status, 1);
  assert.match(output, /inside: true/);
  assert.match(output, /\.config\/configstore\/app\.json/);
});
