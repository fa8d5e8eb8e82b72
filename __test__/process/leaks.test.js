import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, needs, REAL } from "../support/machine.js";

test("findLeaks names each way to the developer's state, and no value", (t) => {
  const { stdout } = new Machine(t, { env: { GIT_DIR: REAL } }).passes(({ findLeaks }) =>
    console.log(findLeaks().join("\n")),
  );
  for (const name of ["HOME", "GITHUB_TOKEN", "GITLAB_TOKEN", "GIT_DIR", "GIT_ALLOW_PROTOCOL"])
    assert.match(stdout, new RegExp(`^${name} `, "m"));
  assert.ok(!stdout.includes(REAL));
});

test("it is empty under an intact floor, whatever the options let in, and notices damage", (t) => {
  new Machine(t).passes(({ assert, env, findLeaks, isolated, isolateProcess, real }) => {
    const options = {
      keep: ["GITLAB_TOKEN"],
      env: { GH_TOKEN: "fake", GIT_ALLOW_PROTOCOL: "file:http" },
      preserve: ["npmCache", "cargoHome"],
    };
    isolated(() => {
      assert.deepEqual(findLeaks(`${env.HOME}/not/yet`), []);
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

test("it follows links, and takes one that leads nowhere for a way out", needs("links"), (t) => {
  new Machine(t).passes(({ assert, env, findLeaks, fs, isolated, path, real }) =>
    isolated(() => {
      const [out, loop] = ["out", "loop"].map((name) => path.join(env.HOME, name));
      fs.symlinkSync(real.home, out);
      fs.symlinkSync(loop, loop);
      for (const way of [path.join(out, "new"), loop]) {
        assert.deepEqual(findLeaks(way), [`${way} resolves outside the throwaway home`]);
      }
      env.XDG_DATA_HOME = out;
      assert.deepEqual(findLeaks(), ["XDG_DATA_HOME is outside the throwaway home"]);
    }),
  );
});

test("it compares paths without regard to case where the platform does", needs("windows"), (t) => {
  new Machine(t).passes(({ assert, env, findLeaks, isolated }) =>
    isolated(() => {
      env.APPDATA = env.APPDATA.toUpperCase();
      assert.deepEqual(findLeaks(env.HOME.toUpperCase(), env.HOME.toLowerCase()), []);
    }),
  );
});

test("entriesUnder lists files, folders and links, sorted, and follows no link", needs("links"), (t) => {
  const machine = new Machine(t, { files: { "tree/b/.c": "", "tree/a": "" } });
  machine.link(machine.home, "tree/link");
  machine.passes(({ assert, entriesUnder }) => {
    assert.deepEqual(entriesUnder("tree"), ["a", "b", "b/.c", "link"]);
    for (const path of ["missing", "tree/a"])
      assert.throws(() => entriesUnder(path), { code: "ERR_STRICTTEST_IO", path });
  });
});
