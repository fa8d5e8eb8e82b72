// The floors with many workers, many variables and a crowded temporary directory.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";

import { compare, duration, folder, interleave, row, shell, table, time } from "./lab.js";
import { place, race } from "./race.js";

const node = process.execPath;

/**
 * @param {string} module
 * @returns {() => number} The time per test of 16 processes at once, each with 250 tests of no length.
 */
function manyWorkers(module) {
  const script = 'for i in $(seq 16); do "$@" & all="$all $!"; done; for one in $all; do wait $one || exit; done';
  return () => time(["sh", "-c", script, "sh", node, "subject.js", module, "nothing", "250"], place).took / 4000;
}

/** @returns {Promise<import("node:child_process").ChildProcess>} A process with a floor open until its input ends. */
async function liveWorker() {
  const code = 'require("stricttest").isolate({ after() {} }); console.log(); process.stdin.resume()';
  const worker = spawn(node, ["-e", code], { cwd: place, env: shell(), stdio: ["pipe", "pipe", "inherit"] });
  await once(worker.stdout, "data");
  return worker;
}

table("Wide cases", "By hand", "stricttest", "Speed");
const [bare, byHand, ours] = interleave(5, ...["none", "./by-hand.js", "stricttest"].map(manyWorkers));
compare("16 workers at once, tests of no length", byHand - bare, ours - bare);
race("a test of 1 ms, 1,000 variables", { count: 500, length: 1000, env: shell(1000) });
race("a test of 1 ms, 10,000 variables", { count: 200, length: 1000, env: shell(10_000) });

const workers = await Promise.all(Array.from({ length: 64 }, liveWorker));
race("a file's fixed cost beside 64 live workers", { count: 1 });
await Promise.all(workers.map((worker) => (worker.stdin?.end(), once(worker, "exit"))));

const crowded = folder("crowded");
for (let i = 0; i < 50_000; i++) fs.writeFileSync(`${crowded}/${i}`, "");
race("the same beside 50,000 temporary files", { count: 1, env: { ...shell(), TMPDIR: crowded } });

table("Variables", "Bare Node", "The process floor adds");
fs.writeFileSync(`${place}/empty.js`, "");
for (const size of [100, 1000, 10_000]) {
  const env = shell(size);
  const [without, floored] = interleave(
    21,
    () => time([node, "empty.js"], place, env).took,
    () => time([node, "--import=stricttest/register", "empty.js"], place, env).took,
  );
  row(size.toLocaleString("en"), duration(without), duration(floored - without));
}
