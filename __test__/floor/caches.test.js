import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, REAL } from "../support/machine.js";

import { execFileSync } from "node:child_process";
import path from "node:path";

test("each cache is pinned to its default, also after the home has moved", (t) => {
  new Machine(t).passes(({ assert, env, isolated, KNOWN_VARS, preserveVars, real }) =>
    isolated(() =>
      isolated((t) => {
        preserveVars(t, Object.keys(KNOWN_VARS));
        for (const cache of Object.values(KNOWN_VARS)) {
          assert.equal(env[cache.env], cache.default.replace("{gopath}", "{home}/go").replace("{home}", real.home));
        }
      }),
    ),
  );
});

test("a cache is pinned where its tool would have looked", (t) => {
  const env = { XDG_CACHE_HOME: "/cache", NPM_CONFIG_CACHE: "/npm", UV_CACHE_DIR: "/uv" };
  const machine = new Machine(t, { env, files: { "~/.config/go/env": "GOPATH=/one:/two\r\n" } });
  const preserve = ["goModCache", "pipCache", "npmCache", "uvCache"];
  const { stdout } = machine.passes(
    ({ data, env, isolated, KNOWN_VARS }) =>
      isolated(() => isolated(() => console.log(...data.preserve.map((name) => env[KNOWN_VARS[name].env])), data)),
    { data: { preserve } },
  );
  assert.equal(stdout, "/one/pkg/mod /cache/pip /npm /uv\n");
});

test("cargo gets its cache, but can neither read nor remove the token", (t) => {
  const cargo = execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim() + "/bin/cargo";
  const files = {
    "~/.cargo/credentials.toml": `[registry]\ntoken = "${REAL}"\n`,
    "~/.cargo/config.toml": `[registries.own]\ntoken = "${REAL}"\n`,
    "~/.cargo/registry/cached": "crate",
  };
  new Machine(t, { files }).passes(
    ({ assert, attempt, data, env, fs, isolated }) =>
      isolated(
        () => {
          assert.deepEqual(fs.readdirSync(env.CARGO_HOME), ["registry"]);
          assert.equal(fs.readFileSync(`${env.CARGO_HOME}/registry/cached`, "utf8"), "crate");
          assert.match(attempt(data, "logout", "--offline").stderr, /not currently logged in/);
        },
        { preserve: ["cargoHome"] },
      ),
    { data: cargo },
  );
});

test("gradle gets its cache without gradle.properties", (t) => {
  new Machine(t, { files: { "~/.gradle/gradle.properties": REAL, "~/.gradle/caches/jar": "" } }).passes(
    ({ assert, env, fs, isolated }) =>
      isolated(() => assert.deepEqual(fs.readdirSync(env.GRADLE_USER_HOME), ["caches"]), {
        preserve: ["gradleUserHome"],
      }),
  );
});

test("a version manager's shims still find their root", (t) => {
  for (const [variable, root, shims] of [
    ["RUSTUP_HOME", ".rustup", ".cargo/bin"],
    ["VOLTA_HOME", ".volta", ".volta/bin"],
    ["ASDF_DATA_DIR", ".asdf", ".asdf/shims"],
    ["MISE_DATA_DIR", ".local/share/mise", ".local/share/mise/shims"],
  ]) {
    const shim = `#!/bin/sh\ncat "\${${variable}:-$HOME/${root}}/version"`;
    const machine = new Machine(t, { files: { [`~/${shims}/tool`]: shim, [`~/${root}/version`]: "1.2" } });
    const PATH = machine.path(`~/${shims}`) + path.delimiter + machine.env.PATH;
    assert.equal(
      machine.passes(({ isolated, run }) => isolated(() => console.log(run("tool"))), { env: { PATH } }).stdout,
      "1.2\n",
    );
  }
});
