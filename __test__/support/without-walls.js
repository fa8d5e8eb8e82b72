// Runs `stricttest guard --if-available` where there are no walls: on Linux under a kernel that seems to lack seccomp.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { contentsOf, has, Machine } from "./machine.js";

let lacking;

/** What goes before a command to take the walls away. */
export function noWalls() {
  if (!has("linux")) return [];
  if (!lacking) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "lacking-"));
    process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
    fs.chmodSync(folder, 0o755);
    lacking = path.join(folder, "lacking");
    execFileSync("cc", ["-o", lacking, path.join(import.meta.dirname, "lacking.c")]);
  }
  return [lacking, "seccomp"];
}

export const CLI = "node_modules/stricttest/dist/cli.cjs";
const PRELUDE = `const fs = require("fs"), child = require("child_process");
  const git = (line) => child.execFileSync("git", line.split(" "), { encoding: "utf8" });
  const remove = (...names) => names.forEach((name) => fs.rmSync(name, { recursive: true }));`;

export class Unwalled extends Machine {
  constructor(t, files = {}, config) {
    super(t, { files: { ".gitignore": "node_modules\ndist\nuploads\n.env\n*.db\n", ...files }, config });
    this.state = this.env.XDG_STATE_HOME = this.path("../state/deep");
  }

  /** Commits all that git does not ignore, and then writes `later`. */
  commit(later = {}) {
    this.git("init", "-q", "-b", "main");
    this.git("add", ".");
    this.git("commit", "-qm", "one");
    this.write(later);
    return this;
  }

  /** `script` is JavaScript, with `fs`, `child`, `git(line)` and `remove(...names)`. */
  command(script, ...options) {
    const guard = [this.node, this.path(CLI), "guard", "--if-available", ...options];
    return [...noWalls(), ...guard, "--", this.node, "--input-type=commonjs", "-e", PRELUDE + script];
  }

  /** Adds `said`, which is stderr after the line about the walls, and `rows`, the report's table. */
  net(script, ...options) {
    return withReport(this.run(this.command(script, ...options)));
  }

  /** The content of each kept file, by its path in the folder of its run. */
  kept(state = this.state) {
    const root = path.join(state, "stricttest/kept");
    const entries = Object.entries(fs.existsSync(root) ? contentsOf(root) : {});
    const files = entries.filter(([, [, content]]) => content !== false);
    return Object.fromEntries(files.map(([name, [, text]]) => [name.split(path.sep).slice(1).join("/"), text]));
  }

  /** The paths in the project of which there is a spare copy. */
  spares() {
    const root = path.join(this.state, "stricttest/spare");
    const entries = Object.entries(fs.existsSync(root) ? contentsOf(root) : {});
    const files = entries.filter(([, [, content]]) => content !== false);
    return files.map(([name]) => name.split(path.sep).slice(2).join("/")).toSorted();
  }

  assertNothingStays() {
    assert.deepEqual(this.kept(), {});
    assert.ok(!fs.existsSync(path.dirname(this.state)), "the folders on the way stay");
  }
}

export function withReport(result) {
  const [first, ...rest] = result.stderr.split("\n");
  assert.match(first, /Running without the guard/, result.output);
  const rows = rest.filter((line) => line.startsWith("  "));
  const tidy = (row) => row.trim().replaceAll("\\", "/").replace(/ {2,}/g, " | ");
  return { ...result, said: rest.join("\n"), rows: rows.map(tidy) };
}
