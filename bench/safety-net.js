// What a run without walls costs: against the project before `init`, and against `run --no-sandbox`, which gives the
// environment alone.
import { randomBytes } from "node:crypto";
import fs from "node:fs";

import {
  checkout,
  checkoutWith,
  COMMAND,
  duration,
  folder,
  install,
  interleave,
  row,
  shell,
  table,
  time,
} from "./lab.js";

/** On Linux the commands run under a kernel that seems to lack seccomp. */
const lacking = process.platform === "linux" ? [`${folder("bin")}/lacking`, "seccomp"] : [];
if (lacking.length > 0) time(["cc", "-o", lacking[0], `${checkout}/__test__/support/lacking.c`], checkout);

const COMMIT = "git -c user.name=a -c user.email=a@example.invalid -c gc.auto=0 commit -qam one".split(" ");

/** The last two have 180 MB in 2,000 files. In the last, four files in five are too small to get a spare. */
const UPLOADS = {
  none: [],
  "2,000 of 90 kB": [[2000, 90_000]],
  "1,600 of 10 kB, 380 of 300 kB and 20 of 2.5 MB": [
    [1600, 10_000],
    [380, 300_000],
    [20, 2_500_000],
  ],
};

/**
 * @returns {string} A committed project with one vitest file.
 */
function application() {
  const place = checkoutWith({ sources: 300 });
  install(place, "vitest");
  fs.mkdirSync(`${place}/node_modules/.bin`);
  fs.symlinkSync("../vitest/vitest.mjs", `${place}/node_modules/.bin/vitest`);
  fs.symlinkSync(`${place}/${COMMAND[1]}`, `${place}/node_modules/.bin/stricttest`);
  const manifest = { type: "module", scripts: { test: "vitest run" }, devDependencies: { vitest: "*" } };
  fs.writeFileSync(`${place}/package.json`, JSON.stringify(manifest));
  fs.writeFileSync(`${place}/vitest.config.js`, "export default {};\n");
  fs.writeFileSync(`${place}/a.test.js`, 'import { test } from "vitest"; test("a", () => {});');
  fs.appendFileSync(`${place}/.gitignore`, "uploads\n");
  time(["git", "add", "."], place);
  time(COMMIT, place);
  return place;
}

/**
 * @param {string} title
 * @param {number[][]} uploads How many ignored files there are of each size.
 * @returns {void}
 */
function race(title, uploads) {
  const places = [application(), application()];
  const sizes = uploads.flatMap(([count, bytes]) => Array(count).fill(bytes));
  for (const [i, bytes] of sizes.entries()) {
    const folders = places.map((place) => `${place}/uploads/${i % 50}`);
    for (const each of folders) fs.mkdirSync(each, { recursive: true });
    fs.writeFileSync(`${folders[0]}/${i}`, randomBytes(bytes));
    fs.linkSync(`${folders[0]}/${i}`, `${folders[1]}/${i}`);
  }
  time([...COMMAND, "init"], places[1]);
  const env = { ...shell(), npm_config_update_notifier: "false" };
  const contestants = places.map((place) => () => time([...lacking, "npm", "test"], place, env).took);
  // Once for the caches, and for the spares.
  const [, first] = contestants.map((contestant) => contestant());
  const [before, after] = interleave(9, ...contestants);
  row(title, duration(before), duration(after), (after / before).toFixed(2), duration(first));
  for (const place of places) fs.rmSync(place, { recursive: true });
}

/**
 * @param {string} title
 * @param {{ sources: number, edited: number, built?: number, uploads?: number, rounds: number }} size Tracked files of
 *   2 kB, edited ones among them, ignored files in `dist`, and ignored files of 50 kB in `uploads`.
 * @returns {void}
 */
function measure(title, { sources, edited, built = 0, uploads = 0, rounds }) {
  const place = checkoutWith({ dependencies: 3000, sources, bytes: 2000 });
  fs.appendFileSync(`${place}/.gitignore`, "dist\nuploads\n");
  time(COMMIT, place);
  const tracked = time(["git", "ls-files", "src"], place).stdout.split("\n");
  for (const name of tracked.slice(0, edited)) fs.appendFileSync(`${place}/${name}`, "edited");
  for (const [top, count, bytes] of /** @type {const} */ ([
    ["dist", built, 0],
    ["uploads", uploads, 50_000],
  ])) {
    for (let i = 0; i < count; i++) {
      fs.mkdirSync(`${place}/${top}/${Math.floor(i / 30)}`, { recursive: true });
      fs.writeFileSync(`${place}/${top}/${Math.floor(i / 30)}/${i}`, "x".repeat(bytes));
    }
  }
  const timed = (/** @type {string[]} */ layer) => () =>
    time([...lacking, ...COMMAND, ...layer, "--", "git", "--version"], place).took;
  const [alone, withNet] = interleave(
    rounds,
    timed(["run", "--no-sandbox"]),
    timed(["guard", "--if-available", "--strict"]),
  );
  row(title, duration(alone), duration(withNet), duration(withNet - alone));
  fs.rmSync(place, { recursive: true });
}

table("`npm test` with one vitest file, and ignored files", "Before `init`", "After", "Times as long", "First run");
for (const [title, uploads] of Object.entries(UPLOADS)) race(title, uploads);

table("Checkout, with 3,000 files in `node_modules`", "The environment alone", "With the safety net", "Added");
measure("3,000 tracked files, 30 edited", { sources: 3000, edited: 30, rounds: 21 });
measure("10,000 tracked, 500 edited, 10,000 in `dist`", { sources: 10_000, edited: 500, built: 10_000, rounds: 5 });
measure("3,000 tracked, and 6,000 uploads that spend the budget", {
  sources: 3000,
  edited: 30,
  uploads: 6000,
  rounds: 3,
});
