import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";

import { checkout, contentsOf, Machine } from "../support/machine.js";
import { bwrap, inSandbox, manyFiles, replaceBubblewrap, sandboxTest } from "../support/sandbox.js";

const hasOverlays = () => spawnSync(bwrap, ["--help"]).stdout.includes("--overlay");
const withoutOverlays = `case "$*" in *--overlay*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1;; esac\nexec ${bwrap} "$@"`;

const WORK = `cat ignored uncommitted node_modules/linked/5.js
  git mv src moved; git commit -qam inside; rm -rf dist
  echo changed > node_modules/.pnpm/big/1.js; rm node_modules/.pnpm/big/2.js; mkdir node_modules/new
  node -e 'fs.renameSync("node_modules/.vite/deps", "node_modules/.vite/old")'; rm -r node_modules/.vite
  pwd; grep -c "$PWD/node_modules overlay" /proc/mounts || true`;

for (const [way, options] of [
  ["overlays", []],
  ["--copy", ["--copy"]],
  ["a bubblewrap without overlays", []],
  ["overlays, as an ordinary user", []],
]) {
  sandboxTest(`with ${way}, the project is writable at its real path, and the real one never changes`, (t) => {
    const machine = new Machine(t, {
      files: {
        ...manyFiles("node_modules/.pnpm/big"),
        "node_modules/.vite/deps/a": "",
        "src/a": "",
        "dist/a": "",
        ".gitignore": "ignored\nnode_modules\ndist\n",
        ignored: "1",
      },
    });
    machine.link(".pnpm/big", "node_modules/linked");
    for (const step of [
      ["init", "-q"],
      ["add", "."],
      ["commit", "-qm", "first"],
    ])
      machine.git(...step);
    machine.write({ uncommitted: "2" });
    if (way.includes("without")) replaceBubblewrap(machine, withoutOverlays);
    if (way.includes("user")) machine.becomeOrdinaryUser();
    const before = contentsOf(machine.project);
    const overlays = Number(way.startsWith("overlays") && hasOverlays());
    assert.equal(machine.ok(inSandbox(WORK, ...options)).stdout, `125${machine.project}\n${overlays}\n`);
    assert.deepEqual(contentsOf(machine.project), before);
  });
}

sandboxTest("a package sees its whole workspace, without git", (t) => {
  const machine = new Machine(t, {
    files: { "package.json": { workspaces: ["packages/*"] }, "packages/a/package.json": {}, "packages/b/x": "sibling" },
  });
  const command = ["node", machine.path("node_modules/.bin/stricttest"), "run", "--", "cat", "../b/x"];
  assert.equal(machine.ok(command, { cwd: "packages/a" }).stdout, "sibling");
});

sandboxTest("a commit in a linked worktree works, and does not reach the real repository", (t) => {
  const machine = new Machine(t);
  for (const step of [
    ["init", "-q"],
    ["commit", "-qm", "first", "--allow-empty"],
    ["worktree", "add", "-q", "../linked"],
  ])
    machine.git(...step);
  machine.link(machine.path("node_modules"), "../linked/node_modules");
  const before = contentsOf(machine.project);
  assert.equal(
    machine.ok(inSandbox("git commit -qm inside --allow-empty; git log --format=%s"), { cwd: "../linked" }).stdout,
    "inside\nfirst\n",
  );
  assert.deepEqual(contentsOf(machine.project), before);
});

sandboxTest("the home and / are refused, and a repository of dotfiles in the home is not the project", (t) => {
  const machine = new Machine(t, { files: { "~/code/app/package.json": {}, "~/.git/HEAD": "" } });
  const command = ["node", machine.path("node_modules/.bin/stricttest"), "run", "--", "ls", "-A", machine.home];
  for (const cwd of ["~/", "/"]) {
    const { status, stdout, stderr } = machine.run(command, { cwd });
    assert.deepEqual([status, stdout, /Change into the project/.test(stderr)], [125, "", true]);
  }
  assert.equal(machine.ok(command, { cwd: "~/code/app" }).stdout, "code\n");
});

sandboxTest("the example suite passes inside, under node:test and under vitest", (t) => {
  const machine = new Machine(t, { links: ["vitest"] });
  fs.cpSync(`${checkout}/examples`, machine.path("examples"), { recursive: true });
  const script =
    "node --import stricttest/register --test --test-reporter=tap examples/node.test.js; node_modules/.bin/vitest run vitest.test";
  assert.match(
    machine.ok(inSandbox(script, "--read", `${checkout}/node_modules`), { env: { NO_COLOR: "1" } }).stdout,
    /# pass 4.*4 passed/s,
  );
});

sandboxTest("a workspace with more large dependency folders than bubblewrap takes overlays starts", (t) => {
  const machine = new Machine(t);
  for (let i = 0; i < 1600; i++) {
    // One large file makes a folder worth an overlay, and a hole takes no time to write.
    machine.write({ [`packages/${i}/node_modules/a`]: "" });
    fs.truncateSync(machine.path(`packages/${i}/node_modules/a`), 8 << 20);
  }
  assert.equal(machine.ok(inSandbox("ls packages/*/node_modules/a | wc -l")).stdout, "1600\n");
});
