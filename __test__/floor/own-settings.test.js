import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, needs } from "../support/machine.js";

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

test(
  "a literal of an npm script stays, but not what the shell computed or what looks real",
  needs("npm", "sh"),
  (t) => {
    const scripts = {
      test: `A_SECRET='a b' OPENAI_API_KEY=dummy COPY_TOKEN=$GITHUB_TOKEN GH_TOKEN=ghp_${"0".repeat(36)} npm run inner`,
      inner: "export B_SECRET=b; GITLAB_TOKEN=${GITLAB_TOKEN:-fake} node subject.js",
    };
    const machine = new Machine(t, { files: { "package.json": { type: "module", scripts } } });
    machine.module(({ env, isolated }) =>
      isolated(() =>
        console.log(
          [env.A_SECRET, env.B_SECRET, env.OPENAI_API_KEY, env.COPY_TOKEN, env.GH_TOKEN, env.GITLAB_TOKEN].join(),
        ),
      ),
    );
    assert.equal(machine.npm(["test", "-s"]), "a b,b,dummy,,,\n");
  },
);

test("so does what a script sets in the syntax of cmd", needs("windows"), (t) => {
  const machine = new Machine(t);
  const subject = machine.module(({ env, isolated }) =>
    isolated(() => console.log([env.GH_TOKEN, env.A_SECRET].join())),
  );
  const script = `set GH_TOKEN=1 && set "A_SECRET=C:\\a b" && node ${subject}`;
  const options = { env: { npm_lifecycle_script: script }, windowsVerbatimArguments: true };
  const { stdout } = machine.ok([process.env.ComSpec, "/d", "/s", "/c", `"${script}"`], options);
  assert.equal(stdout, "1 ,C:\\a b\n");
});

test("what --env-file loads stays, and takes the place of the shell's value that won over it", (t) => {
  const machine = new Machine(t, { files: { ".env.test": "JWT_SECRET=fake\r\nGITLAB_TOKEN=fake\r\n" } });
  const { stdout } = machine.passes(
    ({ env, isolated }) => isolated(() => console.log(env.JWT_SECRET, env.GITLAB_TOKEN)),
    { flags: ["--env-file", ".env.test"] },
  );
  assert.equal(stdout, "fake fake\n");
});

test("what an outer floor let in stays in the floors inside it, in children too", (t) => {
  const machine = new Machine(t);
  machine.module(({ env, isolated }) => isolated(() => console.log(env.GITHUB_TOKEN, env.GITLAB_TOKEN, env.GOCACHE)), {
    name: "child.js",
  });
  machine.passes(({ assert, env, isolated, REAL, run }) =>
    isolated(
      () =>
        isolated(() => {
          assert.equal(run(process.execPath, "child.js"), `fake ${REAL} ${env.GOCACHE}`);
          assert.match(env.GOCACHE, /go-build$/);
          env.GITHUB_TOKEN = "another";
          isolated(() => assert.equal(env.GITHUB_TOKEN, undefined));
        }),
      { env: { GITHUB_TOKEN: "fake" }, keep: ["GITLAB_TOKEN"], preserve: ["goCache"] },
    ),
  );
});
