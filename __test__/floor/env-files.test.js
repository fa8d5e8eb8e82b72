import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, needs, REAL } from "../support/machine.js";

const PLACEHOLDER = "removed-by-stricttest.invalid";
/** What `shown` makes of a secret's placeholder, and of a file's. */
const [FAKE, THROWAWAY] = ["a secret's placeholder", "a throwaway file"];
function shown(value) {
  if (value?.includes(`${PLACEHOLDER}-`)) return THROWAWAY;
  return /^(ghp_)?stricttest/i.test(value) ? FAKE : value;
}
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
  return JSON.parse(stdout).map(shown);
}

function commit(machine, ...files) {
  machine.git("add", ...files);
  machine.git("commit", "-qm", "one");
}

test("a value from a committed file stays, however it was loaded, unless it looks real", needs("git"), (t) => {
  const files = { ".env.ci": `NPM_TOKEN=1\nAPP_SECRET=fake\nGH_TOKEN=${TOKEN}\n`, ".env.test": `PYPI_TOKEN=${REAL}\n` };
  const machine = new Machine(t, { files });
  machine.git("init", "-q");
  commit(machine, ".env.ci");
  for (const loading of [
    { flags: ["--env-file=.env.ci", "--env-file=.env.test", ...register] },
    { before: [".env.ci", ".env.test"] },
    { env: { NPM_TOKEN: "1", APP_SECRET: "fake", GH_TOKEN: TOKEN, PYPI_TOKEN: REAL } },
  ]) {
    const seen = seenBy(machine, "NPM_TOKEN APP_SECRET GH_TOKEN PYPI_TOKEN", loading);
    assert.deepEqual(seen, ["1", "fake", FAKE, FAKE]);
  }
});

test("a tracked file with changes is the developer's, unless it is for tests", needs("git"), (t) => {
  const machine = new Machine(t, { files: { ".env": "A_KEY=the-default-key", ".env.test": "B_KEY=fake" } });
  machine.git("init", "-q");
  machine.git("add", ".env", ".env.test");
  const seen = () => seenBy(machine, "A_KEY B_KEY", { after: [".env", ".env.test"] });
  assert.deepEqual(seen(), [FAKE, "fake"]);
  commit(machine, ".env");
  assert.deepEqual(seen(), ["the-default-key", "fake"]);
  machine.write({ ".env": `A_KEY=${REAL}`, ".env.test": "B_KEY=another" });
  assert.deepEqual(seen(), [FAKE, "another"]);
  machine.git("add", ".env");
  assert.deepEqual(seen(), [FAKE, "another"]);
});

test("a placeholder works as a key, and one for a file can be opened", (t) => {
  const keys = { HEX_KEY: "9e8b41c7".repeat(8), BASE64_KEY: Buffer.alloc(32, REAL).toString("base64") };
  const files = { ".env": asFile({ ...keys, RAW_KEY: REAL.padEnd(32, "!"), DB_FILE: "dev.db" }) };
  new Machine(t, { files }).passes(
    async ({ assert, env, fs, real }) => {
      const { createCipheriv } = await import("node:crypto");
      process.loadEnvFile();
      for (const key of [Buffer.from(env.HEX_KEY, "hex"), Buffer.from(env.BASE64_KEY, "base64"), env.RAW_KEY]) {
        createCipheriv("aes-256-gcm", key, "iv");
        assert.ok(!key.includes("real"));
      }
      assert.equal(btoa(atob(env.BASE64_KEY)), env.BASE64_KEY);
      fs.writeFileSync(env.DB_FILE, "rows");
      assert.ok(env.DB_FILE.startsWith(fs.realpathSync.native(real.tmp)), env.DB_FILE);
    },
    { flags: register },
  );
});

test("a committed link to an untracked file vouches for nothing", needs("git", "links"), (t) => {
  const machine = new Machine(t, { files: { "shared.env": `NPM_TOKEN=${REAL}` } });
  machine.link("shared.env", ".env.test");
  assert.deepEqual(seenBy(machine, "NPM_TOKEN", { before: [".env.test"] }), [FAKE]);
  machine.git("init", "-q");
  machine.git("add", ".env.test");
  assert.deepEqual(seenBy(machine, "NPM_TOKEN", { before: [".env.test"] }), [FAKE]);
});

test("a committed file for another mode does not vouch for the shell's value", needs("git"), (t) => {
  const machine = new Machine(t, { files: { ".env.development": "DB_NAME=dev", ".env.example": "DB_HOST=dev" } });
  machine.git("init", "-q");
  commit(machine, ".env.development", ".env.example");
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
  const keys = `OPENAI_API_KEY=${REAL}\nGITHUB_TOKEN=${REAL}\nBOT=${TOKEN}\nMAIL_API_KEY=${"z1".repeat(16)}\n`;
  const machine = new Machine(t, { files: { ".env.local": `${keys}JWT_SECRET=for-development\nNPM_TOKEN=\n` } });
  for (const loading of [{ before: [".env.local"] }, { after: [".env.local"] }, { flags: ["--env-file=.env.local"] }]) {
    const seen = seenBy(machine, "OPENAI_API_KEY GITHUB_TOKEN BOT MAIL_API_KEY JWT_SECRET NPM_TOKEN", loading);
    assert.deepEqual(seen, [...Array(5).fill(FAKE), ""]);
  }
});

test("the suite's own fake takes the place of a real key that another file has", (t) => {
  const machine = new Machine(t, { files: { ".env": `GITHUB_TOKEN=${REAL}`, ".env.test": "GITHUB_TOKEN=1" } });
  assert.deepEqual(seenBy(machine, "GITHUB_TOKEN", { after: [".env.test", ".env"], flags: register }), ["1"]);
});

test("unset leaves an empty value and keep lets one load, in the floors inside too", (t) => {
  const files = { ".env": `OPENAI_API_KEY=${REAL}\nGITHUB_TOKEN=${REAL}\nGITLAB_TOKEN=other\nPORT=1\nBOT=${TOKEN}` };
  const machine = new Machine(t, { files });
  const unset = ["OPENAI_API_KEY", "GITHUB_TOKEN", "GITLAB_TOKEN", "PORT", "SSH_AUTH_SOCK"];
  assert.deepEqual(seenBy(machine, unset.join(" "), { options: { unset }, after: [".env"] }), ["", "", "", "", null]);
  assert.deepEqual(seenBy(machine, "BOT", { options: { keep: ["BOT"] }, after: [".env"] }), [TOKEN]);
});

const AT_PLACEHOLDER = `postgres://${PLACEHOLDER}/`;
const asFile = (settings) =>
  Object.entries(settings)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");

/** A checkout whose commit has `committed`. Returns what dotenv gives for each name in `.env`, by name. */
function loadedFrom(t, untracked, { committed = {}, files, config, ...run } = {}) {
  const machine = new Machine(t, { config, links: ["dotenv"], files: committed });
  machine.git("init", "-q");
  if (Object.keys(committed).length > 0) commit(machine, ...Object.keys(committed));
  machine.write({ ".env": asFile(untracked), ...files });
  const show = async ({ data, env, isolated }) => {
    const { config } = await import("dotenv");
    config({ quiet: true });
    isolated(() => console.log(JSON.stringify(Object.fromEntries(data.map((name) => [name, env[name]])))));
  };
  // Dotenv runs after the process floor has opened, and then before a test's floor does.
  const [first, second] = [register, []].map((flags) => {
    const { stdout } = machine.passes(show, { flags, data: Object.keys(untracked), ...run });
    return JSON.parse(stdout, (name, value) => (name ? shown(value) : value));
  });
  assert.deepEqual(first, second);
  return first;
}

test("an untracked file gives its plain settings, but no secret and no database", needs("git"), (t) => {
  const plain = { PORT: "3000", API_URL: "http://localhost:4000", DB_PORT: "5432", DB_CONNECTION: "pg" };
  const switches = { RESET_DB: "false", REQUIRE_AUTH: "0" };
  const withheld = { SMTP_PASSWORD: REAL, JWT_SECRET: REAL, DB_NAME: REAL, REDIS_HOST: REAL, SQLITE_PATH: REAL };
  const urls = { DATABASE_URL: `postgres://a:${REAL}@db.example.invalid/a`, STORE: "postgres://localhost/app_dev" };
  const HTTPS_PROXY = `http://a:${REAL}@proxy.example.invalid`;
  assert.deepEqual(loadedFrom(t, { ...plain, ...switches, ...withheld, ...urls, HTTPS_PROXY }), {
    ...plain,
    ...switches,
    SMTP_PASSWORD: FAKE,
    JWT_SECRET: FAKE,
    DB_NAME: PLACEHOLDER,
    REDIS_HOST: PLACEHOLDER,
    SQLITE_PATH: THROWAWAY,
    DATABASE_URL: AT_PLACEHOLDER,
    STORE: AT_PLACEHOLDER,
    HTTPS_PROXY: "",
  });
});

test("a path into a dot-folder of the home does not load", (t) => {
  const machine = new Machine(t);
  machine.write({ ".env": `STATE=${machine.path("~/.myapp")}` });
  assert.deepEqual(seenBy(machine, "STATE", { after: [".env"] }), [THROWAWAY]);
});

test("the files for tests give the values instead, but no address of another machine", needs("git"), (t) => {
  const dev = "postgres://localhost/app_dev";
  const untracked = { A_SECRET: REAL, B_SECRET: REAL, A_DB: dev, B_DB: dev, C_DB: dev, DB_HOST: "dev", DB_PORT: 1 };
  const fakes = {
    A_SECRET: "committed",
    A_DB: "postgres://localhost/app_test",
    C_DB: "postgres://ci.example.invalid/app_test",
    DB_PORT: "2",
  };
  const stage = { B_DB: "postgres://stage/app", DB_HOST: "stage" };
  const seen = loadedFrom(t, untracked, {
    committed: { ".env.test": asFile({ ...fakes, ...stage, B_SECRET: "committed" }) },
    files: { ".env.test.local": "B_SECRET=local" },
    config: { connect: [fakes.C_DB] },
  });
  assert.deepEqual(seen, { ...fakes, B_SECRET: "local", B_DB: AT_PLACEHOLDER, DB_HOST: PLACEHOLDER });
});

test("an allowed database stays, in a file and in the shell", needs("git"), (t) => {
  const config = { connect: ["postgres://localhost/app_test*", "postgres://db.example.invalid/app_test"] };
  const allowed = { A_DB: "postgres://a:b@db.example.invalid/app_test", PGHOST: "localhost", PGDATABASE: "app_test_1" };
  const others = { B_DB: "postgres://localhost/app_dev", REDIS_HOST: "localhost" };
  const expected = { ...allowed, B_DB: AT_PLACEHOLDER, REDIS_HOST: PLACEHOLDER };
  const files = { ".env.production": "A_DB=postgres://db.example.invalid/app" };
  assert.deepEqual(loadedFrom(t, { ...allowed, ...others }, { config, files }), expected);
  const machine = new Machine(t, { config, env: { ...allowed, ...others } });
  assert.deepEqual(seenBy(machine, Object.keys(expected).join(" "), { flags: register }), Object.values(expected));
});

test("a committed default takes the place of the developer's secret, unless it is empty", needs("git"), (t) => {
  const committed = { ".env.defaults": "A_SECRET=default\nB_SECRET=\nDB_NAME=app_dev" };
  const seen = loadedFrom(t, { A_SECRET: REAL, B_SECRET: REAL, DB_NAME: REAL }, { committed });
  assert.deepEqual(Object.values(seen), ["default", FAKE, PLACEHOLDER]);
});

test("a committed example vouches for a secret, and never for an address", needs("git"), (t) => {
  const example = { JWT_SECRET: "change-me", APP_SECRET: "change-me", DATABASE_URL: "postgres://localhost/app_dev" };
  const seen = loadedFrom(
    t,
    { ...example, APP_SECRET: REAL, MAIL_PASSWORD: REAL },
    { committed: { ".env.example": asFile(example) }, files: { ".env.sample": `MAIL_PASSWORD=${REAL}` } },
  );
  assert.deepEqual(Object.values(seen), ["change-me", FAKE, AT_PLACEHOLDER, FAKE]);
});

test("what is named for tests loads, apart from credentials and real tokens", (t) => {
  const url = "postgres://a:b@ci.example.invalid/app";
  const files = {
    ".env": `TEST_DATABASE_URL=${url}\nTEST_BOT=${TOKEN}`,
    "test/.env": `DB_URL=${url}\nJWT_SECRET=fake\nNPM_TOKEN=${REAL}`,
  };
  const names = "TEST_DATABASE_URL DB_URL JWT_SECRET TEST_BOT NPM_TOKEN";
  const loading = { flags: ["--env-file=test/.env", ...register], after: [".env"] };
  assert.deepEqual(seenBy(new Machine(t, { files }), names, loading), [url, url, "fake", FAKE, FAKE]);
});

test("a value that a loader expanded before the floor opened goes too", (t) => {
  const files = { ".env": `APP=app\nDATABASE_URL=postgres://localhost/\${APP}_dev\nA_SECRET="${REAL}\\"\\n"\n` };
  const { stdout } = new Machine(t, { files, links: ["dotenv", "dotenv-expand"] }).passes(async ({ env, isolated }) => {
    const [{ config }, { expand }] = [await import("dotenv"), await import("dotenv-expand")];
    expand(config({ quiet: true }));
    console.log(env.DATABASE_URL);
    isolated(() => console.log(env.DATABASE_URL, env.A_SECRET));
  });
  assert.deepEqual(stdout.trim().split(/\s/).map(shown), ["postgres://localhost/app_dev", AT_PLACEHOLDER, FAKE]);
});

test("a floor at a workspace's root covers the files of its packages, each with its own fakes", (t) => {
  const packages = {
    "apps/api/package.json": { type: "module" },
    "apps/api/.env": `STRIPE_KEY=${REAL}\nA_SECRET=${REAL}\nB_SECRET=${REAL}`,
    "apps/api/.env.test": "A_SECRET=api\nB_SECRET=api",
    "apps/web/package.json": {},
    "apps/web/.env.test": "B_SECRET=web",
  };
  for (const root of [
    { "package.json": { type: "module", workspaces: ["apps/*"] } },
    { "pnpm-workspace.yaml": "packages:\n  - 'apps/**' # all\n" },
  ]) {
    const machine = new Machine(t, { files: { ...root, ...packages } });
    const seen = seenBy(machine, "STRIPE_KEY A_SECRET B_SECRET", { after: ["apps/api/.env"] });
    assert.deepEqual(seen, [FAKE, "api", FAKE]);
    const inPackage = ({ isolated, run }) =>
      isolated(() => {
        process.chdir("apps/api");
        console.log(run(process.execPath, "--import=stricttest/register", "-p", "process.env.B_SECRET"));
      });
    assert.equal(machine.passes(inPackage).stdout, "api\n");
  }
});

test("a variable that selects a database never vanishes", (t) => {
  const env = { PGDATABASE: "app_test", REDIS_HOST: "cache", PGPORT: "5433", REDIS_DB: "15", DB_LOGGING: "all" };
  const machine = new Machine(t, { env });
  const expected = [PLACEHOLDER, PLACEHOLDER, "5433", "15", null];
  assert.deepEqual(seenBy(machine, Object.keys(env).join(" "), { flags: register }), expected);
  assert.deepEqual(seenBy(machine, "PGDATABASE", { options: { unset: ["PG*"] } }), [PLACEHOLDER]);
  assert.deepEqual(seenBy(machine, "DB_PATH", { env: { DB_PATH: machine.path("~/.myapp/test.db") } }), [THROWAWAY]);
});

test("nor does one that any env file but an example may give another value, in any syntax", (t) => {
  const files = {
    ".env": '\uFEFFBOM="dev"\r\nexport SAME=x\r\nEMPTY= \r\nCOLON: dev\r\nHTTPS_PROXY=dev',
    ".env.development.local": "MODE=dev\nAWS_PROFILE=production",
    ".env.example": "EXAMPLE=dev",
    ".envrc": "export DIRENV=dev",
  };
  const [replaced, removed] = ["BOM COLON MODE AWS_PROFILE", "HTTPS_PROXY EXAMPLE DIRENV"];
  const names = `${replaced} ${removed} SAME`;
  const env = Object.fromEntries(names.split(" ").map((name) => [name, "x"]));
  const seen = seenBy(new Machine(t, { files, env }), names, { flags: register });
  assert.deepEqual(seen, [...Array(4).fill(PLACEHOLDER), ...Array(3).fill(null), "x"]);
});

test("a secret does not load under the odd name that Node makes of a BOM or of a shell's words", (t) => {
  const files = {
    ".env": `\uFEFFA_SECRET=${REAL}\r\ndeclare -x B_SECRET=${REAL}\r\nexport\tC_SECRET=${REAL}\r\nD_SECRET\u00A0=${REAL}`,
    ".env.ci": `\uFEFFexport E_SECRET=${REAL}\nF_URL: postgres://me:${REAL}@localhost/app?ssl=true`,
    ".env.local": `\uFEFF# OLD_SECRET=${REAL}`,
  };
  const machine = new Machine(t, { files });
  const show = ({ data, env }) => {
    for (const file of data.files) process.loadEnvFile(file);
    console.log(JSON.stringify(env));
  };
  const seen = (flags, loaded) => JSON.parse(machine.passes(show, { flags, data: { files: loaded } }).stdout);
  const leaked = (env) => Object.keys(env).filter((name) => env[name].includes(REAL));
  const names = Object.keys(files);
  const atStart = names.map((name) => `--env-file=${name}`);

  assert.equal(leaked(seen([], names)).filter((name) => name.includes("_SECRET")).length, 6);
  assert.deepEqual(leaked(seen(register, names)), []);
  assert.deepEqual(leaked(seen([...atStart, ...register], [])), []);
  // The floor puts no part of a value into a name, and sets nothing for a comment that other loaders skip.
  const unloaded = seen(register, []);
  assert.ok(!JSON.stringify(unloaded).includes(REAL));
  assert.equal(unloaded.OLD_SECRET, undefined);
});
