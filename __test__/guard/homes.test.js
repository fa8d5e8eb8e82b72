import assert from "node:assert/strict";
import fs from "node:fs";

import { guard, guardTest, inGuard, passesGuarded, reported, succeeding } from "../support/guard.js";
import { Machine, needs, REAL } from "../support/machine.js";
import { withOwnMounts } from "../support/sandbox.js";

const ACCIDENTS = [
  "cat $REAL_HOME/.myapp/data",
  "cat ../home/.myapp/data",
  "cat link/data",
  "cat /proc/self/cwd/../home/.npmrc",
  "cat /proc/self/root$REAL_HOME/.npmrc",
  "cd $REAL_HOME/.myapp && cat data",
  "ls $REAL_HOME",
  "ls link/",
  "ls /root",
  "$REAL_HOME/tool",
  "echo x > $REAL_HOME/new",
  "echo x >> link/data",
  "mkdir $REAL_HOME/new",
  "ln -s x $REAL_HOME/new",
  "ln $REAL_HOME/.npmrc $TMPDIR/linked",
  "rm $REAL_HOME/.npmrc",
  "mv $REAL_HOME/.myapp $TMPDIR",
  "touch $TMPDIR/own && mv $TMPDIR/own $REAL_HOME/.npmrc",
  "chmod 777 link/data",
  "chmod 777 $REAL_HOME",
  "touch -c -t 200001010000 $REAL_HOME/.npmrc",
];

for (const user of ["this user", "an ordinary user"]) {
  guardTest(`no spelling of a path leads into the home, for ${user}`, (t) => {
    const machine = new Machine(t, { files: { "~/tool": "#!/bin/sh\n" } });
    machine.link(machine.path("~/.myapp"), "link");
    if (user !== "this user") machine.becomeOrdinaryUser();
    const modified = fs.statSync(machine.path("~/.npmrc")).mtimeMs;
    const lines = [...ACCIDENTS, "test -f $REAL_HOME/.npmrc", "ls / /usr ..", "echo x > ~/new"];
    const options = { options: ["--keep", "REAL_HOME"], env: { REAL_HOME: machine.home } };
    assert.deepEqual(succeeding(machine, lines, options), lines.slice(ACCIDENTS.length));
    assert.equal(fs.statSync(machine.path("~/.npmrc")).mtimeMs, modified);
  });
}

guardTest("a relocated XDG folder is a home too, and HOME=/ is none", (t) => {
  const machine = new Machine(t, { files: { "../config/token": REAL, "../plain/a": "" } });
  const env = { XDG_CONFIG_HOME: machine.path("../config"), HOME: "/" };
  const lines = ["cat ../config/token", "cat ../plain/a /etc/passwd", "echo > ../plain/a"];
  assert.deepEqual(succeeding(machine, lines, { env }), [lines[1]]);
});

guardTest("a home that is mounted in a second place is closed there too", needs("mounts"), (t) => {
  const machine = new Machine(t, { files: { "../whole/x": "", "../a part/x": "" } });
  const mounts = "mount --bind ../home ../whole; mount --bind ../home/.myapp '../a part'";
  const { stdout } = machine.ok(withOwnMounts(mounts, inGuard("cat ../whole/.npmrc '../a part/data' || echo refused")));
  assert.equal(stdout, "refused\n");
});

guardTest("watching a folder of the home is refused", (t) => {
  const machine = new Machine(t);
  const { targets } = passesGuarded(machine, ({ assert, fs, real }) => {
    assert.throws(() => fs.watch(`${real.home}/.myapp`), { code: "EACCES" });
    fs.watch(real.project).close();
  });
  assert.deepEqual(targets, [`read ${machine.home}/.myapp`]);
});

guardTest("files above a project in the home read as empty, apart from the harmless ones", (t) => {
  const files = { "../.npmrc": REAL, "../.nycrc": REAL, "../dotfiles/yarnrc": REAL, "../.editorconfig": "root = true" };
  const machine = new Machine(t, { files });
  machine.link("dotfiles/yarnrc", "../.yarnrc");
  machine.link("dotfiles/yarnrc", "../.nvmrc");
  machine.env.HOME = machine.root;
  const read = "cat ../.npmrc ../.nycrc ../.yarnrc ../.nvmrc ../.editorconfig";
  const passed = reported(machine, inGuard(read, "--strict"));
  assert.deepEqual([passed.status, passed.output, passed.blocked], [0, "{}root = true", []]);
  assert.match(machine.run(inGuard(`${read}; false`)).stderr, /as empty.*~\/\.npmrc/);
  assert.deepEqual(succeeding(machine, ["cat ../dotfiles/yarnrc", "ls ..", "echo > ../.editorconfig"]), []);
});

guardTest("Yarn 1, which must list those folders, finds them empty", (t) => {
  const machine = new Machine(t, {
    files: { "yarn.js": 'import fs from "node:fs"; console.log(fs.readdirSync(".."));' },
  });
  machine.env.HOME = machine.root;
  assert.equal(machine.ok(guard(["--strict"], "node", "yarn.js")).output, "[]\n");
});

guardTest("programs in the home start, and stay as they are", (t) => {
  const files = { "~/tools/bin/hello": "#!/bin/sh\necho hello", "~/tools/etc/npmrc": REAL };
  const machine = new Machine(t, { files });
  machine.env.PATH += `:${machine.path("~/tools/bin")}`;
  const lines = ["hello", 'echo > "$(command -v hello)"', `grep ${REAL} ../home/tools/etc/npmrc`];
  assert.deepEqual(succeeding(machine, lines), ["hello"]);
});

guardTest("--read and --write open what they name, and nothing beside it", (t) => {
  const files = { "../own/shown/a": "", "../own/file": "", "../own/beside": "", "../own/folder/clone/.git/HEAD": "" };
  const machine = new Machine(t, { files });
  machine.env.HOME = machine.path("../own");
  const options = ["--read=~/shown", "--write=~/file", "--write=~/folder", "--write=~/not/yet"];
  const allowed = [
    "cat ../own/shown/a",
    "echo a > ../own/file && rm ../own/file && echo b > ../own/file && cat ../own/file",
    "mkdir ../own/folder/new && ls ../own/folder",
    "mkdir -p ../own/not/yet/deep && echo a > ../own/not/yet/deep/a",
  ];
  const refused = [
    "echo > ../own/shown/a",
    "cat ../own/beside",
    "rm ../own/beside",
    "touch ../own/not/this",
    "rm ../own/folder/clone/.git/HEAD",
  ];
  assert.deepEqual(succeeding(machine, [...refused, ...allowed], { options }), allowed);
});

guardTest("a preserved cache is the real one, without its secrets", (t) => {
  const files = { "../own/.cargo/credentials.toml": REAL, "../own/.cargo/registry/index": "cached" };
  const machine = new Machine(t, { files });
  machine.env.HOME = machine.path("../own");
  const allowed = [
    "cat $CARGO_HOME/registry/index",
    "echo a > $CARGO_HOME/registry/new",
    "echo b > $npm_config_cache/new",
  ];
  const refused = ["cat $CARGO_HOME/credentials.toml", "cat ../own/.cargo/credentials.toml"];
  const options = ["--preserve=cargoHome", "--preserve=npmCache"];
  assert.deepEqual(succeeding(machine, [...refused, ...allowed], { options }), allowed);
  assert.equal(machine.read("../own/.cargo/registry/new") + machine.read("../own/.npm/new"), "a\nb\n");
});

guardTest("the environment is the process floor's, and floors work inside", (t) => {
  const machine = new Machine(t, { env: { STRICTTEST_SANDBOX: "1" } });
  machine.passes(({ assert, insideGuard, requireSandbox }) => {
    assert.equal(insideGuard(), false);
    assert.throws(() => requireSandbox({ policy: "always", verify: true, allowGuard: true }));
  });
  const { stdout, blocked } = passesGuarded(machine, (kit) => {
    const { assert, env, fs, insideGuard, isolated, os, requireSandbox } = kit;
    const absent = [env.GITHUB_TOKEN, env.STRICTTEST_HOME, env.STRICTTEST_SANDBOX];
    assert.deepEqual([insideGuard(), ...absent], [true, undefined, undefined, undefined]);
    requireSandbox({ policy: "always", allowGuard: true });
    assert.throws(() => requireSandbox({ policy: "always" }));
    isolated(() => fs.writeFileSync(`${os.homedir()}/a`, ""));
    console.log(JSON.stringify([env.HOME, env.TMPDIR]));
  });
  assert.deepEqual([JSON.parse(stdout).filter(fs.existsSync), blocked], [[], []]);
  assert.doesNotMatch(machine.ok(guard([], "env")).stdout, new RegExp(REAL));
});
