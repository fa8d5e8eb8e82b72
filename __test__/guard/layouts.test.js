import assert from "node:assert/strict";
import fs from "node:fs";

import { guardTest, inGuard, succeeding, withCheckout } from "../support/guard.js";
import { Machine, needs, REAL } from "../support/machine.js";

const from = (machine, cwd, script) => {
  const [node, command, ...rest] = inGuard(script);
  return machine.run([node, machine.path(command), ...rest], { cwd });
};

guardTest("a submodule is protected by its own index and its own patterns", (t) => {
  const machine = withCheckout(t, { "a.js": "" }, { "../library/.gitignore": "*.log\n", "../library/dist/a.js": "" });
  for (const step of ["init -q", "add .", "commit -qm one"]) machine.git("-C", "../library", ...step.split(" "));
  machine.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", machine.path("../library"), "test/library");
  machine.write({ "test/library/a.log": "", "test/library/dist/draft.js": "" });
  const allowed = ["rm test/library/a.log", "git -C test/library status"];
  const refused = ["dist/a.js", "dist/draft.js", ".git"].map((name) => `rm test/library/${name}`);
  assert.deepEqual(succeeding(machine, [...refused, "git -C test/library branch other", ...allowed]), allowed);
});

guardTest("a linked worktree reads its repository, and cannot change it", (t) => {
  const machine = withCheckout(t, { "dist/a.js": "" });
  machine.git("worktree", "add", "-q", "../linked");
  machine.env.HOME = machine.root;
  const script =
    "git log --format=%s; git status -s; for it in 'rm .git' 'rm dist/a.js' 'git branch b' 'cat ../project/dist/a.js'; do ! $it || echo $it; done";
  assert.equal(from(machine, "../linked", script).stdout, "one\n");
});

for (const [name, ...settings] of [
  ["a split index", "update-index --split-index"],
  ["an index of version 4", "update-index --index-version=4"],
]) {
  guardTest(`${name} is understood`, (t) => {
    const machine = withCheckout(t, { "dist/tracked.js": "" }, { "dist/built.js": "" });
    settings.forEach((line) => machine.git(...line.split(" ")));
    assert.deepEqual(succeeding(machine, ["rm dist/tracked.js", "rm dist/built.js"]), ["rm dist/built.js"]);
  });
}

guardTest("a repository of dotfiles in the home is not the project's, and stays private", (t) => {
  const machine = new Machine(t, { files: { "../.gitignore": "*\n", "work.js": "", "../.secrets/a": REAL } });
  machine.git("init", "-q", "..");
  machine.env.HOME = machine.root;
  assert.deepEqual(succeeding(machine, ["rm work.js", "cat ../.git/config", "cat ../.secrets/a", "git log"]), []);
});

guardTest("from one package, the whole workspace is the project", (t) => {
  const machine = withCheckout(t, { "packages/a/package.json": "{}", "packages/b/b.js": "b" });
  const { stdout } = from(machine, "packages/a", "cat ../b/b.js; mkdir ../b/dist; ! rm ../b/b.js && echo ' kept'");
  assert.equal(stdout, "b kept\n");
});

guardTest("pnpm's hard links can be replaced, but its store cannot be written through them", (t) => {
  const machine = new Machine(t, { files: { "~/store/a": "stored", "node_modules/.pnpm/a/own": "" } });
  const file = "node_modules/.pnpm/a/index.js";
  fs.linkSync(machine.path("~/store/a"), machine.path(file));
  machine.link(".pnpm/a", "node_modules/a");
  const allowed = ["cat node_modules/a/index.js", "echo > node_modules/a/own", `rm ${file} && echo > ${file}`];
  const refused = ["echo > node_modules/a/index.js", `chmod 777 ${file}`];
  assert.deepEqual(succeeding(machine, [...refused, ...allowed]), allowed);
});

guardTest("npm ci, which has no registry, fails before it has emptied node_modules", (t) => {
  const dependencies = { a: "1.0.0" };
  const a = { version: "1.0.0", resolved: "http://127.0.0.1:1/a.tgz" };
  const lock = { lockfileVersion: 3, packages: { "": { dependencies }, "node_modules/a": a } };
  const installed = { "node_modules/a/index.js": "installed", "node_modules/@b/c/index.js": "installed" };
  const machine = withCheckout(t, { "package.json": { dependencies }, "package-lock.json": lock }, installed);
  const { status, stderr } = machine.run(inGuard("npm --fetch-retries 0 clean-install"));
  assert.match(stderr, /write +node_modules \(\d+ paths\) +npm ci could not fill it again/);
  assert.notEqual(status, 0);
  for (const [name, text] of Object.entries(installed)) assert.equal(machine.read(name), text);
});

guardTest("Yarn's committed cache stays, and its state can change", (t) => {
  const later = { ".yarn/install-state.gz": "", ".yarn/unplugged/a/b": "" };
  const machine = withCheckout(t, { ".yarn/cache/a.zip": "", ".pnp.cjs": "" }, later);
  const allowed = ["echo > .yarn/install-state.gz", "rm -r .yarn/unplugged"];
  assert.deepEqual(succeeding(machine, ["rm .yarn/cache/a.zip", "echo > .pnp.cjs", ...allowed]), allowed);
});

guardTest("where no home lies in /tmp, the run can make entries there and change only those", needs("mounts"), (t) => {
  const machine = withCheckout(t, { "a.js": "" });
  const script = `
    mount -t tmpfs tmpfs /var/tmp; cp -a ../project /var/tmp; cd /var/tmp/project; echo > ../theirs
    mount -t tmpfs tmpfs /dev/shm; echo > /dev/shm/theirs
    exec "$@"`;
  const attempts = `for it in 'rm a.js' 'rm ../theirs' 'chmod 0 ../theirs' 'rm /dev/shm/theirs' 'mv ../project ../moved'; do ! $it || echo $it; done
    for own in /var/tmp/own /dev/shm/own; do mkdir $own; echo a > $own/a; mv $own $own.2; rm -r $own.2; done; echo done`;
  const command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh", ...inGuard(attempts)];
  assert.equal(machine.ok(command).stdout, "done\n");
});

guardTest("a second mount of /proc shows no other process's environment", needs("root", "mounts"), (t) => {
  const machine = new Machine(t, { files: { "../proc/.keep": "" } });
  const proc = machine.path("../proc");
  const mount = `mount -t proc proc ${proc}; grep -q ${REAL} ${proc}/$$/environ; OUTER=$$ "$@"`;
  const inside = inGuard(`! cat ${proc}/$OUTER/environ`, "--keep=OUTER");
  assert.equal(machine.ok(["unshare", "--mount", "sh", "-ec", mount, "sh", ...inside]).stdout, "");
});
