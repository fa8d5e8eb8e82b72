import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

test("what the suite sets after the import stays, apart from credentials and redirectors", (t) => {
  new Machine(t).passes(({ assert, env, isolated }) => {
    Object.assign(env, { JWT_SECRET: "fake", GITLAB_TOKEN: "fake", GH_TOKEN: "fake", GIT_DIR: "fake" });
    isolated(() =>
      assert.deepEqual(
        [env.JWT_SECRET, env.GITLAB_TOKEN, env.GH_TOKEN, env.GIT_DIR],
        ["fake", "fake", undefined, undefined],
      ),
    );
  });
});

test("what the npm script assigns stays, unless it only passes the shell's secret on", (t) => {
  const scripts = {
    test: "A_SECRET='a b' GITLAB_TOKEN=$GITLAB_TOKEN npm run inner",
    inner: "export B_SECRET=b; node subject.js",
  };
  const machine = new Machine(t, { files: { "package.json": { type: "module", scripts } } });
  machine.module(({ env, isolated }) =>
    isolated(() => console.log([env.A_SECRET, env.B_SECRET, env.GITLAB_TOKEN].join())),
  );
  assert.equal(machine.npm(["test", "-s"]), "a b,b,\n");
});

test("what --env-file loads stays, but not the shell's value that wins over it", (t) => {
  const machine = new Machine(t, { files: { ".env.test": "JWT_SECRET=fake\r\nGITLAB_TOKEN=fake\r\n" } });
  const { stdout } = machine.passes(
    ({ env, isolated }) => isolated(() => console.log(env.JWT_SECRET, env.GITLAB_TOKEN)),
    { flags: ["--env-file", ".env.test"] },
  );
  assert.equal(stdout, "fake undefined\n");
});

test("what an outer floor let in stays in the floors inside it, in children too", (t) => {
  const machine = new Machine(t);
  machine.module(({ env, isolated }) => isolated(() => console.log(env.GITHUB_TOKEN, env.GITLAB_TOKEN, env.GOCACHE)), {
    name: "child.js",
  });
  machine.passes(({ assert, env, isolated, real, REAL, run }) =>
    isolated(
      () =>
        isolated(() => {
          assert.equal(run("node", "child.js"), `fake ${REAL} ${real.home}/.cache/go-build`);
          env.GITHUB_TOKEN = "another";
          isolated(() => assert.equal(env.GITHUB_TOKEN, undefined));
        }),
      { env: { GITHUB_TOKEN: "fake" }, keep: ["GITLAB_TOKEN"], preserve: ["goCache"] },
    ),
  );
});
