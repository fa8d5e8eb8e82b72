import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";

import { guard, guardTest, inGuard, withCheckout } from "../support/guard.js";
import { Machine, needs, REAL } from "../support/machine.js";

/** The guard's own words about a script whose commands may fail. */
const reportOf = (machine, script, runOptions) =>
  machine.run(guard([], "sh", "-c", `exec 2> /dev/null; ${script}; true`), runOptions).stderr;

/** The settings with which a report ends. */
function settingsIn(report) {
  const start = report.lastIndexOf('"stricttest": {');
  return start < 0 ? undefined : JSON.parse(`{${report.slice(start)}}`).stricttest;
}

guardTest("one paste allows what the tests change, and keeps the settings in force", (t) => {
  const committed = { "fixtures/a/1": "", "fixtures/a/deep/2": "", "fixtures/b": "", "top.txt": "" };
  const config = { keep: ["HARMLESS"], write: ["out"], connect: [`postgres://me:${REAL}@localhost/app_test`] };
  const machine = withCheckout(t, committed, {}, { config });
  const script = "rm -r fixtures/a; rm top.txt; cat ../home/.myapp/data";
  const report = reportOf(machine, script);
  assert.match(report, /write +fixtures\/a \(\d paths\) +tracked by git/);
  const settings = settingsIn(report);
  assert.deepEqual(settings, {
    keep: ["HARMLESS"],
    write: ["out", "fixtures/a", "top.txt"],
    read: ["~/.myapp/data"],
    connect: ["postgres://localhost/app_test"],
  });
  machine.write({ "package.json": { stricttest: settings } });
  assert.equal(machine.ok(inGuard(script, "--strict")).stderr, "");
});

guardTest("the settings never hold the root, or a place with anything that git cannot restore", (t) => {
  const committed = { "a/1": "", "a/clean/2": "", "b/edited": "", "b/3": "", "c/4": "", 5: "" };
  const later = { "a/draft": "work", "b/edited": "work", "c/vendor/x": "work", "vendor/x/1": "", "vendor/y/2": "" };
  const machine = withCheckout(t, committed, later);
  const script = "rm -rf a b c 5 vendor; chmod 700 .; touch ../home/.apprc";
  const report = reportOf(machine, script);
  const settings = settingsIn(report);
  assert.deepEqual(settings.write.toSorted(), ["5", "a/1", "a/clean", "b/3", "c/4"]);
  assert.match(
    report,
    /write +vendor \(\d paths\)\s+ignored by git, and may be the only copy; add vendor to write only if/,
  );
  assert.match(report, /write +b\/edited\s+has changes that git cannot restore/);
  machine.write({ "package.json": { stricttest: settings } });
  reportOf(machine, script);
  for (const [name, text] of Object.entries(later)) assert.equal(machine.read(name), text);
});

guardTest("in a workspace the settings are relative to the package that they go into", (t) => {
  const committed = {
    "package.json": { workspaces: ["packages/*"] },
    "packages/a/package.json": {},
    "packages/a/test/data/1": "",
    "packages/a/2": "",
    "shared/3": "",
  };
  const machine = withCheckout(t, committed);
  const command = [machine.path("node_modules/stricttest/dist/cli.cjs"), "guard", "--"];
  const script = "rm data/1 ../2 ../../../shared/3";
  const { stderr } = machine.run(["sh", "-c", `cd packages/a/test; node "$@" ${script}`, "sh", ...command]);
  assert.match(stderr, /put this in \.\.\/package\.json/);
  assert.deepEqual(settingsIn(stderr), { write: ["test/data", "2", "../../shared"] });
});

guardTest("no option is offered for a secret, a profile, an env file, a database or a repository", (t) => {
  const files = {
    "~/.zshrc": "",
    "~/.config/gh/hosts.yml": "",
    "~/.tool/config.json": `{ "accessToken": "${REAL}" }`,
    "~/.other/credentials": "",
    "~/.local/bin/tool": "",
    "~/code/other/.env": "",
    "~/code/other/dev.sqlite": "",
    "~/code/other/.git/config": "",
    "~/server.pem": "",
  };
  const machine = withCheckout(t, { "test/.env": "", "data/app.db": "" }, { ".env": "", "dev.db": "" }, { files });
  const inHome = [".ssh/id_ed25519", ".tool/config.json", ".other/credentials", "server.pem"];
  for (const script of [
    `cd ../home; cat ${inHome.join(" ")}; ls .ssh .config .tool code`,
    "cd ../home; touch .zshrc .bash_profile .ssh/authorized_keys .local/bin/tool",
    "cd ../home/code/other; cat .env dev.sqlite .git/config; touch .env dev.sqlite .git/config",
    "rm .env test/.env data/app.db dev.db .git/HEAD",
  ]) {
    const report = reportOf(machine, script);
    assert.match(report, /stricttest blocked \d things/, script);
    assert.doesNotMatch(report, new RegExp(`--read|--write|"stricttest"|${REAL}`));
  }
});

guardTest("nor for a profile that is a symlink into a folder of dotfiles", (t) => {
  const machine = new Machine(t, { files: { "~/dotfiles/bashrc": "" } });
  fs.symlinkSync("dotfiles/bashrc", machine.path("~/.bashrc"));
  const report = reportOf(machine, "touch ../home/.bashrc");
  assert.match(report, /~\/dotfiles\/bashrc.*start-up file/);
  assert.doesNotMatch(report, /--write/);
});

guardTest("a name that would be a glob is not offered", (t) => {
  const report = reportOf(withCheckout(t, { "*": "", "!a": "" }), "rm ./'*' ./'!a'");
  assert.deepEqual(settingsIn(report), { write: ["./!a"] });
});

guardTest("a server's socket is named with what it opens, and stays out of the settings", async (t) => {
  const machine = new Machine(t);
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(machine.path("app.sock")), "listening");
  t.after(() => server.close());
  const script = `node -e 'net.connect("app.sock", () => process.exit())'`;
  const report = reportOf(machine, script);
  assert.match(report, /--connect \.\/app\.sock opens all/);
  assert.doesNotMatch(report, /"stricttest"/);
  machine.ok(inGuard(script, "--strict", "--connect=./app.sock"));
});

guardTest("a tool's cache gets preserve", (t) => {
  const machine = new Machine(t, { files: { "~/.cache/Cypress/1.0.0/state": "cached" } });
  const script = "cat ../home/.cache/Cypress/1.0.0/state";
  const settings = settingsIn(reportOf(machine, script));
  assert.deepEqual(settings, { preserve: ["cypressCache"] });
  machine.write({ "package.json": { stricttest: settings } });
  assert.equal(machine.ok(inGuard(script, "--strict")).stdout, "cached");
});

guardTest("a placeholder that is dialled names its variable", needs("mounts"), (t) => {
  const machine = new Machine(t, { env: { DATABASE_URL: "postgres://localhost/app_dev" } });
  const dial = "dns.lookup(new URL(process.env.DATABASE_URL).hostname, () => {})";
  // With a network of its own, so that no question can leave the machine.
  const alone = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"];
  const { stderr } = machine.ok([...alone, ...guard([], "node", "-e", dial)]);
  assert.match(stderr, /the placeholder in DATABASE_URL;/);
  assert.doesNotMatch(stderr, /--connect|"stricttest"/);
});

guardTest("a leftover folder in /tmp is one line, however much it holds", (t) => {
  const machine = new Machine(t);
  const leftover = fs.mkdtempSync("/tmp/leftover-");
  t.after(() => fs.rmSync(leftover, { recursive: true }));
  machine.write(Object.fromEntries(["a", "b/c", "b/d"].map((name) => [`${leftover}/${name}`, ""])));
  const { stderr } = machine.run(inGuard(`exec 2> /dev/null; rm -rf ${leftover}`));
  assert.match(stderr, /\n +write +\/tmp\/leftover-\w+ \(\d paths\) +not made by this run; .*move it away/);
});
