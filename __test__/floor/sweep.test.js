import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, needs, REAL } from "../support/machine.js";

const each = (names, value) => Object.fromEntries(names.split(/\s+/).map((name) => [name, value]));

/** The values of the shell's variables under a floor. `null` is absent. */
function underFloor(machine, env, options) {
  const data = { names: Object.keys(env), options };
  const { stdout } = machine.passes(
    ({ data, env, isolated }) =>
      isolated(
        () => console.log(JSON.stringify(Object.fromEntries(data.names.map((name) => [name, env[name] ?? null])))),
        data.options,
      ),
    { env, data },
  );
  return JSON.parse(stdout);
}

const GONE = {
  secrets:
    "AWS_SESSION_TOKEN TWINE_USERNAME STRIPE_SECRET_KEY PGPASSWORD GEMINI_API_KEY GOOGLE_APPLICATION_CREDENTIALS SSH_ASKPASS",
  "git's redirectors": "GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE GIT_EDITOR GIT_AUTHOR_DATE GIT_TEMPLATE_DIR",
  "npm's settings, in any case": "npm_config_userconfig NPM_CONFIG_REGISTRY Npm_Config_Cache npm_config__authToken",
  "other redirectors": "ZDOTDIR BASH_ENV CDPATH EDITOR NETRC KUBECONFIG AWS_PROFILE CARGO_HOME DIRENV_DIFF GITHUB_ENV",
  "coding agents' markers": "AI_AGENT CLAUDECODE CLAUDE_CODE_ENTRYPOINT CODEX_SANDBOX JUNIE_DATA",
};
for (const [kind, names] of Object.entries(GONE)) {
  test(`${kind} go`, (t) => assert.deepEqual(underFloor(new Machine(t), each(names, "x")), each(names, null)));
}

test("harmless variables, and what finds programs, stay", (t) => {
  const machine = new Machine(t);
  const env = {
    ...each("TOKENIZERS_PARALLELISM MAX_TOKENS ENV npm_config_user_agent", "test"),
    ...each(
      "NODE_PATH LD_LIBRARY_PATH NVM_DIR PYENV_ROOT SSL_CERT_FILE GIT_EXEC_PATH npm_execpath",
      machine.path("~/.tool"),
    ),
    DOCUMENTS: machine.path("~/documents"),
    FIXTURES: machine.path(".fixtures"),
    LOCAL_DB: "postgres://app:fake@localhost/test",
    SERVICE_DB: "postgres://app:fake@postgres:5432/test",
  };
  assert.deepEqual(underFloor(machine, env), env);
});

test("a variable that leads into a dot-folder of the home goes, however it is spelt", (t) => {
  const machine = new Machine(t);
  const state = machine.path("~/.myapp");
  const env = {
    A: state,
    B: `/usr/share:${state}/x`,
    C: `${machine.home}/x/../.myapp`,
    D: `--config=${state}`,
    ENV: "/etc/shrc",
  };
  assert.deepEqual(underFloor(machine, env), each("A B C D ENV", null));
});

test("a project inside a dot-folder of the home keeps the paths into itself", (t) => {
  const machine = new Machine(t, { files: { "~/.work/app/package.json": {} } });
  const env = { INSIDE: machine.path("~/.work/app/data"), BESIDE: machine.path("~/.work/other") };
  const { stdout } = machine.passes(
    ({ env, isolated }) => isolated(() => console.log("INSIDE" in env, "BESIDE" in env)),
    { env, cwd: "~/.work/app" },
  );
  assert.equal(stdout, "true false\n");
});

test("a relocated XDG folder counts as a dot-folder of the home", (t) => {
  const machine = new Machine(t);
  machine.env.XDG_CONFIG_HOME = machine.path("../settings");
  const env = { INSIDE: machine.path("../settings/app"), BESIDE: machine.path("../settings-of-another") };
  assert.deepEqual(underFloor(machine, env), { ...env, INSIDE: null });
});

test("paths into the project stay when they are spelt through a link", needs("links"), (t) => {
  const machine = new Machine(t);
  machine.link(machine.project, "~/.linked");
  const env = { PWD: machine.path("~/.linked"), FIXTURES: machine.path("~/.linked/fixtures") };
  assert.deepEqual(underFloor(machine, env), env);
});

test("a URL with a password is replaced, so that the application does not take its default", (t) => {
  const url = `postgres://app:${REAL}@db.example.invalid/shop`;
  assert.deepEqual(underFloor(new Machine(t), { DATABASE_URL: url, HTTPS_PROXY: url }), {
    DATABASE_URL: "postgres://removed-by-stricttest.invalid/",
    HTTPS_PROXY: null,
  });
});

test("keep lets a secret in only by its full name, unset removes more, and env comes last", (t) => {
  const options = {
    keep: ["JWT_SECRET", "CLAUDE_*"],
    unset: ["MYAPP_*"],
    env: { GITHUB_TOKEN: "fake", MYAPP_B: "given" },
  };
  assert.deepEqual(
    underFloor(
      new Machine(t),
      each("JWT_SECRET CLAUDE_MODE CLAUDE_API_KEY MYAPP_A MYAPP_B GITHUB_TOKEN", "x"),
      options,
    ),
    {
      ...each("JWT_SECRET CLAUDE_MODE", "x"),
      ...each("CLAUDE_API_KEY MYAPP_A", null),
      ...options.env,
    },
  );
});

test("under npm test, a child npm neither reads nor edits the real .npmrc", needs("npm", "unix"), (t) => {
  const machine = new Machine(t, {
    files: { "package.json": { type: "module", scripts: { test: "node subject.js" } } },
  });
  machine.module(({ assert, env, fs, isolated, run }) =>
    isolated(() => {
      run("npm", "config", "set", "fund", "false");
      assert.equal(fs.readFileSync(`${env.HOME}/.npmrc`, "utf8").trim(), "fund=false");
      assert.equal(run("npm", "config", "get", "cache"), `${env.HOME}/.npm`);
    }),
  );
  machine.npm(["test"]);
});
