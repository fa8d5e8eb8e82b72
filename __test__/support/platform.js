// What this platform has. A test names what it needs, and is skipped by that name where it is missing.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const isWindows = process.platform === "win32";

/** Npm's own script. On Windows the command is a batch file, which only a shell can start. */
export const npmScript = path.join(path.dirname(process.execPath), "node_modules/npm/bin/npm-cli.js");

const succeeds = (program, ...args) => spawnSync(program, args).status === 0;

function canLink(type) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "probe-"));
  const link = path.join(folder, "link");
  try {
    fs.mkdirSync(path.join(folder, "target"));
    fs.symlinkSync(path.join(folder, "target"), link, type);
    return fs.lstatSync(link).isSymbolicLink();
  } catch {
    return false;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

const PROBES = {
  git: () => succeeds("git", "--version"),
  npm: () => !isWindows || fs.existsSync(npmScript),
  /** Symbolic links, for which Windows wants a privilege. */
  links: () => canLink("dir"),
  /** Links to folders, which on Windows need none. */
  junctions: () => canLink("junction"),
  /** Permission bits and owners. */
  modes: () => !isWindows,
  /** `unshare --map-root-user --mount`, in which a test can mount. */
  mounts: () => succeeds("unshare", "--map-root-user", "--mount", "mount", "--bind", os.tmpdir(), os.tmpdir()),
  /** A POSIX shell, and files that start with `#!`. */
  sh: () => !isWindows,
  /** Signals that a process can catch. */
  signals: () => !isWindows,
  /** The right to give a file to another user. */
  root: () => process.getuid?.() === 0,
  linux: () => process.platform === "linux",
  unix: () => !isWindows,
  windows: () => isWindows,
};
const probed = new Map();

export function has(feature) {
  if (!probed.has(feature)) probed.set(feature, PROBES[feature]());
  return probed.get(feature);
}

/** The options of a test: `test("...", needs("git", "links"), (t) => {})`. */
export function needs(...features) {
  const missing = features.filter((feature) => !has(feature));
  return { skip: missing.length > 0 && `needs ${missing.join(" and ")}` };
}
