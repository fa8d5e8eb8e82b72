import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, needs, REAL } from "../support/machine.js";

const PLACEHOLDER = "removed-by-stricttest.invalid";
const TOKEN = `ghp_${"0".repeat(36)}`;
const register = ["--import=stricttest/register"];

/**
 * What an application sees of some variables under a floor. It loads the files `before` the floor opens, and those
 * `after`. `null` is absent.
 */
function seenBy(machine, names, { before = [], after = [], options, ...run } = {}) {
  const { stdout } = machine.passes(
    ({ data, env, isolated }) => {
      for (const file of data.before) process.loadEnvFile(file);
      const show = () => {
        for (const file of data.after) process.loadEnvFile(file);
        isolated(() => console.log(JSON.stringify(data.names.map((name) => env[name] ?? null))));
      };
      isolated(show, data.options);
    },
    { ...run, data: { names: names.split(" "), before, after, options } },
  );
  return JSON.parse(stdout);
}

test("a value from a file in git's index stays, however it was loaded, unless it looks real", needs("git"), (t) => {
  const files = { ".env.ci": `NPM_TOKEN=1\nAPP_SECRET=fake\nGH_TOKEN=${TOKEN}\n`, ".env.test": `PYPI_TOKEN=${REAL}\n` };
  const machine = new Machine(t, { files });
  machine.git("init", "-q");
  machine.git("add", ".env.ci");
  for (const loading of [
    { flags: ["--env-file=.env.ci", "--env-file=.env.test", ...register] },
    { before: [".env.ci", ".env.test"] },
    { env: { NPM_TOKEN: "1", APP_SECRET: "fake", GH_TOKEN: TOKEN, PYPI_TOKEN: REAL } },
  ]) {
    const seen = seenBy(machine, "NPM_TOKEN APP_SECRET GH_TOKEN PYPI_TOKEN", loading);
    assert.deepEqual(seen, ["1", "fake", PLACEHOLDER, PLACEHOLDER]);
  }
});

test("a committed link to an untracked file vouches for nothing", needs("git", "links"), (t) => {
  const machine = new Machine(t, { files: { "shared.env": `NPM_TOKEN=${REAL}` } });
  machine.link("shared.env", ".env.test");
  assert.deepEqual(seenBy(machine, "NPM_TOKEN", { before: [".env.test"] }), [PLACEHOLDER]);
  machine.git("init", "-q");
  machine.git("add", ".env.test");
  assert.deepEqual(seenBy(machine, "NPM_TOKEN", { before: [".env.test"] }), [PLACEHOLDER]);
});

test("a committed file for another mode does not vouch for the shell's value", needs("git"), (t) => {
  const machine = new Machine(t, { files: { ".env.development": "DB_NAME=dev", ".env.example": "DB_HOST=dev" } });
  machine.git("init", "-q");
  machine.git("add", ".env.development", ".env.example");
  const seen = seenBy(machine, "DB_NAME DB_HOST", { env: { DB_NAME: "dev", DB_HOST: "dev" }, flags: register });
  assert.deepEqual(seen, [PLACEHOLDER, PLACEHOLDER]);
});

test("without git, .env.test counts as committed, and only stripCredentials removes its fakes", (t) => {
  const files = { ".env.test": "NPM_TOKEN=1\nGH_TOKEN=1\n", ".env": `GH_TOKEN=${REAL}\n` };
  const { stdout } = new Machine(t, { files }).passes(
    ({ env, isolated, stripCredentials }) =>
      isolated((t) => {
        console.log(env.NPM_TOKEN, env.GH_TOKEN);
        stripCredentials(t);
        process.loadEnvFile();
        isolated(() => console.log(env.NPM_TOKEN, env.GH_TOKEN));
      }),
    { flags: ["--env-file=.env.test"] },
  );
  assert.equal(stdout, `1 1\nundefined ${PLACEHOLDER}\n`);
});

test("a real key in an untracked file reaches no test, whenever the file is loaded", (t) => {
  const keys = `OPENAI_API_KEY=${REAL}\nGITHUB_TOKEN=${REAL}\nBOT=${TOKEN}\nMAIL_API_KEY=${"a1".repeat(16)}\n`;
  const machine = new Machine(t, { files: { ".env.local": `${keys}JWT_SECRET=dev\nNPM_TOKEN=\n` } });
  for (const loading of [{ before: [".env.local"] }, { after: [".env.local"] }, { flags: ["--env-file=.env.local"] }]) {
    const seen = seenBy(machine, "OPENAI_API_KEY GITHUB_TOKEN BOT MAIL_API_KEY JWT_SECRET NPM_TOKEN", loading);
    assert.deepEqual(seen, [...Array(4).fill(PLACEHOLDER), "dev", null]);
  }
});

test("the suite's own fake takes the place of a real key that another file has", (t) => {
  const machine = new Machine(t, { files: { ".env": `GITHUB_TOKEN=${REAL}`, ".env.test": "GITHUB_TOKEN=1" } });
  assert.deepEqual(seenBy(machine, "GITHUB_TOKEN", { after: [".env.test", ".env"], flags: register }), ["1"]);
});

test("unset removes a key outright and keep lets one load, in the floors inside too", (t) => {
  const files = { ".env": `OPENAI_API_KEY=${REAL}\nGITHUB_TOKEN=${REAL}\nGITLAB_TOKEN=other\nBOT=${TOKEN}` };
  const machine = new Machine(t, { files });
  const unset = ["OPENAI_API_KEY", "GITHUB_TOKEN", "GITLAB_TOKEN"];
  assert.deepEqual(seenBy(machine, unset.join(" "), { options: { unset } }), [null, null, null]);
  assert.deepEqual(seenBy(machine, "BOT", { options: { keep: ["BOT"] }, after: [".env"] }), [TOKEN]);
});

test("a variable that selects a database never vanishes", (t) => {
  const env = { PGDATABASE: "app_test", REDIS_HOST: "cache", PGPORT: "5433", REDIS_DB: "15", DB_LOGGING: "true" };
  const machine = new Machine(t, { env });
  const expected = [PLACEHOLDER, PLACEHOLDER, "5433", "15", null];
  assert.deepEqual(seenBy(machine, Object.keys(env).join(" "), { flags: register }), expected);
  assert.deepEqual(seenBy(machine, "PGDATABASE", { options: { unset: ["PG*"] } }), [PLACEHOLDER]);
  assert.deepEqual(seenBy(machine, "DB_PATH", { env: { DB_PATH: machine.path("~/.myapp/test.db") } }), [PLACEHOLDER]);
});

test("nor does one that any env file but an example may give another value, in any syntax", (t) => {
  const files = {
    ".env": '\uFEFFBOM="dev"\r\nexport SAME=x\r\nEMPTY= \r\nCOLON: dev\r\nHTTPS_PROXY=dev',
    ".env.development.local": "MODE=dev\nAWS_PROFILE=production",
    ".env.example": "EXAMPLE=dev",
    ".envrc": "export DIRENV=dev",
  };
  const [replaced, removed] = ["BOM COLON MODE AWS_PROFILE", "SAME HTTPS_PROXY EXAMPLE DIRENV"];
  const names = `${replaced} ${removed}`;
  const env = Object.fromEntries(names.split(" ").map((name) => [name, "x"]));
  const seen = seenBy(new Machine(t, { files, env }), names, { flags: register });
  assert.deepEqual(seen, [...Array(4).fill(PLACEHOLDER), ...Array(4).fill(null)]);
});
