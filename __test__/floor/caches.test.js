import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";

import { Machine, needs, REAL } from "../support/machine.js";

const sysroot = spawnSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).stdout?.trim();
const junctions = needs("junctions");

test("each cache is pinned to its default, also after the home has moved", (t) => {
  new Machine(t).passes(({ assert, env, isolated, KNOWN_VARS, preserveVars, real }) =>
    isolated(() =>
      isolated((t) => {
        preserveVars(t, Object.keys(KNOWN_VARS));
        for (const cache of Object.values(KNOWN_VARS)) {
          const onLinux = cache.default.replace("{gopath}", "{home}/go").replace("{home}", real.home);
          if (process.platform === "linux") assert.equal(env[cache.env], onLinux);
          else assert.ok(env[cache.env].startsWith(real.home), cache.env);
        }
        assert.equal(env.npm_config_store_dir, env.pnpm_config_store_dir);
      }),
    ),
  );
});

test("a cache is pinned where its tool would have looked", (t) => {
  const machine = new Machine(t);
  const at = (name) => path.join(machine.root, name);
  const env = {
    XDG_CACHE_HOME: at("cache"),
    NPM_CONFIG_CACHE: at("npm"),
    PNPM_HOME: at("pnpm"),
    GOPATH: `${at("one")}${path.delimiter}${at("two")}`,
  };
  const preserve = ["goModCache", "corepackHome", "npmCache", "pnpmStore"];
  const { stdout } = machine.passes(
    ({ data, env, isolated, KNOWN_VARS }) => {
      const show = () => console.log(data.preserve.map((name) => env[KNOWN_VARS[name].env]).join());
      isolated(() => isolated(show, data));
    },
    { env, data: { preserve } },
  );
  assert.equal(stdout.trim(), ["one/pkg/mod", "cache/node/corepack", "npm", "pnpm/store"].map(at).join());
});

test(
  "cargo gets its cache, but can neither read nor remove the token",
  { skip: sysroot ? junctions.skip : "needs cargo" },
  (t) => {
    const cargo = path.join(sysroot, "bin/cargo");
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
  },
);

test("gradle gets its cache without gradle.properties", junctions, (t) => {
  new Machine(t, { files: { "~/.gradle/gradle.properties": REAL, "~/.gradle/caches/jar": "" } }).passes(
    ({ assert, env, fs, isolated }) =>
      isolated(() => assert.deepEqual(fs.readdirSync(env.GRADLE_USER_HOME), ["caches"]), {
        preserve: ["gradleUserHome"],
      }),
  );
});
