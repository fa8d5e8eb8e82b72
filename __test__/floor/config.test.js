import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, REAL } from "../support/machine.js";

const show = ({ data, env, isolated }) =>
  isolated(() => console.log([env.A, env.B, env.HARMLESS, env.GITLAB_TOKEN, "GOPATH" in env].join()), data);

test("package.json gives options, however it was saved, and a call adds to them", (t) => {
  const stricttest = { env: { A: "a", B: "b" }, unset: ["HARM*"], keep: ["GITLAB_TOKEN"], preserve: ["goPath"] };
  const text = JSON.stringify({ type: "module", stricttest }, null, "\t");
  for (const saved of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`]) {
    const machine = new Machine(t, { files: { "package.json": saved } });
    assert.equal(machine.passes(show, { data: { env: { B: "call" } } }).stdout, `a,call,,${REAL},true\n`);
  }
});

test("a package adds to the options of its workspace", (t) => {
  const [outer, inner] = [{ env: { A: "outer", B: "outer" } }, { env: { B: "inner" } }];
  for (const files of [
    { "package.json": { type: "module", workspaces: ["packages/*"], stricttest: outer } },
    { "package.json": { type: "module", stricttest: outer }, "pnpm-workspace.yaml": "" },
  ]) {
    const machine = new Machine(t, {
      files: { ...files, "packages/a/package.json": { stricttest: inner }, "packages/a/test/x": "" },
    });
    assert.equal(machine.passes(show, { cwd: "packages/a/test" }).stdout, "outer,inner,yes,,false\n");
  }
});

test("a mistake in package.json is refused, with the file and the key", (t) => {
  for (const [config, message] of [
    [{ kepe: [] }, /stricttest\.kepe is not an option/],
    [{ files: {} }, /stricttest\.files is not an option/],
    [{ keep: ["NPM_TOKEN"] }, /stricttest\.keep\[0\] names NPM_TOKEN/],
    [{ unset: ["HOME"] }, /stricttest\.unset\[0\] names HOME/],
    [{ tripwire: "no" }, /stricttest\.tripwire must be true, false or/],
    [true, /stricttest must be a plain object/],
  ]) {
    const machine = new Machine(t, { config });
    const { status, stderr } = machine.run(["node", machine.module(show)]);
    assert.equal(status, 1);
    assert.ok(stderr.includes(`TypeError: In ${machine.path("package.json")}`), stderr);
    assert.match(stderr, message);
  }
});
