// Runs the careless suite of `app` twice, each time on a make-believe developer's machine: as it is, and after
// `stricttest init`. Both times the command is a bare `vitest run`.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { DatabaseSync } from "node:sqlite";

const checkout = path.join(import.meta.dirname, "../..");
const STRICTTEST = "node_modules/stricttest/dist/cli.cjs";

/** What only the developer has, by its path in their home. */
const OWN_FILES = {
  ".shop-login": "a session",
  "shop/api/.env": "DATABASE_URL=file:data/dev.sqlite\nPAYMENT_SECRET=not-a-real-secret-4f9a1c\nCURRENCY=EUR\n",
  "shop/api/uploads/teapot.jpg": "a photo",
  "shop/api/TODO.md": "an afternoon's work",
};
const DEV_DATABASE = "shop/api/data/dev.sqlite";

/**
 * @param {string} home
 * @param {{ cwd: string, env: NodeJS.ProcessEnv }} where
 * @returns {void}
 */
function furnish(home, where) {
  fs.cpSync(path.join(import.meta.dirname, "app"), where.cwd, { recursive: true });
  for (const name of fs.readdirSync(checkout).filter((it) => /^(dist|package\.json|.*\.node)$/.test(it))) {
    fs.cpSync(path.join(checkout, name), path.join(where.cwd, "node_modules/stricttest", name), { recursive: true });
  }
  // Vitest is borrowed from this checkout, which may lie in your real home.
  const borrowed = fs.realpathSync(path.join(checkout, "node_modules"));
  fs.symlinkSync(path.join(borrowed, "vitest"), path.join(where.cwd, "node_modules/vitest"), "junction");
  const manifest = path.join(where.cwd, "package.json");
  const settings = { ...JSON.parse(fs.readFileSync(manifest, "utf8")), stricttest: { read: [borrowed] } };
  fs.writeFileSync(manifest, JSON.stringify(settings, null, 2));

  fs.writeFileSync(path.join(where.cwd, "api/TODO.md"), "");
  execFileSync("git", ["init", "--quiet"], where);
  execFileSync("git", ["add", "."], where);
  execFileSync("git", ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid", "commit", "-qm", "Open"], where);

  for (const name of [...Object.keys(OWN_FILES), DEV_DATABASE]) {
    fs.mkdirSync(path.dirname(path.join(home, name)), { recursive: true });
  }
  for (const [name, text] of Object.entries(OWN_FILES)) fs.writeFileSync(path.join(home, name), text);
  const database = new DatabaseSync(path.join(home, DEV_DATABASE));
  database.exec("CREATE TABLE orders (item TEXT); INSERT INTO orders VALUES ('a teapot')");
  database.close();
}

/**
 * @param {boolean} usesInit
 * @returns {string[] | undefined} The files that were changed or lost, unless the guard cannot start here.
 */
function runSuite(usesInit) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "shop-")));
  const env = { PATH: process.env.PATH, HOME: home, USERPROFILE: home, NODE_NO_WARNINGS: "1" };
  const where = { cwd: path.join(home, "shop"), env };
  const read = (/** @type {string} */ name) =>
    fs.existsSync(path.join(home, name)) && fs.readFileSync(path.join(home, name), "latin1");
  try {
    furnish(home, where);
    const names = [...Object.keys(OWN_FILES), DEV_DATABASE];
    const before = names.map(read);
    if (usesInit) {
      if (spawnSync(process.execPath, [STRICTTEST, "guard", "--", "true"], where).status !== 0) return undefined;
      execFileSync(process.execPath, [STRICTTEST, "init"], { ...where, stdio: "inherit" });
    }
    const vitest = ["../node_modules/vitest/vitest.mjs", "run"];
    execFileSync(process.execPath, vitest, { cwd: path.join(where.cwd, "api"), env, stdio: "inherit" });
    return names.filter((name, at) => read(name) !== before[at]);
  } finally {
    fs.rmSync(home, { recursive: true });
  }
}

console.log(`Without stricttest the suite passed, and destroyed: ${runSuite(false)?.join(", ")}\n`);
const lost = runSuite(true);
assert.deepEqual(lost ?? [], []);
console.log(lost ? "\nAfter init it passed too, and nothing was lost." : "The guard cannot start here.");
