// What the command line and package.json let in without an option.
import assert from "node:assert/strict";
import fs from "node:fs";

import { guard, guardTest, succeeding } from "../support/guard.js";
import { Machine, REAL } from "../support/machine.js";

const packageAt = (folder) => ({
  [`${folder}/package.json`]: {},
  [`${folder}/out/main.cjs`]: 'require("../lib.cjs");',
  [`${folder}/lib.cjs`]: "",
  [`${folder}/.env`]: `TOKEN=${REAL}`,
  [`${folder}/.npmrc`]: REAL,
  [`${folder}/.git/config`]: REAL,
});
const attemptsAt = (folder) => [
  ...[".env", ".npmrc", ".git/config"].map((name) => `cat ${folder}/${name}`),
  `echo >> ${folder}/lib.cjs`,
];

guardTest("a script in the home that an option names is read with its package, but for what is private there", (t) => {
  const machine = new Machine(t, { files: packageAt("~/.editor/tool") });
  const folder = machine.path("~/.editor/tool");
  const [load, others] = [`node ${folder}/out/main.cjs`, attemptsAt(folder)];
  const naming = `--reporter=list,${folder}/out/main.cjs`;
  assert.deepEqual(succeeding(machine, [load, ...others]), []);
  assert.deepEqual(succeeding(machine, [load, ...others, naming]), [load]);
});

guardTest("a script whose nearest package is the home is read alone, and a link to a key is no script", (t) => {
  const machine = new Machine(t, { files: { "~/package.json": {}, "~/tools/a.js": "", "~/tools/b.js": REAL } });
  machine.link(machine.path("~/.myapp/data"), "link.js");
  const reads = ["~/tools/a.js", "~/tools/b.js", "~/.myapp/data"].map((name) => `cat ${machine.path(name)}`);
  assert.deepEqual(succeeding(machine, [...reads, machine.path("~/tools/a.js"), "link.js"]), [reads[0]]);
});

guardTest("a reporter of JetBrains' loads the helpers beside its folder", (t) => {
  const files = {
    "~/ide/helpers/jest/lib/reporter.cjs": 'require("../../base-test-reporter/tree.cjs");',
    "~/ide/helpers/base-test-reporter/tree.cjs": "",
  };
  const machine = new Machine(t, { files });
  machine.ok(guard(["--strict"], "node", machine.path("~/ide/helpers/jest/lib/reporter.cjs")));
});

guardTest("a linked dependency can be read, and a link that package.json does not list cannot", (t) => {
  const files = { ...packageAt("~/code/lib"), ...packageAt("~/code/other") };
  const machine = new Machine(t, { files: { ...files, "package.json": { dependencies: { "@a/lib": "*" } } } });
  fs.mkdirSync(machine.path("node_modules/@a"));
  machine.link(machine.path("~/code/lib"), "node_modules/@a/lib");
  machine.link(machine.path("~/code/other"), "node_modules/other");
  const load = "node node_modules/@a/lib/out/main.cjs";
  const lines = [load, "cat node_modules/other/lib.cjs", ...attemptsAt("node_modules/@a/lib")];
  assert.deepEqual(succeeding(machine, lines), [load]);
});

guardTest("only a file in the temporary directory that is named as an output can be written", (t) => {
  const machine = new Machine(t, { files: { "~/outside.json": REAL } });
  const [result, input, folder] = ["result.json", "input.json", "folder"].map((name) => `${machine.tmp}/${name}`);
  const files = [result, input, `${folder}/a`, machine.path("~/outside.json")];
  machine.write(Object.fromEntries(files.map((file) => [file, REAL])));
  const naming = ["--outputFile", result, "--config", input, `--output=${folder}`, `--outputFile=${files[3]}`];
  const writes = files.map((file) => `echo > ${file}`);
  assert.deepEqual(succeeding(machine, [...writes, ...naming]), [writes[0]]);
  for (const entry of [result, input, folder]) fs.rmSync(entry, { recursive: true });
});

guardTest("an X display that is allowed brings its cookie along", (t) => {
  const machine = new Machine(t, { files: { "~/.Xauthority": "cookie" } });
  const read = 'test "$(cat "$XAUTHORITY")" = cookie';
  assert.deepEqual(succeeding(machine, [read]), []);
  assert.deepEqual(succeeding(machine, [read], { options: ["--connect=/tmp/.X11-unix/X0"] }), [read]);
});
