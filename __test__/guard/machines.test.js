// The machines and tools that people have.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { pathToFileURL } from "node:url";

import { guard, guardTest, inGuard, succeeding, withCheckout } from "../support/guard.js";
import { isRoot, Machine, needs, REAL } from "../support/machine.js";
import { withOwnMounts } from "../support/sandbox.js";

guardTest("git works in silence where the repository's config names private files, as on GitHub's runners", (t) => {
  const files = { "~/work/_temp/credentials.config": `[http]\nextraheader = ${REAL}\n`, "~/work/ignore": REAL };
  const machine = withCheckout(t, {}, {}, { files });
  machine.git(
    "config",
    `includeIf.gitdir:${machine.project}/.git.path`,
    machine.path("~/work/_temp/credentials.config"),
  );
  machine.git("config", "core.excludesFile", path.relative(machine.project, machine.path("~/work/ignore")));
  assert.match(machine.git("config", "--list"), /extraheader/);
  const { status, stdout, stderr } = machine.run(
    inGuard("git log --format=%s; git status -s; git config --list; exit 3"),
  );
  assert.deepEqual([status, stdout.split("\n")[0]], [3, "one"]);
  assert.doesNotMatch(stdout, /extraheader/);
  assert.doesNotMatch(stderr, /credentials|ignore/);
});

guardTest("git's settings read as blank text of their real length, which libgit2 insists on", needs("mounts"), (t) => {
  const machine = new Machine(t, { files: { "../etc/gitconfig": `[user]\nname = ${REAL}\n`, "../empty/a": "" } });
  const mounts = "mount -t overlay overlay -o lowerdir=../etc:../empty /usr/local/etc";
  const { stdout } = machine.ok(withOwnMounts(mounts, inGuard("cat /usr/local/etc/gitconfig", "--strict")));
  assert.equal(stdout, "\n".repeat(machine.read("../etc/gitconfig").length));
});

guardTest("what NODE_OPTIONS preloads from the home loads, and nothing beside it can be read", (t) => {
  const files = {
    "~/.editor/a debugger/package.json": { type: "commonjs" },
    "~/.editor/a debugger/boot.js": 'console.log("required")',
    "~/.editor/a debugger/boot.mjs": 'console.log("imported")',
    "~/.editor/a debugger/token": REAL,
  };
  const machine = new Machine(t, { files });
  const boot = machine.path("~/.editor/a debugger/boot");
  machine.env.NODE_OPTIONS = `--require "${boot}.js" --import=${pathToFileURL(`${boot}.mjs`)}`;
  assert.equal(
    machine.ok(
      guard(
        ["--strict"],
        "node",
        machine.module(() => {}),
      ),
    ).stdout,
    "required\nimported\n".repeat(2),
  );
  assert.match(machine.run(inGuard("cat '../home/.editor/a debugger/token'")).stderr, /blocked/);
});

guardTest("a command in node_modules/.bin runs, also where a linked package leads it into the home", (t) => {
  const says = (word) => `#!/bin/sh\necho ${word}`;
  const files = { "node_modules/a/cli": says("own"), "~/code/b/cli": says("linked"), "~/code/cli": says("beside") };
  const machine = new Machine(t, { files: { ...files, "node_modules/cli": says("decoy") } });
  machine.link(machine.path("~/code/b"), "node_modules/b");
  const commands = { one: "../a/cli", two: "../b/cli", three: "../b/../cli" };
  for (const [name, target] of Object.entries(commands)) machine.link(target, `node_modules/.bin/${name}`);
  const env = { PATH: `${machine.path("node_modules/.bin")}:${machine.env.PATH}` };
  assert.equal(machine.ok(inGuard("one; two; three", "--strict"), { env }).stdout, "own\nlinked\nbeside\n");
});

const lacksSetcap = (!isRoot || spawnSync("setcap").error) && "needs root and setcap";

guardTest("it starts under a Node with file capabilities", { skip: lacksSetcap }, (t) => {
  const machine = new Machine(t).becomeOrdinaryUser();
  assert.equal(spawnSync("setcap", ["cap_net_bind_service=+ep", machine.node]).status, 0);
  // The C library drops TMPDIR for such a program.
  machine.env.TMP = machine.tmp;
  const lines = [
    "cat ../home/.npmrc",
    "node -e 'fs.readFileSync(`package.json`)'",
    "node -e 'fs.rmSync(`package.json`)'",
  ];
  assert.deepEqual(succeeding(machine, lines), [lines[1]]);
});

guardTest("at the limit of processes it says so, and does not panic", needs("root"), (t) => {
  const machine = new Machine(t).becomeOrdinaryUser();
  // The limit counts all processes of a user, so this one is nobody else's.
  const user = String(2 ** 30 + process.pid);
  spawnSync("chown", ["-hR", user, machine.root]);
  const [, ...command] = inGuard("true");
  const outputs = [];
  for (let limit = 20; limit > 5 && !/node(::|\[)/.test(outputs.at(-1)); limit--) {
    const limited = ["--reuid", user, "prlimit", `--nproc=${limit}`, machine.node, "--v8-pool-size=1", ...command];
    outputs.push(spawnSync("setpriv", limited, { cwd: machine.project, env: machine.env, timeout: 10_000 }).stderr);
  }
  assert.doesNotMatch(outputs.join(), /panic/);
  assert.match(outputs.join(), /Raise the limit on processes/);
});
