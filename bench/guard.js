// Commands under `stricttest guard` against the same commands without it, and the supervisor's memory.
import { spawn } from "node:child_process";
import fs from "node:fs";
import { createInterface } from "node:readline";

import { checkoutWith, COMMAND, duration, interleave, row, shell, table, time } from "./lab.js";

const node = process.execPath;
const GUARD = [...COMMAND, "guard", "--"];
const place = checkoutWith({ sources: 300 });
for (const file of ["git-loop.sh", "calls.js"]) fs.copyFileSync(`${import.meta.dirname}/${file}`, `${place}/${file}`);

/**
 * @param {string} title
 * @param {{ command: string[], bare?: string[], rounds: number, cwd?: string, env?: Record<string, string> }} work
 * @returns {void}
 */
function race(title, { command, bare = command, rounds, cwd = place, env = shell() }) {
  const contestants = [bare, [...GUARD, ...command]].map((line) => () => time(line, cwd, env).took);
  // Once for the caches.
  for (const contestant of contestants) contestant();
  const [without, guarded] = interleave(rounds, ...contestants);
  row(title, duration(without), duration(guarded), (guarded / without).toFixed(2));
}

table("Work", "Bare", "Guarded", "Times as long");
const start = { command: ["true"], bare: [node, "-e", ""], rounds: 101 };
race('`guard -- true`, against `node -e ""`', start);

const littered = checkoutWith({ sources: 300 });
time([...GUARD, "sh", "-c", "mkdir left; cd left; seq 25000 | xargs touch"], littered);
time(["sync"], littered);
race("the same, with a full record of earlier runs", { ...start, rounds: 51, cwd: littered });

race("git in a shell loop", { command: ["sh", "git-loop.sh"], rounds: 15 });

table("The supervisor's resident memory", "Amount");
const guarded = spawn(GUARD[0], [...GUARD.slice(1), node, "calls.js"], { cwd: place, env: shell() });
for await (const calls of createInterface(guarded.stdout)) {
  const [, kibibytes] = /VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${guarded.pid}/status`, "utf8")) ?? [];
  row(`after ${Number(calls).toLocaleString("en")} calls`, `${((Number(kibibytes) * 1024) / 1e6).toFixed(1)} MB`);
  guarded.stdin.write("\n");
}
guarded.stdin.end();
