// Runs bench/subject.js on our floor and on the one written by hand.
import fs from "node:fs";

import { compare, interleave, project, shell, time } from "./lab.js";

export const place = project("floor");
for (const file of ["subject.js", "by-hand.js"]) fs.copyFileSync(`${import.meta.dirname}/${file}`, `${place}/${file}`);

/**
 * @typedef {object} Suite
 * @property {number} count How many tests.
 * @property {string} [work] What each does, by its name in subject.js.
 * @property {number} [length] How many microseconds each lasts at least.
 * @property {Record<string, string>} [env]
 * @property {string[]} [flags] For Node.
 */

/**
 * `cost` runs from before the import to the end of the process, without the tests' own work.
 * @param {string} module
 * @param {Suite} suite
 * @returns {{ cost: number, afterImport: number, atEnd: number }}
 */
export function measure(module, { count, work = "nothing", length = 0, env = shell(), flags = [] }) {
  const command = [process.execPath, ...flags, "subject.js", module, work, String(count), String(length)];
  const { ended, stdout } = time(command, place, env);
  const report = JSON.parse(stdout);
  return { ...report, cost: ended - report.started - report.testsOwn };
}

/**
 * Prints a row with the cost per test.
 * @param {string} title
 * @param {Suite} suite
 * @returns {void}
 */
export function race(title, suite) {
  const [bare, byHand, ours] = interleave(
    suite.count === 1 ? 101 : 5,
    () => measure("none", { ...suite, count: 0 }).cost,
    () => measure("./by-hand.js", suite).cost,
    () => measure("stricttest", suite).cost,
  );
  compare(title, (byHand - bare) / suite.count, (ours - bare) / suite.count);
}
