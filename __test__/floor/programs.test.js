import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { guardTest, passesGuarded } from "../support/guard.js";
import { Machine, needs, REAL } from "../support/machine.js";
import { sandboxTest, stricttest } from "../support/sandbox.js";

/** Some variables, two floors deep. `null` is absent. */
function underFloors(machine, names, run = {}) {
  const { stdout } = machine.passes(
    ({ data, env, isolated }) => {
      const show = () => console.log(JSON.stringify(data.names.map((name) => env[name] ?? null)));
      isolated(() => isolated(show), data.options);
    },
    { ...run, data: { names, options: run.options } },
  );
  return JSON.parse(stdout);
}

const withOnPath = (machine, folder) => ({ env: { PATH: machine.path(folder) + path.delimiter + machine.env.PATH } });

const DOWNLOADS = {
  PLAYWRIGHT_BROWSERS_PATH: "~/.cache/ms-playwright",
  PUPPETEER_CACHE_DIR: "~/.cache/puppeteer",
  CYPRESS_CACHE_FOLDER: "~/.cache/Cypress",
  electron_config_cache: "~/.cache/electron",
  COREPACK_HOME: "~/.cache/node/corepack",
};

test("a tool's downloads are pinned where the project depends on it and the folder exists", needs("linux"), (t) => {
  const names = Object.keys(DOWNLOADS);
  const folders = Object.fromEntries(Object.values(DOWNLOADS).map((folder) => [`${folder}/program`, ""]));
  const manifest = {
    type: "module",
    packageManager: "pnpm@10.0.0",
    dependencies: { electron: "*" },
    devDependencies: { "@playwright/test": "*", cypress: "*" },
  };
  const depends = { "package.json": manifest, "node_modules/puppeteer/package.json": {} };
  const machine = new Machine(t, { files: { ...folders, ...depends } });
  for (const flags of [[], ["--import=stricttest/register"]]) {
    assert.deepEqual(
      underFloors(machine, names, { flags }),
      Object.values(DOWNLOADS).map((it) => machine.path(it)),
    );
  }
  for (const files of [folders, depends]) {
    assert.deepEqual(underFloors(new Machine(t, { files }), names), Array(5).fill(null));
  }
});

test("a pin follows the developer's setting, and gives way to the project's own choice", (t) => {
  const manifest = { type: "module", devDependencies: { puppeteer: "*", playwright: "*" } };
  const files = { "package.json": manifest, "~/.cache/puppeteer/chrome": "" };
  const machine = new Machine(t, { files });
  const names = ["PUPPETEER_CACHE_DIR", "PLAYWRIGHT_BROWSERS_PATH"];
  const env = { PUPPETEER_CACHE_DIR: machine.path("~/.browsers"), PLAYWRIGHT_BROWSERS_PATH: "0" };
  assert.deepEqual(underFloors(machine, names), [machine.path("~/.cache/puppeteer"), null]);
  assert.deepEqual(underFloors(machine, names, { env, flags: ["--import=stricttest/register"] }), Object.values(env));
  assert.deepEqual(underFloors(machine, names, { env, options: { unset: names } }), [null, null]);
  machine.write({ ".puppeteerrc.cjs": 'module.exports = { cacheDirectory: "browsers" }' });
  assert.deepEqual(underFloors(machine, names), [null, null]);
});

test("a version manager's shims still find their root", (t) => {
  const isWindows = process.platform === "win32";
  const machine = new Machine(t, {
    files: { "~/.rustup/toolchains": "", [`bin/rustup${isWindows ? ".exe" : ""}`]: "" },
  });
  const [volta, mise] = isWindows ? ["AppData/Local/Volta", "AppData/Local/mise"] : [".volta", ".local/share/mise"];
  for (const [variable, root, onPath] of [
    ["RUSTUP_HOME", "~/.rustup", "~/.cargo/bin"],
    ["RUSTUP_HOME", "~/.rustup", "bin"],
    ["VOLTA_HOME", `~/${volta}`, `~/${volta}/bin`],
    ["ASDF_DATA_DIR", "~/.asdf", "~/.asdf/shims"],
    ["MISE_DATA_DIR", `~/${mise}`, `~/${mise}/shims`],
  ]) {
    const env = { PATH: machine.path(onPath) };
    assert.deepEqual(underFloors(machine, [variable], { env }), [machine.path(root)]);
  }
});

test("asdf's tools keep the versions that apply where the run starts", (t) => {
  const files = {
    "~/.tool-versions": "nodejs 20.0.0\r\nruby 3.3.0 system # default\r\npython 3.11.0\r\ngit-cliff 2.0.0\r\n",
    "~/.asdfrc": "legacy_version_file = yes\n",
    ".tool-versions": "nodejs 24.0.0\ndeno 2.0.0\n",
    ".python-version": "3.13.0",
  };
  const machine = new Machine(t, { files });
  const names = ["NODEJS", "RUBY", "GIT_CLIFF", "PYTHON", "DENO"].map((tool) => `ASDF_${tool}_VERSION`);
  const seen = underFloors(machine, [...names, "ASDF_CONFIG_FILE"], withOnPath(machine, "~/.asdf/shims"));
  assert.deepEqual(seen, ["24.0.0", "3.3.0 system", "2.0.0", null, null, machine.path("~/.asdfrc")]);
});

test("mise gets the default versions and the trust for this project, but not its variables", needs("unix"), (t) => {
  const machine = new Machine(t, { files: { "~/.config/mise/config.toml": '[tools]\nnode = "24"\n' } });
  machine.write({ "mise.toml": "" });
  machine.link(machine.path("mise.toml"), "~/.local/state/mise/trusted-configs/project-1");
  machine.link(machine.path("../other"), "~/.local/state/mise/trusted-configs/other-2");
  const names = ["MISE_SYSTEM_CONFIG_FILE", "MISE_TRUSTED_CONFIG_PATHS", "MISE_NO_ENV", "MISE_STATE_DIR"];
  const [settings, trusted, noEnv, state] = underFloors(
    machine,
    names,
    withOnPath(machine, "~/.local/share/mise/shims"),
  );
  assert.deepEqual(
    [settings, trusted, noEnv],
    [machine.path("~/.config/mise/config.toml"), machine.path("mise.toml"), "1"],
  );
  assert.ok(state.startsWith(machine.tmp) && !fs.existsSync(state));
});

sandboxTest("the sandbox shows Yarn's global cache and the version files, unless one mentions a secret", (t) => {
  const files = {
    ".pnp.cjs": '"packageLocation": "../home/.yarn/berry/cache/a-npm-1.zip/node_modules/a/",\\\n',
    "~/.yarn/berry/cache/a-npm-1.zip": "",
    "~/.yarn/berry/other": "",
    "../.tool-versions": "node 24\n",
    "~/.config/mise/config.toml": `[env]\nAPP_TOKEN = "${REAL}"\n`,
  };
  const machine = new Machine(t, { files });
  const subject = machine.module(({ data, fs }) => console.log(data.map(fs.existsSync).join()), {
    data: Object.keys(files).map((name) => machine.path(name)),
  });
  const { stdout } = machine.ok(
    stricttest("run", "--", "node", subject),
    withOnPath(machine, "~/.local/share/mise/shims"),
  );
  assert.equal(stdout, "true,true,false,true,false\n");
});

guardTest("floors inside the guard keep its pins, and try to read nothing else in the home", (t) => {
  const files = {
    "package.json": { type: "module", devDependencies: { puppeteer: "*" }, stricttest: { preserve: ["cargoHome"] } },
    "~/.cache/puppeteer/chrome": "chrome",
    "~/.cargo/credentials.toml": REAL,
    "~/.cargo/registry/index": "index",
    "~/.config/go/env": "GOPATH=/go\n",
    "~/.config/mise/config.toml": "[tools]",
    "~/.local/state/mise/trusted-configs/record": "",
  };
  const machine = new Machine(t, { files });
  const { stdout, blocked } = passesGuarded(
    machine,
    ({ env, fs, isolated, isolateProcess }) => {
      isolateProcess();
      isolated(() => {
        const names = [
          `${env.PUPPETEER_CACHE_DIR}/chrome`,
          `${env.CARGO_HOME}/registry/index`,
          env.MISE_SYSTEM_CONFIG_FILE,
        ];
        console.log(...names.map((name) => fs.readFileSync(name, "utf8")));
      });
    },
    withOnPath(machine, "~/.local/share/mise/shims"),
  );
  assert.deepEqual([stdout, blocked], ["chrome index [tools]\n", []]);
});
