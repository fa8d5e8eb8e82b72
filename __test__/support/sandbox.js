import { spawnSync } from "node:child_process";
import { test } from "node:test";

const found = spawnSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" });
export const bwrap = found.stdout?.trim();

/** A test that needs bubblewrap. Where CI is set, a machine without it fails instead of skipping. */
export function sandboxTest(name, fn) {
  test(name, { skip: !bwrap && !process.env.CI && "bubblewrap is not installed" }, fn);
}

export const stricttest = (...args) => ["node", "node_modules/.bin/stricttest", ...args];

/** `stricttest run` with a shell script of the test's own. */
export const inSandbox = (script, ...options) => stricttest("run", ...options, "--", "sh", "-ec", script);

/** Enough files for a folder to be overlaid. */
export const manyFiles = (folder, count = 300) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`${folder}/${i}.js`, `${i}`]));

/** Puts a script in the place of bubblewrap. */
export function replaceBubblewrap(machine, script) {
  machine.write({ "../fake/bwrap": `#!/bin/sh\n${script}` });
  machine.env.PATH = `${machine.path("../fake")}:${machine.env.PATH}`;
}

/** Runs a command after `mounts`, a shell script whose mounts only that command sees. */
export const withOwnMounts = (mounts, command) => [
  ..."unshare --map-root-user --mount sh -ec".split(" "),
  `${mounts}; exec "$@"`,
  "sh",
  ...command,
];
