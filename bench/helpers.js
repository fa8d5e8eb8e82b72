// Each helper against the few lines that it replaces.
import { execFileSync } from "node:child_process";
import fs from "node:fs";

import * as stricttest from "stricttest";

import { compare, duration, folder, interleave, now, row, table } from "./lab.js";

const place = folder("helpers");
let made = 0;
const fresh = () => `${place}/${made++}`;

/**
 * @param {() => unknown} work
 * @returns {() => number}
 */
const timed = (work) => () => {
  const started = now();
  work();
  return now() - started;
};

/**
 * @param {string} title
 * @param {number} rounds
 * @param {() => unknown} byHand
 * @param {() => unknown} ours
 * @returns {void}
 */
function race(title, rounds, byHand, ours) {
  const [theirs, own] = interleave(rounds, timed(byHand), timed(ours));
  compare(title, theirs, own);
}

/**
 * @param {string} repo
 * @returns {void}
 */
function maintenanceOff(repo) {
  for (const setting of ["gc.auto 0", "maintenance.auto false", "receive.autogc false"])
    execFileSync("git", ["-C", repo, "config", ...setting.split(" ")]);
}

const scope = stricttest.cleanupScope();
stricttest.isolate(scope);
table("Helper", "By hand", "stricttest", "Speed");
for (const [size, script] of [
  ["small", "#!/bin/sh\n"],
  ["1 MB", "#".repeat(1e6)],
]) {
  race(
    `\`writeExecutable\`, ${size} (by hand: not safe from ETXTBSY)`,
    201,
    () => fs.writeFileSync(fresh(), script, { mode: 0o755 }),
    () => stricttest.writeExecutable(fresh(), script),
  );
}
const remoteByHand = (repo = fresh()) => {
  execFileSync("git", ["init", "-q", "--bare", "-b", "main", repo]);
  maintenanceOff(repo);
};
race("`initBareRemote`", 51, remoteByHand, () => stricttest.initBareRemote(fresh()));
const remote = stricttest.initBareRemote(fresh());
race(
  "`disableGitMaintenance`",
  51,
  () => maintenanceOff(remote),
  () => stricttest.disableGitMaintenance(remote),
);
const tree = fresh();
for (let i = 0; i < 20_000; i++) fs.mkdirSync(`${tree}/${i % 100}/${i}`, { recursive: true });
race(
  "`entriesUnder`, 20,000 entries",
  7,
  () => fs.readdirSync(tree, { recursive: true }).toSorted(),
  () => stricttest.entriesUnder(tree),
);
const alone = {
  gitMaintenanceOffEnv: () => stricttest.gitMaintenanceOffEnv(process.env),
  findLeaks: () => stricttest.findLeaks(),
};
for (const [name, work] of Object.entries(alone)) row(`\`${name}\``, "", duration(interleave(201, timed(work))[0]), "");
scope.release();
