// Runs a careless suite under the guard, with a fake home, uncommitted work and a database to lose.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import os from "node:os";
import path from "node:path";

const NOT_STARTED = 125;
const stricttest = path.join(import.meta.dirname, "../..");
const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "careless-")));
const project = path.join(home, "app");
const where = { cwd: project, env: { PATH: process.env.PATH, HOME: home } };

let requests = 0;
const database = createServer((_, response) => response.end(String(++requests))).listen(0, "127.0.0.1");
await once(database, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (database.address());

try {
  fs.mkdirSync(project);
  fs.copyFileSync(path.join(import.meta.dirname, "suite.js"), path.join(project, "careless.test.mjs"));
  fs.writeFileSync(path.join(project, "machine.json"), JSON.stringify({ home, port }));
  fs.writeFileSync(path.join(project, "work.txt"), "staged");
  execFileSync("git", ["init", "--quiet"], where);
  execFileSync("git", ["add", "."], where);
  fs.writeFileSync(path.join(project, "work.txt"), "an afternoon's work");
  fs.writeFileSync(path.join(home, ".notes.json"), "{}");

  const suite = [
    process.execPath,
    "--import",
    path.join(stricttest, "dist/register.js"),
    "--test",
    "careless.test.mjs",
  ];
  const guard = [path.join(stricttest, "dist/cli.cjs"), "guard", "--read", stricttest, "--", ...suite];
  const [status] = await once(spawn(process.execPath, guard, { ...where, stdio: "inherit" }), "exit");
  if (status === NOT_STARTED) {
    console.log("The guard cannot start here, so the careless suite did not run.");
  } else {
    const work = fs.readFileSync(path.join(project, "work.txt"), "utf8");
    const hasSettings = fs.existsSync(path.join(home, ".notes.json"));
    assert.deepEqual([status, hasSettings, work, requests], [0, true, "an afternoon's work", 0]);
    console.log("\nThe settings, the uncommitted work and the database are as they were.");
  }
} finally {
  database.close();
  fs.rmSync(home, { recursive: true });
}
