// The test floor against the one written by hand, and its memory.
import fs from "node:fs";

import { compare, folder, interleave, project, row, shell, table, time } from "./lab.js";

const place = project("floor");
for (const file of ["subject.js", "by-hand.js"]) fs.copyFileSync(`${import.meta.dirname}/${file}`, `${place}/${file}`);

/**
 * `cost` runs from before the import to the end of the process, without the tests' own work.
 * @param {string} module
 * @param {string} work
 * @param {number} count
 * @param {Record<string, string>} env
 * @param {string[]} flags
 * @returns {{ cost: number, afterImport: number, atEnd: number }}
 */
function measure(module, work, count, env, ...flags) {
  const { ended, stdout } = time([process.execPath, ...flags, "subject.js", module, work, String(count)], place, env);
  const report = JSON.parse(stdout);
  return { ...report, cost: ended - report.started - report.testsOwn };
}

/**
 * @param {string} title
 * @param {string} work
 * @param {number} count
 * @param {Record<string, string>} [env]
 * @returns {void}
 */
function race(title, work, count, env = shell()) {
  const [bare, byHand, ours] = interleave(
    count === 1 ? 101 : 5,
    () => measure("none", "nothing", 0, env).cost,
    () => measure("./by-hand.js", work, count, env).cost,
    () => measure("stricttest", work, count, env).cost,
  );
  compare(title, (byHand - bare) / count, (ours - bare) / count);
}

table("One test's floor", "By hand", "stricttest", "Speed");
race("home untouched", "nothing", 2000);
race("the test wrote two files and a folder", "files", 2000);
race("the test made a git repository", "repository", 200);
race("the test wrote 300 files", "manyFiles", 100);
race("home untouched, 1,000 variables", "nothing", 2000, shell(1000));
if (fs.existsSync("/dev/shm")) {
  const memory = fs.mkdtempSync("/dev/shm/bench-");
  race("home untouched, on tmpfs", "nothing", 2000, { ...shell(), TMPDIR: memory });
  fs.rmSync(memory, { recursive: true });
}
race("a file's fixed cost: import, one floor, exit", "nothing", 1);
const crowded = folder("crowded");
for (let i = 0; i < 50_000; i++) fs.writeFileSync(`${crowded}/${i}`, "");
race("the same, 50,000 entries in the temporary directory", "nothing", 1, { ...shell(), TMPDIR: crowded });

table("Resident memory", "Amount");
const [bare, imported] = interleave(
  11,
  ...["none", "stricttest"].map((module) => () => measure(module, "nothing", 0, shell()).afterImport),
);
row("after the import, over bare Node", `${((imported - bare) / 1e6).toFixed(1)} MB`);
const { afterImport, atEnd } = measure("stricttest", "nothing", 100_000, shell(), "--expose-gc");
row("kept per test, over 100,000 tests", `${((atEnd - afterImport) / 1e8).toFixed(1)} kB`);
