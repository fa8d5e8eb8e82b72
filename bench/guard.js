// Commands under `stricttest guard` against the same commands without it, and the supervisor's memory.
import { spawn } from "node:child_process";
import fs from "node:fs";
import { createInterface } from "node:readline";

import { checkoutWith, COMMAND, duration, install, interleave, row, shell, table, time } from "./lab.js";

const node = process.execPath;
const GUARD = [...COMMAND, "guard", "--"];
const place = checkoutWith({ sources: 300 });
install(place, "vitest", "jest");
for (const file of ["git-loop.sh", "calls.js"])
  fs.copyFileSync(`${import.meta.dirname}/${file}`, `${place}/${file}`);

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

/**
 * 30 files of 20 tests. Each file loads a module, and each test saves and reads a temporary file.
 * @param {string} folder
 * @param {string} extension
 * @returns {void}
 */
function writeSuite(folder, extension) {
  const isModule = extension === "js";
  fs.mkdirSync(`${place}/${folder}`);
  for (let file = 0; file < 30; file++) {
    const name = `${place}/${folder}/unit${file}`;
    const source = `(length) => Array.from({ length }, (_, i) => ({ id: i, square: i * i + ${file} }));`;
    fs.writeFileSync(`${name}.${extension}`, `${isModule ? "export default" : "module.exports ="} ${source}`);
    const modules = { fs: "node:fs", os: "node:os", rows: `./unit${file}.${extension}` };
    const imports = Object.entries(modules).map(([as, from]) =>
      isModule ? `import ${as} from "${from}";` : `const ${as} = require("${from}");`,
    );
    const tests = `for (let i = 0; i < 20; i++) test("saves " + i, () => {
      const folder = fs.mkdtempSync(os.tmpdir() + "/unit-");
      fs.writeFileSync(folder + "/rows.json", JSON.stringify(rows(100)));
      expect(JSON.parse(fs.readFileSync(folder + "/rows.json", "utf8"))).toEqual(rows(100));
      fs.rmSync(folder, { recursive: true });
    });`;
    fs.writeFileSync(`${name}.test.${extension}`, [...imports, tests].join("\n"));
  }
}

table("Work", "Bare", "Guarded", "Times as long");
const start = { command: ["true"], bare: [node, "-e", ""], rounds: 101 };
race('`guard -- true`, against `node -e ""`', start);

const littered = checkoutWith({ sources: 300 });
time([...GUARD, "sh", "-c", "mkdir left; cd left; seq 25000 | xargs touch"], littered);
time(["sync"], littered);
race("the same, with a full record of earlier runs", { ...start, rounds: 51, cwd: littered });

writeSuite("for-vitest", "js");
const vitest = [node, "node_modules/vitest/vitest.mjs", "run", "--globals", "--reporter=dot", "--dir=for-vitest"];
race("600 tests in 30 files, vitest", { command: vitest, rounds: 3 });
writeSuite("for-jest", "cjs");
const config = { roots: ["for-jest"], testRegex: "test\\.cjs$", watchman: false };
const jest = [node, "node_modules/jest/bin/jest.js", "--config", JSON.stringify(config)];
race("the same, jest", { command: jest, rounds: 5 });
race("git in a shell loop", { command: ["sh", "git-loop.sh"], rounds: 9 });

table("The supervisor's resident memory", "Amount");
const guarded = spawn(GUARD[0], [...GUARD.slice(1), node, "calls.js"], { cwd: place, env: shell() });
for await (const calls of createInterface(guarded.stdout)) {
  const [, kibibytes] = /VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${guarded.pid}/status`, "utf8")) ?? [];
  row(`after ${Number(calls).toLocaleString("en")} calls`, `${((Number(kibibytes) * 1024) / 1e6).toFixed(1)} MB`);
  guarded.stdin.write("\n");
}
guarded.stdin.end();
