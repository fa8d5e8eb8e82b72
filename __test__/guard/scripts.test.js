// The guard in npm scripts: whole lines, lines that the shell splits, and one guard inside another.
import assert from "node:assert/strict";
import fs from "node:fs";

import { guard, guardTest } from "../support/guard.js";
import { Machine } from "../support/machine.js";
import { stricttest } from "../support/sandbox.js";

const CARELESS = 'import fs from "node:fs"; try { fs.rmSync("notes.txt"); } catch {}';

function withScripts(t, scripts, { files, ...options } = {}) {
  files = { "package.json": { type: "module", scripts }, "notes.txt": "mine", "test/a.js": CARELESS, ...files };
  const machine = new Machine(t, { files, ...options });
  const npm = ["npm", "run", "--silent", "--no-update-notifier", "--cache", machine.path("../cache")];
  return { machine, run: (...args) => machine.run([...npm, ...args]) };
}

guardTest("-c guards a whole line, and npm's further arguments reach its last command as they are", (t) => {
  const { machine, run } = withScripts(t, { test: `stricttest guard -c "node --test >&2 && printf '[%s]'"` });
  const { status, stdout, stderr } = run("test", "--", "--strict", "a b", "$(touch x); y");
  assert.deepEqual([status, stdout], [0, "[--strict][a b][$(touch x); y]"]);
  assert.match(stderr, /blocked.*notes\.txt/s);
  assert.equal(machine.read("notes.txt"), "mine");
});

guardTest("a script that leaves its runner outside the guard is refused, and the printed fix works", (t) => {
  const split = "stricttest guard --keep A -- touch linted && node --test";
  const scripts = { split, indirect: "stricttest guard -- true && npm run unit", unit: "node --test" };
  const { machine, run } = withScripts(t, scripts);
  assert.equal(run("indirect").status, 2);
  const { status, stderr } = run("split");
  assert.deepEqual([status, fs.existsSync(machine.path("linted"))], [2, false]);

  const fix = stderr.trim().split("\n").at(-1);
  assert.match(fix, /--keep A -c /);
  machine.write({ "package.json": { type: "module", scripts: { fix } } });
  assert.match(run("fix").stderr, /blocked.*notes\.txt/s);
  assert.equal(machine.read("notes.txt"), "mine");
});

guardTest("a chain is not refused where its runner is guarded, by the script or by the line", (t) => {
  const scripts = { first: "stricttest guard -- node --test && echo done", line: "stricttest guard -- true && mocha" };
  const files = { ".mocharc.json": { require: "stricttest/guard" } };
  const { machine, run } = withScripts(t, scripts, { files, links: ["mocha"] });
  assert.deepEqual([run("first").status, run("line").status, machine.read("notes.txt")], [0, 0, "mine"]);
});

guardTest("arguments and paths that are no UTF-8 keep their bytes", (t) => {
  const line = `name=$(printf 'a\\377'); echo old > "$name"
    "$@" --write "$name" -- sh -c 'echo new > "$0"' "$name"; cat "$name"; ls -d a* | wc -l; rm "$name"`;
  assert.equal(new Machine(t).ok(["sh", "-ec", line, "sh", ...stricttest("guard")]).output, "new\n1\n");
});

guardTest('"strict": "ci" fails a blocked run only where CI is set', (t) => {
  const machine = new Machine(t, { config: { strict: "ci" } });
  const command = guard([], "sh", "-c", `cat '${machine.path("~/.myapp/data")}'; true`);
  const statuses = [undefined, "false", "true"].map((CI) => machine.run(command, { env: { CI } }).status);
  assert.deepEqual(statuses, [0, 0, 1]);
});
