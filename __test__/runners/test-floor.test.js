import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { MODES, suiteFor } from "../support/runners.js";

const checks = fs.readFileSync(new URL("../support/checks.cjs", import.meta.url), "utf8");
const CHECKS_PER_FILE = 7;

for (const [runner, ...flags] of MODES) {
  test(`the test floor holds under ${[runner, ...flags].join(" ")}`, (t) => {
    const load = runner === "jest" ? 'const check = require("./checks.cjs");' : 'import check from "./checks.cjs";';
    const body = `${load} check(stricttest, test, homedir, { Array, Error, TypeError });`;
    const { machine, command } = suiteFor(
      t,
      runner,
      { a: body, b: body, c: body },
      { files: { "checks.cjs": checks } },
    );
    machine.ok(command(...flags), { env: { REAL_HOME: machine.home } });
    assert.equal(machine.read("../tmp/passed").length, 3 * CHECKS_PER_FILE);
  });
}
