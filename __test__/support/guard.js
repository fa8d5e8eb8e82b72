import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { checkout, Machine } from "./machine.js";
import { stricttest } from "./sandbox.js";

const { bin } = JSON.parse(fs.readFileSync(path.join(checkout, "package.json"), "utf8"));
const trial = [path.join(checkout, bin.stricttest), "guard", "--", "true"];
const obstacle = spawnSync(process.execPath, trial, { cwd: checkout, encoding: "utf8" }).stderr.split("\n")[0];

/** A test that needs the guard. Where CI is set, a Linux machine on which it cannot start fails instead of skipping. */
export function guardTest(name, ...rest) {
  const [fn, options] = rest.reverse();
  const mustRun = process.env.CI && process.platform === "linux";
  test(name, { skip: (!mustRun && obstacle) || options?.skip }, fn);
}

export const guard = (options, ...command) => stricttest("guard", ...options, "--", ...command);

/** `stricttest guard` with a shell script of the test's own. */
export const inGuard = (script, ...options) => guard(options, "sh", "-ec", script);

/** Runs a command that `guard` made, and adds its JSON report to the result. */
export function reported(machine, command, runOptions) {
  const file = machine.path("../report.json");
  const result = machine.run(command.toSpliced(command.indexOf("guard") + 1, 0, "--report", file), runOptions);
  assert.notEqual(result.status, 125, result.output);
  const { blocked } = JSON.parse(fs.readFileSync(file, "utf8"));
  return { ...result, blocked, targets: blocked.map(({ action, target }) => `${action} ${target}`) };
}

/** Runs `fn` with the kit under the guard, where it must not throw. */
export function passesGuarded(machine, fn, { options = [], data, ...runOptions } = {}) {
  const result = reported(machine, guard(options, "node", machine.module(fn, { data })), runOptions);
  assert.equal(result.status, 0, result.output);
  return result;
}

/** Runs each line in a shell under the guard, and returns those that succeeded. */
export function succeeding(machine, lines, { options = [], ...runOptions } = {}) {
  const script = 'for line; do if (eval "$line") >/dev/null; then printf "%s\\0" "$line"; fi; done';
  const { stdout } = machine.ok(guard(options, "sh", "-c", script, "sh", ...lines), runOptions);
  return stdout.split("\0").slice(0, -1);
}

/** A machine whose project is a checkout: `committed` is in its one commit, and `later` is written afterwards. */
export function withCheckout(t, committed, later = {}, options = {}) {
  const ignored = "node_modules\nkit.js\nsubject.js\ndist\n.env*\n*.db\n*.db-*\ntmp\nvendor\n";
  const machine = new Machine(t, { ...options, files: { ".gitignore": ignored, ...options.files } });
  machine.git("init", "-q", "-b", "main");
  machine.write(committed);
  machine.git("add", "-f", ".gitignore", "package.json", ...Object.keys(committed));
  machine.git("commit", "-qm", "one");
  machine.write(later);
  return machine;
}

/** Compiles one of the C programs in this folder into the machine's project, and returns its path. */
export function compiled(machine, name) {
  const program = machine.path(`node_modules/.bin/${name}`);
  execFileSync("cc", ["-o", program, path.join(import.meta.dirname, `${name}.c`)]);
  return program;
}
