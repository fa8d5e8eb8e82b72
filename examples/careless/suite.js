// A suite with three accidents, each of which swallows its error. `run.js` starts it, on a make-believe machine.
import { spawnSync } from "node:child_process";
import fs from "node:fs/promises";
import { test } from "node:test";

/** @type {{ home: string, port: number }} */
const machine = JSON.parse(await fs.readFile("machine.json", "utf8"));

test("clears the settings", () => fs.rm(`${machine.home}/.notes.json`).catch(() => {}));

test("resets its fixture, and forgets to enter it", () => void spawnSync("git", ["reset", "--hard"]));

test("empties the database", async () => {
  await fetch(`http://127.0.0.1:${machine.port}/`, { method: "DELETE" }).catch(() => {});
});
