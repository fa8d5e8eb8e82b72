// How each runner is started, and how a test file of its own gets `stricttest`, `homedir` and a `test` with a `t`.
import fs from "node:fs";

import { checkout, Machine } from "./machine.js";

const IMPORTS =
  'import * as stricttest from "stricttest"; import { homedir } from "node:os"; import fs from "node:fs";';
const REQUIRES =
  'const stricttest = require("stricttest"); const { homedir } = require("node:os"); const fs = require("node:fs");';
const WITH_SCOPE = `const test = (name, fn) => it(name, async () => {
  const t = stricttest.cleanupScope();
  try { await fn(t); } finally { t.release(); }
});`;

const DATA_FOLDER =
  { win32: "AppData/Local", darwin: "Library/Application Support" }[process.platform] ?? ".local/share";

const manifestOf = (name) => JSON.parse(fs.readFileSync(`${checkout}/node_modules/${name}/package.json`, "utf8"));
const AVA = `node_modules/ava/${manifestOf("ava").bin.ava}`;

/** The options of a test that an older version of the runner cannot pass, as the manual says. */
export const needsVersion = (name, major) => ({
  skip: parseInt(manifestOf(name).version) < major && `needs ${name} ${major}`,
});

export const RUNNERS = {
  "node:test": {
    head: `${IMPORTS} import { test } from "node:test";`,
    command: (files, flags) => ["node", ...flags, "--test", ...files],
    processFloor: ["--import=stricttest/register"],
    line: ["--import=stricttest/guard"],
  },
  vitest: {
    head: `${IMPORTS} import { it, onTestFinished, expect, vi } from "vitest";
      const test = (name, fn) => it(name, () => fn({ after: onTestFinished }));`,
    command: (files, flags) => ["node", "node_modules/vitest/vitest.mjs", "run", "--maxWorkers=2", ...flags, ...files],
    processFloor: ["--config=floor.config.js"],
    line: ["--config=line.config.js"],
    files: {
      "line.config.js": 'import { guardVitest } from "stricttest/guard"; export default guardVitest({});',
      "floor.config.js": 'export default { test: { setupFiles: ["stricttest/vitest"] } };',
      // Vitest's main process, which is on no floor, would create this.
      [`~/${DATA_FOLDER}/vitest/.vitest-secret-token`]: "fake",
    },
  },
  jest: {
    extension: "cjs",
    head: REQUIRES + WITH_SCOPE,
    command: (files, flags) => [
      "node",
      "node_modules/jest/bin/jest.js",
      "--no-cache",
      "--no-watchman",
      ...flags,
      "--",
      ...files,
    ],
    processFloor: ["--setupFilesAfterEnv=stricttest/jest"],
    line: ["--setupFilesAfterEnv=stricttest/guard"],
    files: { "jest.config.json": { transform: {}, testRegex: "test\\.cjs$" } },
  },
  mocha: {
    head: IMPORTS + WITH_SCOPE,
    command: (files, flags) => ["node", "node_modules/mocha/bin/mocha.js", "--timeout=60000", ...flags, ...files],
    processFloor: ["--require=stricttest/register"],
    line: ["--require=stricttest/guard"],
  },
  ava: {
    head: `${IMPORTS} import ava from "ava";
      const test = (name, fn) => ava.serial(name, async (t) => { await fn(t); t.pass(); });`,
    command: (files, flags) => ["node", AVA, "--timeout=60s", ...flags, ...files],
    processFloor: ["--config=floor.config.js"],
    line: ["--config=line.config.js"],
    files: {
      "floor.config.js": 'export default { require: ["stricttest/register"] };',
      "line.config.js": 'export default { require: ["stricttest/guard"] };',
    },
  },
};

/** A machine whose project has the runner, and a test file for each entry of `bodies`. */
export function suiteFor(t, name, bodies, { files, links = [], ...options } = {}) {
  const runner = RUNNERS[name];
  const tests = Object.entries(bodies).map(([stem, body]) => [
    `${stem}.test.${runner.extension ?? "js"}`,
    `${runner.head}\n${body}`,
  ]);
  const machine = new Machine(t, {
    ...options,
    links: name === "node:test" ? links : [name, ...links],
    files: { ...runner.files, ...Object.fromEntries(tests), ...files },
  });
  machine.env.NO_COLOR = "1";
  const command = (...flags) =>
    runner.command(
      tests.map(([file]) => file),
      flags,
    );
  return {
    machine,
    command,
    onProcessFloor: (...flags) => command(...runner.processFloor, ...flags),
    withLine: (...flags) => command(...runner.line, ...flags),
  };
}

/** The ways in which each runner can spread files over processes and threads. */
export const MODES = [
  ["node:test"],
  ["node:test", "--experimental-test-isolation=none"],
  ...["forks", "threads", "vmForks", "vmThreads"].map((pool) => ["vitest", `--pool=${pool}`]),
  ...["forks", "threads"].map((pool) => ["vitest", `--pool=${pool}`, "--no-isolate"]),
  ["jest", "--runInBand"],
  ["jest", "--maxWorkers=2"],
  ["jest", "--maxWorkers=2", "--workerThreads"],
  ["mocha"],
  ["mocha", "--parallel", "--jobs=2"],
  ["ava"],
  ["ava", "--no-worker-threads"],
];
