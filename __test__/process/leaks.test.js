import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, REAL } from "../support/machine.js";

test("findLeaks names each way to the developer's state, and no value", (t) => {
  const { stdout } = new Machine(t, { env: { GIT_DIR: REAL } }).passes(({ findLeaks }) =>
    console.log(findLeaks().join("\n")),
  );
  for (const name of ["HOME", "GITHUB_TOKEN", "GITLAB_TOKEN", "GIT_DIR", "GIT_ALLOW_PROTOCOL"])
    assert.match(stdout, new RegExp(`^${name} `, "m"));
  assert.ok(!stdout.includes(REAL));
});

test("it is empty under an intact floor, whatever the options let in, and notices damage", (t) => {
  new Machine(t).passes(({ assert, env, findLeaks, fs, isolated, isolateProcess, real }) => {
    const options = {
      keep: ["GITLAB_TOKEN"],
      env: { GH_TOKEN: "fake", GIT_ALLOW_PROTOCOL: "file:http" },
      preserve: ["npmCache", "cargoHome"],
    };
    isolated(() => {
      assert.deepEqual(findLeaks(`${env.HOME}/not/yet`), []);
      fs.symlinkSync(real.home, `${env.HOME}/out`);
      assert.deepEqual(findLeaks(`${env.HOME}/out/new`), [`${env.HOME}/out/new resolves outside the throwaway home`]);
      Object.assign(env, { XDG_DATA_HOME: real.home, NPM_TOKEN: "back" });
      assert.deepEqual(
        findLeaks().map((line) => line.split(" ")[0]),
        ["NPM_TOKEN", "XDG_DATA_HOME"],
      );
    }, options);
    isolateProcess(options);
    assert.deepEqual(findLeaks(), []);
  });
});

test("entriesUnder lists files, folders and links, sorted, and follows no link", (t) => {
  const machine = new Machine(t, { files: { "tree/b/.c": "", "tree/a": "" } });
  machine.link(machine.home, "tree/link");
  machine.passes(({ assert, entriesUnder }) => {
    assert.deepEqual(entriesUnder("tree"), ["a", "b", "b/.c", "link"]);
    for (const path of ["missing", "tree/a"])
      assert.throws(() => entriesUnder(path), { code: "ERR_STRICTTEST_IO", path });
  });
});
