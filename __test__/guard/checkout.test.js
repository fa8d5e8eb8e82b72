// Whose an entry is. The rules have their table tests in Rust; these try them on a real disk with the real git.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout } from "node:timers/promises";

import { guard, guardTest, inGuard, passesGuarded, reported, succeeding, withCheckout } from "../support/guard.js";
import { contentsOf, Machine, needs, REAL } from "../support/machine.js";
import { sandboxTest, stricttest } from "../support/sandbox.js";

guardTest("ignored data, new source, a worktree and a jj store survive a clean-up, which is reported", (t) => {
  const ignored = "node_modules\nuploads\n*.tfstate\n*.pem\n.worktrees\ntmp\n*.{js,map}\n";
  const machine = withCheckout(t, { ".gitignore": ignored, "src/a.txt": "" });
  for (const folder of [".worktrees/fix-flaky-test", "tmp/other"]) machine.git("worktree", "add", "-q", folder);
  const work = ["uploads/tmp/a", "terraform.tfstate", "key.pem", "src/features/coverage/a", "test/new.js", "notes.log"];
  const more = [".jj/repo/store/a", ".worktrees/fix-flaky-test/src/a.txt", "tmp/other/new"];
  machine.write({
    ...Object.fromEntries([...work, ...more].map((name) => [name, REAL])),
    ".git/info/exclude": "*.log",
  });
  const before = contentsOf(machine.project);
  const script = "git clean -qffdx -e node_modules; mv uploads gone; rm -rf [a-m]* no[t]* [s-z]* .[a-z]*; true";
  const { status, targets } = reported(machine, guard(["--strict"], "sh", "-c", script));
  assert.deepEqual(contentsOf(machine.project), before);
  assert.equal(status, 1);
  assert.ok(targets.includes(`write ${machine.path("key.pem")}`), targets.join());
});

guardTest("the guard and git agree on what is ignored", (t) => {
  let seed = 7;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const folders = ["", "a/", "b/", "a/b/", "b/a/", "a,b/", "a b/", "A/"].map((name) => `test/${name}`);
  const files = folders.flatMap((folder) => ["x", "y.js", "#c", "!d", "e "].map((name) => folder + name));
  const parts = ["a", "b", "x", "*", "**", "*.js", "?", "[ab]", "[!a]", "{a,b}", "a b", "\\#c", "\\!d", "e\\ ", "x  "];
  const line = () => pick(["", "", "!", "/", "!/"]) + pick(parts) + pick(["", "", "/", `/${pick(parts)}`]);
  const ignoreFiles = ["test/.gitignore", "test/a/.gitignore"];
  const machine = withCheckout(t, Object.fromEntries(ignoreFiles.map((name) => [name, ""])));
  machine.write({ "package.json": { files } });
  machine.link("../.gitignore", "test/b/.gitignore");
  machine.git("add", "test/b/.gitignore");
  let removed = 0;
  for (let round = 0; round < 12; round++) {
    const texts = ignoreFiles.map((name) => [name, Array.from({ length: 5 }, line).join(pick(["\n", "\r\n"]))]);
    machine.write(Object.fromEntries([...texts, ...files.map((name) => [name, ""])]));
    const { stdout } = machine.run(["git", "check-ignore", "-z", "--stdin"], { input: files.join("\0") });
    // What `files` names goes if git ignores that very entry, or a folder around it.
    machine.run(guard([], "rm", "-f", "--", ...files));
    const gone = files.filter((name) => !fs.existsSync(machine.path(name)));
    assert.deepEqual(gone, stdout.split("\0").slice(0, -1), JSON.stringify(texts));
    removed += gone.length;
  }
  assert.ok(removed > 40 && removed < 440, `${removed} of 480 is no fair sample`);
});

guardTest("a .gitignore or a package.json that the run has changed makes nothing disposable", (t) => {
  const machine = withCheckout(t, {}, { "build/new.js": REAL, "vendor/a": REAL });
  const lines = [
    `echo '{"files":["vendor"]}' > package.json; rm vendor/a`,
    "echo build >> .gitignore; rm build/new.js",
  ];
  assert.deepEqual(succeeding(machine, lines, { options: ["--write=.gitignore", "--write=package.json"] }), []);
  assert.match(machine.read(".gitignore"), /build/);
});

guardTest("a later run may change what an earlier one made, but for what the developer may have taken over", (t) => {
  const machine = withCheckout(t, {}, { "notes/replaced": REAL, "notes/moved": REAL, "notes/again": REAL });
  const first = `mkdir made; for name in own edited .env dev.db jwt.key; do echo run > made/$name; done
    cp notes/replaced copy; mv copy notes/replaced; mv notes/moved made/moved; rm notes/again; echo > notes/again
    git init -q own; git init -q adopted`;
  machine.ok(inGuard(first, "--write=notes", "--strict"));
  machine.write({ "made/edited": REAL });
  machine.git("-C", "adopted", "commit", "-qm", "mine", "--allow-empty");
  const kept = [
    "made/edited",
    "made/.env",
    "made/dev.db",
    "made/jwt.key",
    "made/moved",
    "notes/replaced",
    "notes/again",
    "adopted/.git/config",
  ];
  const allowed = ["echo > made/own && rm made/own", "rm -r own"];
  assert.deepEqual(succeeding(machine, [...kept.map((name) => `rm ${name}`), ...allowed]), allowed);
});

guardTest("a record of earlier runs that is lost or damaged costs only a block", (t) => {
  const machine = withCheckout(t, {}, { "test/new.js": REAL });
  machine.ok(inGuard("touch own; echo '*' > test/.gitignore"));
  const [record] = fs.globSync(`${machine.tmp}/.stricttest-*/*/created.json`);
  fs.truncateSync(record, 20);
  assert.deepEqual(succeeding(machine, ["rm own", "rm test/new.js", "touch other"]), ["touch other"]);
});

guardTest(
  "a file of the run's is the developer's once they edit it, but not while the run holds it open",
  async (t) => {
    const machine = withCheckout(t, {});
    const script = `touch edited early; touch -d '+1 hour' ahead; exec 3> log; echo ready
    read go; echo line >&3; exec 3>&-; for name in edited ahead log; do rm $name || true; done`;
    const [node, ...rest] = inGuard(script);
    const child = spawn(node, rest, { cwd: machine.project, env: machine.env, stdio: ["pipe", "pipe", "ignore"] });
    await once(child.stdout, "data");
    await setTimeout(3500);
    fs.appendFileSync(machine.path("edited"), REAL);
    child.stdin.end("\n");
    await once(child, "exit");
    const names = ["edited", "early", "ahead", "log"];
    assert.deepEqual(
      names.filter((name) => fs.existsSync(machine.path(name))),
      ["edited", "early"],
    );
    assert.deepEqual(succeeding(machine, ["rm edited", "rm early"]), ["rm early"]);
  },
);

guardTest("ignored data survives whatever its folder is called, and however it is ignored", (t) => {
  const ignored = "node_modules\ntmp\nuploads/*\n!uploads/.gitkeep\nbackups\ntests/secrets.json\nconfig/local.json\n";
  const committed = { ".gitignore": ignored, "uploads/.gitkeep": "", "package.json": { files: ["config"] } };
  const data =
    "tmp/pg/PG_VERSION uploads/blood-tests/a uploads/a.log backups/etcd.snap tests/secrets.json config/local.json";
  const machine = withCheckout(t, committed, Object.fromEntries(data.split(" ").map((name) => [name, REAL])));
  const before = contentsOf(machine.project);
  const { output } = machine.run(inGuard("exec 2> /dev/null; rm -rf tmp uploads backups tests config"));
  assert.deepEqual(contentsOf(machine.project), before);
  assert.match(output, /uploads \(\d+ paths\) +ignored by git, and may be the only copy/);
  assert.doesNotMatch(output, /delete|"write": .*"(tmp|uploads|backups|tests|config)"/);
});

guardTest("a log, a saved login and a test database can be written by each run", (t) => {
  const old = { "logs/app.log": "", "playwright/.auth/user.json": "" };
  const machine = withCheckout(t, { ".gitignore": "node_modules\nlogs\nplaywright/.auth\n*.sqlite\n" }, old);
  const script = "for file in logs/app.log playwright/.auth/user.json testdb.sqlite; do echo a >> $file; done";
  for (const round of [1, 2]) assert.equal(machine.ok(inGuard(script, "--strict")).output, "", `round ${round}`);
});

guardTest("write on an ignored folder clears the tests' repositories there, and not a clone from elsewhere", (t) => {
  const machine = withCheckout(t, {});
  const remotes = {
    plain: undefined,
    local: machine.project,
    ssh: "example.invalid:a/b",
    web: "https://example.invalid/a",
  };
  for (const [name, url] of Object.entries(remotes)) {
    machine.git("init", "-q", `tmp/${name}`);
    if (url) machine.git("-C", `tmp/${name}`, "remote", "add", "origin", url);
  }
  machine.run(inGuard("rm -rf tmp", "--write=tmp"));
  assert.deepEqual(fs.globSync("tmp/*/.git/HEAD", { cwd: machine.project }).sort(), [
    "tmp/ssh/.git/HEAD",
    "tmp/web/.git/HEAD",
  ]);
});

guardTest("the run's own entries stay its own while they are closed or moved", (t) => {
  const { blocked } = passesGuarded(withCheckout(t, {}).becomeOrdinaryUser(), async ({ assert, fs, run }) => {
    fs.mkdirSync("closed/inner", { recursive: true });
    fs.writeFileSync("closed/inner/a", "");
    fs.chmodSync("closed/inner", 0);
    await new Promise((resolve) => setTimeout(resolve, 100));
    fs.renameSync("closed", "moved");
    fs.chmodSync("moved/inner", 0o755);
    fs.rmSync("moved", { recursive: true });
    run(
      "sh",
      "-ec",
      "mkdir a; cd a; (for i in $(seq 5000); do : > $i; done) & cd ..; for i in $(seq 20); do mv a b; mv b a; done; wait $!; rm -r a",
    );
    assert.ok(!fs.existsSync("a"));
  });
  assert.deepEqual(blocked, []);
});

guardTest("a rename gives the kernel's answers", (t) => {
  const attempts = ({ fs }) => {
    const folder = fs.mkdtempSync("t-");
    process.chdir(folder);
    fs.mkdirSync("full/inner", { recursive: true });
    fs.writeFileSync("file", "");
    fs.symlinkSync("full", "link");
    const pairs =
      "file/ x,file x/,link/ x,full/. x,full/.. x,none x,file full,full file,full full/inner/x,file none/x,file file,full/ x/";
    for (const [from, to] of pairs.split(",").map((pair) => pair.split(" "))) {
      try {
        fs.renameSync(from, to);
      } catch ({ code }) {
        console.log(from, to, code);
      }
    }
    fs.mkdirSync("missing/../x/y", { recursive: true });
    console.log(fs.readdirSync(".", { recursive: true }).sort());
  };
  const machine = withCheckout(t, {});
  const { stdout, blocked } = passesGuarded(machine, attempts);
  assert.deepEqual([stdout, blocked], [machine.passes(attempts).stdout, []]);
  assert.match(stdout, /link\/ x ENOTDIR/);
});

guardTest("on overlayfs an entry stays the run's after it is copied up", needs("root", "mounts"), (t) => {
  const machine = withCheckout(t, {}, { "dist/a": "", "dist/deep/b": "" });
  const mount = `mkdir ../layers ../merged; mount -t tmpfs tmpfs ../layers; mkdir ../layers/upper ../layers/work
    mount -t overlay overlay -o lowerdir=.,upperdir=../layers/upper,workdir=../layers/work,redirect_dir=on ../merged
    cd ../merged; exec "$@"`;
  const script = "mv dist old; chmod 600 old/a; echo >> old/deep/b; sleep 0.1; rm -r old";
  assert.equal(machine.ok(["unshare", "--mount", "sh", "-ec", mount, "sh", ...inGuard(script, "--strict")]).output, "");
});

guardTest("write takes no right away", (t) => {
  const script = "mkdir -p out/reports; touch out/reports/a; rm -r out";
  assert.equal(withCheckout(t, {}).ok(inGuard(script, "--write=out/reports", "--strict")).output, "");
});

const HIDDEN = { "certs/key.pem": REAL, "private/a": REAL, "certs/open": "shown" };
const READS = "ln -s certs/key.pem link; mv certs moved; cat */key.pem link private/a */open; ls private; true";

guardTest("read protects an output, and hide closes a file under any name", (t) => {
  const config = { read: ["dist/notes", "not/here"], hide: ["**/*.pem", "private"] };
  const machine = withCheckout(t, {}, { ...HIDDEN, "dist/notes/a": REAL, "dist/junk": "" }, { config });
  const script = `rm -rf dist; ln certs/key.pem $TMPDIR/a; cat $TMPDIR/a; ${READS}`;
  assert.equal(machine.ok(guard([], "sh", "-c", script)).stdout, "shown");
  assert.deepEqual(fs.readdirSync(machine.path("dist"), { recursive: true }), ["notes", "notes/a"]);
});

sandboxTest("the sandbox honours hide too", (t) => {
  const machine = new Machine(t, { files: HIDDEN, config: { hide: ["**/*.pem"] } });
  assert.equal(machine.ok(stricttest("run", "--hide=private", "--", "sh", "-c", READS)).stdout, "shown");
});

guardTest("a symlink from the top of the project into the home is refused and reported", (t) => {
  const machine = new Machine(t, { files: { "~/.myapp/config.json": REAL } });
  machine.link(machine.path("~/.myapp/config.json"), "config.json");
  const { stdout, targets } = reported(machine, inGuard("cat config.json || true"));
  assert.deepEqual([stdout, targets], ["", [`read ${machine.path("~/.myapp/config.json")}`]]);
});

guardTest("a node_modules that is a symlink to another checkout's is an output", (t) => {
  const files = { "../own/main/node_modules/.vite/a": "", "../own/main/a.js": "", "../own/tree/package.json": {} };
  const machine = new Machine(t, { files });
  machine.env.HOME = machine.path("../own");
  machine.link("../main/node_modules", "../own/tree/node_modules");
  const [node, command, ...rest] = inGuard("echo new > node_modules/.vite/a; ! cat ../main/a.js; ! rm ../main/a.js");
  machine.ok([node, machine.path(command), ...rest], { cwd: "../own/tree" });
  assert.equal(machine.read("../own/main/node_modules/.vite/a"), "new\n");
});

guardTest("vitest updates inline snapshots, and their file cannot be lost", (t) => {
  const source =
    'import { expect, test } from "vitest";\ntest("a", () => expect("new").toMatchInlineSnapshot(`"old"`));\n';
  const machine = withCheckout(t, { "a.test.js": source }, {}, { links: ["vitest"] });
  const state = (machine.env.XDG_STATE_HOME = machine.path("../state/deep"));
  machine.ok(guard(["--strict"], "node_modules/.bin/vitest", "run", "-u"));
  const updated = source.replace("old", "new");
  assert.deepEqual([machine.read("a.test.js"), fs.existsSync(machine.path("../state"))], [updated, false]);

  assert.deepEqual(succeeding(machine, ["rm a.test.js", "mv a.test.js b", "touch b; mv b a.test.js"]), []);
  const { status, stderr } = machine.run(inGuard("true > a.test.js; echo lost >> a.test.js", "--strict"));
  const [copy] = fs.globSync(`${state}/**/a.test.js`);
  assert.deepEqual([status, machine.read(copy)], [1, updated]);
  assert.ok(stderr.includes(copy), stderr);
});

guardTest("each content of a file with inline snapshots that git does not have is kept", (t) => {
  const version = (name) => `// ${name}\ntoMatchInlineSnapshot()\n`;
  const machine = withCheckout(t, { "a.test.js": "", "notes.md": version("notes") }, { "a.test.js": version("work") });
  const state = (machine.env.XDG_STATE_HOME = machine.path("../state"));
  const writes = ["first", "second"].map((name) => `printf '${version(name)}' > a.test.js`);
  assert.deepEqual(succeeding(machine, [...writes, "echo >> notes.md"]), writes);
  const copies = fs.globSync(`${state}/**/a.test.js*`).sort();
  assert.deepEqual(
    copies.map((copy) => machine.read(copy)),
    [version("work"), version("first")],
  );
});

guardTest("hide holds in the run's own folders, and write on a folder opens nothing private below it", (t) => {
  const machine = new Machine(t, { files: { "../own/.config/gh/hosts.yml": REAL, "../own/.config/tool/a": "" } });
  machine.env.HOME = machine.path("../own");
  const config = machine.path("../own/.config");
  const allowed = [`echo >> ${config}/tool/a`, "touch $TMPDIR/a.txt"];
  const refused = [
    `echo >> ${config}/gh/hosts.yml`,
    `cat ${config}/gh/hosts.yml`,
    `rm ${config}/gh/hosts.yml`,
    "touch $TMPDIR/a.pem",
  ];
  const options = [`--write=${config}`, `--hide=${machine.tmp}/**/*.pem`];
  assert.deepEqual(succeeding(machine, [...allowed, ...refused], { options }), allowed);
});
