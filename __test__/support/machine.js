// A developer's machine in miniature: a home with things to lose, tokens in the shell, and a project that has the
// built package installed. When a test ends, the home must be as it was and the temporary directory empty.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";

import { has, isWindows, npmScript } from "./platform.js";

export { has, isWindows, needs } from "./platform.js";

export const checkout = path.join(import.meta.dirname, "../..");
export const isRoot = process.getuid?.() === 0;
/** In the value of every variable and file that must not reach a test. */
export const REAL = "the-real-thing";
const NOBODY = 65534;

const HOME_FILES = {
  ".gitconfig": `[user]\nname = ${REAL}\nemail = ${REAL}@example.invalid\n`,
  ".npmrc": `//registry.example.invalid/:_authToken=${REAL}\n`,
  ".ssh/id_ed25519": REAL,
  ".myapp/data": REAL,
};
const SHELL = { GITHUB_TOKEN: REAL, GITLAB_TOKEN: REAL, SSH_AUTH_SOCK: REAL, HARMLESS: "yes", LANG: "C.UTF-8" };

/** The variables that name the temporary directory on this platform. */
export const temporaryDirectoryAt = (folder) => (isWindows ? { TEMP: folder, TMP: folder } : { TMPDIR: folder });

/** The variables that name the home on this platform. Git for Windows reads `HOME` too. */
export function homeAt(folder) {
  if (!isWindows) return { HOME: folder };
  return {
    HOME: folder,
    USERPROFILE: folder,
    HOMEDRIVE: folder.slice(0, 2),
    HOMEPATH: folder.slice(2),
    APPDATA: path.join(folder, "AppData/Roaming"),
    LOCALAPPDATA: path.join(folder, "AppData/Local"),
  };
}

/** What programs need to start on Windows. */
const SYSTEM = isWindows
  ? { SystemRoot: process.env.SystemRoot, ComSpec: process.env.ComSpec, PATHEXT: process.env.PATHEXT }
  : {};

const manifestIn = (folder) => JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));

/** Adds one of our dev dependencies to `names`, with all that it loads from the top of `node_modules`. */
function addWithDependencies(names, name) {
  const source = path.join(checkout, "node_modules", name);
  if (names.has(name) || !fs.existsSync(source)) return names;
  names.add(name);
  const nested = fs.globSync("node_modules/{*,@*/*}/package.json", { cwd: source });
  for (const folder of [".", ...nested.map(path.dirname)]) {
    const { dependencies, optionalDependencies, peerDependencies } = manifestIn(path.join(source, folder));
    const needed = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
    for (const dependency of needed) addWithDependencies(names, dependency);
  }
  return names;
}

/** Every entry below a folder, with its mode and content. */
export function contentsOf(folder) {
  const describe = (entry) => {
    const file = path.join(entry.parentPath, entry.name);
    const content = entry.isFile() ? fs.readFileSync(file, "latin1") : entry.isSymbolicLink() && fs.readlinkSync(file);
    return [path.relative(folder, file), [fs.lstatSync(file).mode, content]];
  };
  return Object.fromEntries(fs.readdirSync(folder, { recursive: true, withFileTypes: true }).map(describe));
}

export class Machine {
  #homeAtFirstRun;
  #user = {};
  /** The script behind each `node_modules/.bin/NAME`, for Windows, which runs no `#!`. */
  #scripts = new Map(isWindows ? [["npm", npmScript]] : []);
  node = process.execPath;

  /** `files` is as for `write`. `links` are dev dependencies that the project gets as well. */
  constructor(t, { files = {}, env = {}, links = [], config } = {}) {
    this.root = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), "machine-")));
    [this.home, this.project, this.tmp] = ["home", "project", "tmp"].map((name) => path.join(this.root, name));
    fs.mkdirSync(this.tmp);
    // With our own commands, as under `npm test`. Through them the guard lets in the dev dependencies that are linked
    // from this checkout, which usually lies in a home.
    const PATH = [path.dirname(this.node), process.env.PATH, path.join(checkout, "node_modules/.bin")].join(
      path.delimiter,
    );
    this.env = { ...SYSTEM, ...SHELL, PATH, ...homeAt(this.home), ...temporaryDirectoryAt(this.tmp), ...env };
    this.write(Object.fromEntries(Object.entries(HOME_FILES).map(([name, text]) => [`~/${name}`, text])));
    this.write({ "package.json": { name: "app", type: "module", stricttest: config }, ...files });
    for (const entry of fs
      .readdirSync(checkout)
      .filter((name) => /^(dist|guard|index.d.ts|package.json|.*\.node)$/.test(name))) {
      fs.cpSync(path.join(checkout, entry), this.path(`node_modules/stricttest/${entry}`), { recursive: true });
    }
    this.#addCommands("stricttest", checkout);
    links.forEach((name) => this.install(name));
    t.after(() => this.#end());
  }

  /** Gives the project one of our dev dependencies. */
  install(name) {
    const source = path.join(checkout, "node_modules", name);
    this.#addCommands(name, source);
    if (!has("junctions")) {
      // Copying is slow, and what lies beside the machines is found from inside each.
      const hasShared = fs.existsSync(path.join(os.tmpdir(), "node_modules", name));
      for (const needed of hasShared ? [name] : addWithDependencies(new Set(), name)) this.#copyPackage(needed);
    } else if (name === "mocha") {
      // Mocha looks for what `--require` names from its own real folder.
      this.#copyPackage(name);
      this.link(path.dirname(source), "../node_modules", "junction");
    } else {
      this.link(source, `node_modules/${name}`, "junction");
    }
  }

  #copyPackage(name) {
    const copy = this.path(`node_modules/${name}`);
    if (!fs.existsSync(copy)) fs.cpSync(path.join(checkout, "node_modules", name), copy, { recursive: true });
  }

  #addCommands(name, source) {
    const { bin = {} } = manifestIn(source);
    for (const [command, file] of Object.entries(typeof bin === "string" ? { [name]: bin } : bin)) {
      if (isWindows) this.#scripts.set(`node_modules/.bin/${command}`, this.path(`node_modules/${name}/${file}`));
      else this.link(`../${name}/${file}`, `node_modules/.bin/${command}`);
    }
  }

  /** Relative to the project or, after `~/`, to the home. */
  path(name) {
    return name.startsWith("~/") ? path.join(this.home, name.slice(2)) : path.resolve(this.project, name);
  }

  /** An object is written as JSON, and a text that starts with `#!` can be run. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      const data = typeof content === "string" ? content : JSON.stringify(content);
      fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
      fs.writeFileSync(this.path(name), data, { mode: data.startsWith("#!") ? 0o755 : 0o644 });
    }
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /** Needs "links" or, with that `type` and the full path of a folder, "junctions". */
  link(target, name, type) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.symlinkSync(target, this.path(name), type);
  }

  /** Root ignores permissions, so for root this hands the machine to `nobody`. */
  becomeOrdinaryUser() {
    if (!isRoot) return this;
    this.node = path.join(this.root, "node/bin/node");
    fs.cpSync(process.execPath, this.node);
    this.env.PATH = `${path.dirname(this.node)}:${this.env.PATH}`;
    execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, this.root]);
    this.#user = { uid: NOBODY, gid: NOBODY };
    return this;
  }

  #spawnArguments([program, ...args], { env, cwd = ".", ...rest } = {}) {
    this.#homeAtFirstRun ??= contentsOf(this.home);
    const options = { ...this.#user, cwd: this.path(cwd), env: { ...this.env, ...env }, timeout: 120_000, ...rest };
    if (this.#scripts.has(program)) return [this.node, [this.#scripts.get(program), ...args], options];
    return [program === "node" ? this.node : program, args, options];
  }

  run(command, options) {
    const { status, stdout, stderr, error } = spawnSync(
      ...this.#spawnArguments(command, { encoding: "utf8", ...options }),
    );
    assert.ifError(error);
    return { status, stdout, stderr, output: stdout + stderr };
  }

  /** Like `run`, for a command that must succeed. */
  ok(command, options) {
    const result = this.run(command, options);
    assert.equal(result.status, 0, result.output);
    return result;
  }

  git(...args) {
    return this.ok(["git", ...args]).stdout.trim();
  }

  /** Runs npm with its cache and logs outside the home, and returns its stdout. */
  npm(args, options) {
    return this.ok(["npm", ...args, "--no-update-notifier", "--cache", this.path("../cache")], options).stdout;
  }

  /** Starts a command. `until` waits for some output, and `ended` gives the exit code. */
  start(command, options) {
    const child = spawn(...this.#spawnArguments(command, options));
    const running = { child, output: "", ended: new Promise((resolve) => child.on("close", resolve)) };
    let onOutput;
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (data) => ((running.output += data), onOutput?.()));
    running.until = (pattern) =>
      new Promise((resolve, reject) => {
        (onOutput = () => pattern.test(running.output) && resolve(running.output.match(pattern)))();
        running.ended.then(() => reject(new Error(`Ended before ${pattern}:\n${running.output}`)));
      });
    return running;
  }

  /** Writes a module that calls `fn` with the kit. Only the function's text crosses, so it gets `data` instead of a closure. */
  module(fn, { name = "subject.js", data } = {}) {
    const real = { home: this.home, project: this.project, tmp: this.tmp, root: this.root };
    this.write({
      "kit.js": fs.readFileSync(path.join(import.meta.dirname, "kit.js"), "utf8"),
      [name]: `import * as kit from "${pathToFileURL(this.path("kit.js"))}";
        await (${fn})({ ...kit, ...${JSON.stringify({ real, data, REAL })} });`,
    });
    return name;
  }

  /** Runs `fn` in a process of this machine, where it must not throw, and its tests must pass. */
  passes(fn, { flags = [], data, ...options } = {}) {
    const result = this.ok(["node", ...flags, this.path(this.module(fn, { data }))], options);
    assert.doesNotMatch(result.stderr, /timed out/);
    return result;
  }

  /** Runs `fn` as a node:test file, and returns whether each test passed, by name. */
  outcomes(fn, { flags = [], data, ...options } = {}) {
    const result = this.run(["node", ...flags, "--test", "--test-reporter=tap", this.module(fn, { data })], options);
    const lines = result.stdout.matchAll(/^ *(not )?ok \d+ - (.*)$/gm);
    return { ...result, passed: Object.fromEntries([...lines].map(([, not, name]) => [name, !not])) };
  }

  /** What stricttest has left in the temporary directory. The empty folder of a user's runs does not count. */
  leftovers() {
    const own = fs.readdirSync(this.tmp).filter((name) => name.startsWith("stricttest-"));
    return own.flatMap((name) => (/^stricttest-\d+$/.test(name) ? fs.readdirSync(path.join(this.tmp, name)) : name));
  }

  #end() {
    try {
      if (this.#homeAtFirstRun) assert.deepEqual(contentsOf(this.home), this.#homeAtFirstRun, "the real home changed");
      assert.deepEqual(this.leftovers(), [], "something was left in the temporary directory");
    } finally {
      if (has("modes")) spawnSync("chmod", ["-R", "u+rwx", this.root]);
      // Windows lets go of a program's files a moment after it has ended.
      fs.rmSync(this.root, { recursive: true, maxRetries: 10 });
    }
  }
}
