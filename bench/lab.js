// A scratch project with the package installed, and the means to time commands in it.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const checkout = path.join(import.meta.dirname, "..");
const manifest = JSON.parse(fs.readFileSync(`${checkout}/package.json`, "utf8"));
let made = 0;
const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "bench-")));
process.on("exit", () => fs.rmSync(root, { recursive: true }));

/**
 * @param {string} name
 * @returns {string} A folder that is removed at the end.
 */
export function folder(name) {
  fs.mkdirSync(path.join(root, name), { recursive: true });
  return path.join(root, name);
}

/**
 * @param {string} name
 * @returns {string}
 */
export function project(name) {
  const place = folder(name);
  fs.writeFileSync(`${place}/package.json`, '{ "type": "module" }');
  for (const entry of fs.readdirSync(checkout).filter((file) => /^(dist|package\.json|.*\.node)$/.test(file))) {
    fs.cpSync(`${checkout}/${entry}`, `${place}/node_modules/stricttest/${entry}`, { recursive: true });
  }
  return place;
}

/** Starts `stricttest` in a project. */
export const COMMAND = [process.execPath, `node_modules/stricttest/${manifest.bin.stricttest}`];

/**
 * @param {string} place
 * @param {string[]} names Our dev dependencies.
 * @returns {void}
 */
export function install(place, ...names) {
  for (const name of names) fs.symlinkSync(`${checkout}/node_modules/${name}`, `${place}/node_modules/${name}`);
}

/**
 * A git repository with the package installed.
 * @param {{ dependencies?: number, sources: number, bytes?: number }} size Files in `node_modules`, tracked ones, and
 *   the length of each. Without a length they are empty.
 * @returns {string}
 */
export function checkoutWith({ dependencies = 0, sources, bytes }) {
  const place = project(`checkout-${made++}`);
  for (const [top, count] of Object.entries({ node_modules: dependencies, src: sources })) {
    for (let i = 0; i < count; i++) {
      const parent = `${place}/${top}/p${Math.floor(i / 30)}/d${i % 3}`;
      fs.mkdirSync(parent, { recursive: true });
      fs.writeFileSync(`${parent}/${i}.js`, bytes ? String(i).padEnd(bytes, "x") : "");
    }
  }
  fs.writeFileSync(`${place}/.gitignore`, "node_modules\n");
  time(["git", "init", "-q"], place);
  time(["git", "add", "."], place);
  return place;
}

/**
 * @param {number} [size] How many variables.
 * @returns {Record<string, string>}
 */
export function shell(size = 100) {
  const settings = Array.from({ length: size - 5 }, (_, i) => [`SOME_TOOL_OPTION_${i}`, `/opt/tool/${i}/setting`]);
  // `npm run bench` adds this checkout's commands, which no project of a user has on its PATH.
  const inherited = (process.env.PATH ?? "").split(":").filter((entry) => !entry.startsWith(checkout));
  const own = {
    PATH: [path.dirname(process.execPath), ...inherited].join(":"),
    HOME: folder("home"),
    TMPDIR: folder("tmp"),
  };
  return { ...own, GH_TOKEN: "fake", GITLAB_TOKEN: "fake", ...Object.fromEntries(settings) };
}

/** @returns {number} Microseconds, on a clock that all processes share. */
export const now = () => Number(process.hrtime.bigint()) / 1000;

/**
 * @param {string[]} command
 * @param {string} cwd
 * @param {Record<string, string>} [env]
 * @returns {{ took: number, ended: number, stdout: string }}
 */
export function time([program, ...args], cwd, env = shell()) {
  const started = now();
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    env,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  const ended = now();
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${error ?? stderr + stdout.slice(-2000)}`);
  return { took: ended - started, ended, stdout };
}

/**
 * Takes the measurements in turn, round after round, so that a slow moment of the machine hits them all.
 * @param {number} rounds
 * @param {(() => number)[]} measurements
 * @returns {number[]} The median of each.
 */
export function interleave(rounds, ...measurements) {
  const samples = Array.from({ length: rounds }, () => measurements.map((measure) => measure()));
  return measurements.map((_, i) => samples.map((round) => round[i]).toSorted((a, b) => a - b)[rounds >> 1]);
}

/**
 * @param {number} microseconds
 * @returns {string}
 */
export const duration = (microseconds) =>
  microseconds < 1000
    ? `${microseconds.toFixed(0)} µs`
    : `${(microseconds / 1000).toFixed(microseconds < 1e5 ? 1 : 0)} ms`;

/**
 * @param {string[]} cells
 * @returns {void}
 */
export const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

/**
 * @param {string[]} cells
 * @returns {void}
 */
export function table(...cells) {
  console.log();
  row(...cells);
  row(...cells.map(() => "---"));
}

/**
 * A row that says how many times as fast we are.
 * @param {string} work
 * @param {number} theirs
 * @param {number} ours
 * @param {string[]} more
 * @returns {void}
 */
export const compare = (work, theirs, ours, ...more) =>
  row(work, duration(theirs), duration(ours), `${(theirs / ours).toFixed(1)}x`, ...more);
