import assert from "node:assert/strict";
import fs from "node:fs";
import { parseEnv } from "node:util";

import { parse } from "dotenv";

import { guard, guardTest, inGuard, passesGuarded, withCheckout } from "../support/guard.js";
import { REAL } from "../support/machine.js";

const PLACEHOLDER = "removed-by-stricttest.invalid";
const read = (machine, file, ...options) => machine.ok(guard(options, "cat", file), { encoding: "latin1" }).stdout;

guardTest("an untracked env file reads with its secrets and databases replaced, and the rest byte for byte", (t) => {
  const fake = (name) => read(machine, name).match(/stricttest[a-z]{4}\b/)[0];
  const text = (password, url) =>
    `\xEF\xBB\xBFexport  A_PASSWORD = ${password} # why\r\n\r\n# caf\xE9\r\n# PORT=80\nPORT='3000'\nDB_URL: ${url}\nLAST=x`;
  const machine = withCheckout(t, { "apps/api/package.json": {}, "apps/api/.env.ci": `A_SECRET=${REAL}` });
  const names = ["apps/api/.env", "apps/api/.env.local", "apps/api/.dev.vars", "docker.env"];
  for (const name of names) {
    fs.writeFileSync(machine.path(name), text(`"${REAL}"`, "mysql://localhost/shop_for_development"), "latin1");
    assert.equal(read(machine, name).trimEnd(), text(fake(name), `mysql://${PLACEHOLDER}/`));
  }
  assert.equal(read(machine, "apps/api/.env.ci"), `A_SECRET=${REAL}`);
  assert.equal(
    read(machine, "docker.env", "--read", "docker.env"),
    text(`"${REAL}"`, "mysql://localhost/shop_for_development"),
  );
});

guardTest("a line that Node names oddly is served with its fake, or as it is if it is kept", (t) => {
  const text = (first) => `\xEF\xBB\xBFA_SECRET=${first}\ndeclare -x B_SECRET=${REAL}\n`;
  const machine = withCheckout(t, { ".env.test": "A_SECRET=fake\nB_SECRET=fake" });
  fs.writeFileSync(machine.path(".env"), text(REAL), "latin1");
  assert.equal(read(machine, ".env", "--keep", "B_SECRET").trimEnd(), text("fake").trimEnd());
  assert.equal(read(machine, ".env").trimEnd(), text("fake").replace(REAL, "fake").trimEnd());
});

guardTest("no part of a secret is served, however it is written, and the settings around it still load", (t) => {
  const secrets = [
    `A_KEY="${REAL}\n${REAL}\r\nB=${REAL}"`,
    `A_KEY='${REAL}\n# ${REAL}\n'`,
    `A_KEY=\`${REAL}\n${REAL}\``,
    `A_KEY="${REAL}\\"\n${REAL}"`,
    `A_KEY="${REAL}\\"`,
    `A_KEY=x#${REAL}`,
    `A_KEY=#${REAL}`,
    `A_KEY='x'${REAL}`,
    `A_KEY=${REAL}\\\n  ${REAL}`,
    `A_KEY=\n"${REAL}"`,
    `A_KEY\n=${REAL}`,
    `A_KEY:\n${REAL}`,
    `A_KEY=\${OTHER:-${REAL}}`,
    `A_KEY=$(echo ${REAL})`,
    `A_KEY=x\nA_KEY=${REAL}`,
    `A_KEY=-----BEGIN PRIVATE KEY-----\n${REAL}\n${REAL}=\n-----END PRIVATE KEY-----`,
    `A_KEY="{\n  "id": 1,\n  "private": "${REAL}"\n}"`,
    `declare -x A_KEY=${REAL}`,
    `export B=1 A_KEY=${REAL}`,
    `B=postgres://a:x#${REAL}@db.example.invalid/a`,
    `B=https://a:x#${REAL}@api.example.invalid/`,
    `B='never closed\nA_KEY=${REAL}`,
    `B=1\rA_KEY=${REAL}`,
    `# A_KEY=${REAL}`,
    `  ##export A_KEY="${REAL}" # the old one`,
    `# DB_URL=postgres://localhost/${REAL}`,
    `# production is at https://a:${REAL}@api.example.invalid/`,
    `A_KEY=x # was ${REAL}0123456789abcdef`,
    `B=1 # A_KEY=${REAL}`,
    `# A_KEY="-----BEGIN PRIVATE KEY-----\n# MIIEvQIBADANBgkqhkiG9w0B${REAL}\n# -----END PRIVATE KEY-----"`,
  ];
  const files = Object.fromEntries(secrets.map((text, index) => [`.env.${index}`, `FIRST=1\n${text}\nLAST="2"\n`]));
  const { stdout } = passesGuarded(
    withCheckout(t, {}, files),
    ({ data, fs }) => console.log(JSON.stringify(data.map((name) => fs.readFileSync(name, "utf8")))),
    { data: Object.keys(files) },
  );
  for (const text of JSON.parse(stdout)) {
    assert.ok(!text.includes(REAL), text);
    for (const { FIRST, LAST } of [parse(text), parseEnv(text)]) assert.deepEqual([FIRST, LAST], ["1", "2"], text);
  }
});

guardTest("a file that cannot be judged reads as empty", (t) => {
  const machine = withCheckout(t, {}, { ".env.big": `${"#\n".repeat(600_000)}A_KEY=${REAL}` });
  fs.writeFileSync(machine.path(".env"), `\uFEFFA_KEY=${REAL}`, "utf16le");
  machine.write({ ".env.json": { A_KEY: REAL } });
  machine.ok(["mkfifo", ".env.pipe"]);
  for (const name of [".env", ".env.big", ".env.json", ".env.pipe"])
    assert.match(read(machine, name), /^# stricttest withholds[^\n]*\n$/);
});

guardTest("each package gets its own fakes and what the options allow, also with a loader that overrides", (t) => {
  const real = `A_KEY=${REAL}\nB_KEY=${REAL}\nC_KEY=${REAL}\nA_DB=postgres://localhost/app_test\nCOPY=\${A_KEY}\n`;
  const committed = { "api/package.json": { type: "module" }, "api/.env.test": "A_KEY='of api'" };
  const options = { links: ["dotenv", "dotenv-expand"], config: { unset: ["B_KEY"], keep: ["C_KEY"] } };
  const machine = withCheckout(t, committed, { ".env": real, "api/.env": real }, options);
  const show = async ({ data, env }) => {
    const [{ config }, { expand }] = [await import("dotenv"), await import("dotenv-expand")];
    expand(config({ quiet: true, path: "api/.env", override: data }));
    console.log([env.A_KEY, env.B_KEY, env.C_KEY, env.A_DB, env.COPY].join());
  };
  for (const data of [false, true]) {
    const { stdout } = passesGuarded(machine, show, { data, options: ["--connect", "postgres://localhost/app_test"] });
    assert.equal(stdout, `of api,,${REAL},postgres://localhost/app_test,of api\n`);
  }
});

guardTest("a floor inside the guard lets load what the command line allowed", (t) => {
  const machine = withCheckout(t, {}, { ".env": "A_DB=postgres://localhost/app_test", ".env.local": `A_KEY=${REAL}` });
  const script = `process.loadEnvFile(); process.loadEnvFile(".env.local"); process.env.A_DB + process.env.A_KEY`;
  const options = ["--connect", "postgres://localhost/app_test", "--read", ".env.local"];
  const { stdout } = machine.ok(guard(options, "node", "--import=stricttest/register", "-p", script));
  assert.equal(stdout, `postgres://localhost/app_test${REAL}\n`);
});

guardTest("no fake is copied from a file that the run may not read", (t) => {
  const files = { ".env": "A_KEY=ten-digits", "a/.env": "A_KEY=ten-digits", "a/.env.test.local": `A_KEY=${REAL}` };
  const machine = withCheckout(t, {}, files, { files: { "~/.test/.env.test": `A_KEY=${REAL}` } });
  machine.link(machine.path("~/.test/.env.test"), ".env.test");
  const { stdout } = machine.ok(inGuard("cat .env a/.env; env", "--hide", "*/*.local"));
  assert.ok(stdout.startsWith("A_KEY=stricttest".repeat(2)) && !stdout.includes(REAL), stdout);
});

guardTest("the entry points keep what the suite's set-up exported inside the guard", (t) => {
  const line = `GH_TOKEN=a KUBECONFIG=b DATABASE_URL=c A_SECRET=d OTHER=e node --import=stricttest/register subject.js`;
  const machine = withCheckout(t, {});
  machine.module(({ env, isolated }) =>
    isolated(() =>
      console.log([env.GH_TOKEN, env.KUBECONFIG, env.DATABASE_URL, env.A_SECRET, env.OTHER, env.GITLAB_TOKEN].join()),
    ),
  );
  assert.equal(machine.ok(inGuard(line)).stdout, "a,b,c,d,e,\n");
});

guardTest("git reaches a daemon of the run's own, in a floor too, and the wall names another", (t) => {
  const { targets } = passesGuarded(withCheckout(t, {}), async ({ assert, attempt, isolated, real }) => {
    const [{ spawn }, { createServer }] = [await import("node:child_process"), await import("node:net")];
    const server = createServer({ pauseOnConnect: true }, (socket) => {
      const args = ["daemon", "--inetd", "--export-all", `--base-path=${real.project}`];
      spawn("git", args, { stdio: [socket, socket, "ignore"] });
      socket.destroy();
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    // Only the floor's variables: git fails if its home is removed while it reads the config there.
    const env = isolated(() => ({ ...process.env }));
    const client = spawn("git", ["ls-remote", `git://127.0.0.1:${server.address().port}/.git`], { cwd: "/", env });
    client.stderr.pipe(process.stderr);
    assert.equal(await new Promise((resolve) => client.on("close", resolve)), 0);
    server.close();
    assert.notEqual(attempt("git", "ls-remote", "http://git.example.invalid/a").status, 0);
    assert.match(attempt("git", "ls-remote", "https://git.example.invalid/a").stderr, /not allowed/);
  });
  assert.match(targets.join(), /git\.example\.invalid/);
});

guardTest("the running Node takes the place of a snap's launcher", (t) => {
  const machine = withCheckout(t, {}, { "../snapd/snap": "#!/bin/sh\nexit 1" });
  machine.link(machine.path("../snapd/snap"), "../snap/bin/node");
  const env = { SNAP: "x", PATH: `${machine.path("../snap/bin")}:${machine.env.PATH}` };
  assert.equal(machine.ok(inGuard("node -p 1"), { env }).stdout, "1\n");
});

guardTest("a committed default takes the place of the developer's own value", (t) => {
  const machine = withCheckout(t, { ".env": "JWT_SECRET=default" }, { ".env.local": `JWT_SECRET=${REAL}` });
  assert.equal(read(machine, ".env.local").trimEnd(), "JWT_SECRET=default");
});

guardTest("a floor inside the guard does not trip over a hidden env file", (t) => {
  const machine = withCheckout(t, {}, { ".env": `A_KEY=${REAL}` });
  machine.ok(guard(["--strict", "--hide", ".env"], "node", "--import=stricttest/register", "-e", ""));
});

guardTest("a hidden env file reads as empty, and one that links to another checkout's is served", (t) => {
  const files = { "~/main/.git/HEAD": "", "~/main/.env": `PORT=1\nA_KEY=${REAL}\n`, "~/keys.env": "PORT=2" };
  const machine = withCheckout(t, {}, { ".env.local": "PORT=3" }, { files });
  machine.link(machine.path("~/main/.env"), ".env");
  machine.link(machine.path("~/keys.env"), ".env.ci");
  assert.equal(read(machine, ".env.local", "--strict", "--hide", ".env.local"), "");
  assert.match(read(machine, ".env"), /^PORT=1\nA_KEY=stricttest\w{4}\n$/);
  assert.equal(machine.run(inGuard("cat .env.ci")).stdout, "");
  fs.rmSync(machine.path(".env.ci"));
  machine.ok(guard(["--strict"], "node", "--import=stricttest/register", "-e", "process.loadEnvFile()"));
});

guardTest("a key that was typed into a tracked file is served to nobody, git included", (t) => {
  const machine = withCheckout(t, { ".env": "A_KEY=\n" });
  machine.write({
    ".env": `A_KEY=${REAL}\n# ${`${REAL}0123456789`.repeat(1000)}\nPORT=1\n`,
    "prod.env.bak": `A_KEY=${REAL}`,
  });
  const { stdout } = machine.ok(inGuard("cat .env prod.env.bak && git diff"));
  assert.ok(!stdout.includes(REAL) && stdout.includes("+PORT=1"), stdout);
});

guardTest("a key that is only staged is withheld, and a git that the run has written is not asked", (t) => {
  const machine = withCheckout(t, { "config/.env": "A_KEY=default\n", "other/.env": "B_KEY=default\n" });
  machine.write({ "config/.env": `A_KEY=${REAL}\n` });
  machine.git("add", "-f", "config/.env");
  const script = `mkdir -p node_modules/.bin; printf '#!/bin/sh\\ntouch asked' > node_modules/.bin/git
    chmod +x node_modules/.bin/git; cat config/.env other/.env`;
  const env = { PATH: `${machine.path("node_modules/.bin")}:${process.env.PATH}` };
  const { stdout } = machine.ok(inGuard(script), { env });
  assert.match(stdout, /^A_KEY=stricttest.*\nB_KEY=default\n$/);
  assert.ok(!fs.existsSync(machine.path("asked")));
});

guardTest("a served file survives a recursive copy where its comments make room", (t) => {
  const text = "# The database that the application uses.\nDB_URL=postgres://localhost/a\nLAST=1\n";
  const { stdout } = passesGuarded(withCheckout(t, {}, { "app/.env": text }), ({ fs, os }) => {
    fs.cpSync("app", `${os.tmpdir()}/copy`, { recursive: true });
    console.log(fs.readFileSync(`${os.tmpdir()}/copy/.env`, "utf8"));
  });
  assert.match(stdout, /LAST=1\n/);
});

guardTest("a folder outside the project becomes a throwaway one", (t) => {
  const machine = withCheckout(t, {});
  const env = { DATA: machine.home, BASE_PATH: "/no-such-folder" };
  const { stdout } = machine.ok(inGuard('echo new > "$DATA/a" && ls -A "$DATA" && echo $BASE_PATH', "--strict"), {
    env,
  });
  assert.equal(stdout, "a\n/no-such-folder\n");
});

guardTest("a failed run names what the shell and the files that it read did not give", (t) => {
  const machine = withCheckout(t, {}, { ".env": "A_KEY=a\nPORT=1", ".env.local": "B_KEY=b" });
  assert.equal(machine.ok(inGuard("cat .env")).stderr, "");
  assert.match(machine.run(inGuard("cat .env; false")).stderr, /this run: A_KEY, GITHUB_TOKEN, GITLAB_TOKEN\. /);
});

guardTest("git's maintenance is off, unless a repository's own config says otherwise", (t) => {
  const line = "cd $TMPDIR && git init -q && git config gc.auto && git config gc.auto 5 && git config gc.auto";
  assert.equal(withCheckout(t, {}).ok(inGuard(`${line} && echo "$GIT_CONFIG_COUNT"`)).stdout, "0\n5\n\n");
});

guardTest("git has an identity also for a caller that removes its variables", (t) => {
  const line = 'cd $TMPDIR && git init -q && env -i PATH="$PATH" HOME="$HOME" git commit -q --allow-empty -m a';
  assert.equal(withCheckout(t, {}).ok(inGuard(`${line} && git log --format=%an`)).stdout, "stricttest\n");
});
