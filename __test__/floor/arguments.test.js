import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

test("a wrong argument is a TypeError that names it, and nothing has changed", (t) => {
  new Machine(t).passes(({ assert, chdir, environment, fs, isolate, preserveVars, real }) => {
    const before = environment();
    const t = { after: () => assert.fail("a cleanup was registered") };
    const cyclic = {};
    cyclic.A = cyclic;
    const wrongOptions = [
      ["goCache", /options must be a plain object/],
      [{ presevre: [] }, /options\.presevre is not an option.*preserve/],
      [{ tripwire: false }, /options\.tripwire is not an option/],
      [{ preserve: "goCache" }, /options\.preserve must be an array/],
      [{ preserve: ["GITHUB_TOKEN"] }, /preserve\[0\].*goPath.*corepackHome/],
      [{ env: { PORT: 80 } }, /options\.env\.PORT must be a string/],
      [{ env: cyclic }, /options\.env\.A must be a string/],
      [{ env: new Map([["A", "b"]]) }, /options\.env must be a plain object/],
      [{ env: { "A=B": "" } }, /options\.env has a name/],
      [{ env: { A: "x\0" } }, /options\.env\.A must not contain a NUL/],
      [{ env: { HOME: undefined, USERPROFILE: undefined } }, /fall back to the real home/],
      [{ keep: ["GITHUB_TOKEN"] }, /keep\[0\] names GITHUB_TOKEN/],
      [{ unset: ["A*B"] }, /unset\[0\]/],
      [{ files: { a: 1 } }, /files\["a"\] must be a string or a Uint8Array/],
      [{ files: { a: "", "a/b": "" } }, /cannot exist together/],
      ...["../x", "a/../../x", `${real.home}/x`, "~/x", "", "."].map((name) => [
        { files: { [name]: "" } },
        /inside the home/,
      ]),
    ];
    const calls = [
      ...[undefined, null, "t", {}, { after: 1 }, () => {}].map((t) => [
        () => isolate(t),
        /node:test.*vitest.*ava.*cleanupScope/s,
      ]),
      ...wrongOptions.map(([options, message]) => [() => isolate(t, options), message]),
      [() => preserveVars(t), /names must be an array/],
      [() => chdir(t, 1), /dir must be a path/],
      [() => chdir(t, new URL("https://example.invalid")), /file URL/],
    ];
    for (const [call, message] of calls) assert.throws(call, { name: "TypeError", message, stack: /subject\.js/ });
    assert.deepEqual([environment(), fs.readdirSync(real.tmp)], [before, []]);

    const message = /keep\[0\] names HOME, which the floor sets/;
    assert.throws(() => isolate({ after() {} }, { keep: ["HOME"] }), { name: "TypeError", message });
    assert.deepEqual(environment(), before);
  });
});

test("no message holds a variable's value", (t) => {
  new Machine(t).passes(({ assert, isolate, REAL }) => {
    for (const env of [REAL, [REAL], { A: `${REAL}\0` }, { [`A=${REAL}`]: "" }, { GIT_CONFIG_COUNT: REAL }]) {
      assert.throws(
        () => isolate({ after() {} }, { env }),
        (error) => error instanceof TypeError && !error.message.includes(REAL),
      );
    }
  });
});

test("the exported lists are frozen, and agree with the Go and Python packages", async () => {
  const { CREDENTIAL_VARS, KNOWN_VARS } = await import("stricttest");
  assert.equal(
    CREDENTIAL_VARS.join(" "),
    "SSH_AUTH_SOCK GIT_ASKPASS GITHUB_TOKEN GH_TOKEN GITHUB_API_TOKEN NPM_TOKEN NODE_AUTH_TOKEN PYPI_TOKEN " +
      "TWINE_PASSWORD TWINE_USERNAME CARGO_REGISTRY_TOKEN AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN " +
      "CLOUDFLARE_API_TOKEN CF_PAGES_API_TOKEN ANTHROPIC_API_KEY OPENAI_API_KEY",
  );
  assert.equal(
    Object.keys(KNOWN_VARS).slice(0, 10).join(" "),
    "goPath goModCache goCache pythonUserBase cargoHome rustupHome npmCache uvCache pipCache gradleUserHome",
  );
  assert.deepEqual(KNOWN_VARS.goModCache, { env: "GOMODCACHE", default: "{gopath}/pkg/mod" });
  assert.ok([CREDENTIAL_VARS, KNOWN_VARS, ...Object.values(KNOWN_VARS)].every(Object.isFrozen));
});
