import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, REAL } from "../support/machine.js";
import { sandboxTest, stricttest } from "../support/sandbox.js";

const env = { GIT_DIR: REAL, JWT_SECRET: REAL, DATABASE_URL: `mysql://app:${REAL}@db.example.invalid` };

sandboxTest("doctor says what each layer does with each variable, by name and never by value", (t) => {
  const machine = new Machine(t, { env, config: { keep: ["JWT_SECRET"] } });
  const [text, json] = [[], ["--json"]].map((flags) => machine.ok(stricttest("doctor", ...flags)).output);
  assert.ok(!(text + json).includes(REAL) && !text.includes("\x1b"));
  assert.match(text, /JWT_SECRET.*GITHUB_TOKEN.*~\/\.ssh.*GIT_DIR.*HARMLESS.*PATH.*The sandbox starts/s);
  assert.ok(text.split("\n").every((line) => line.length <= 80));
  const { variables, sandbox } = JSON.parse(json);
  const fates = Object.fromEntries(
    variables.map((found) => [found.name, [found.group, found.testFloor, found.processFloor].join(" ")]),
  );
  assert.deepEqual(fates, {
    ...fates,
    JWT_SECRET: "let-in stays stays",
    GITHUB_TOKEN: "secret removed removed",
    DATABASE_URL: "secret replaced replaced",
    HOME: "redirector set set",
    HARMLESS: "unlisted stays removed",
    PATH: "harmless stays stays",
  });
  assert.ok(sandbox.starts && variables.every((found) => found.reason));
});

test("doctor puts a broken package.json and a missing sandbox first, and still exits 0", (t) => {
  const { stdout } = new Machine(t, { config: { kepe: [] } }).ok(stricttest("doctor"), { env: { PATH: "/missing" } });
  assert.match(
    stdout,
    /^package\.json has a mistake.*kepe.*The sandbox does not start.*install bubblewrap.*GITHUB_TOKEN/s,
  );
});

sandboxTest("doctor uses colour on a terminal, unless NO_COLOR is set", (t) => {
  const machine = new Machine(t, { env: { TERM: "xterm" } });
  const isColoured = (env) =>
    machine
      .ok(["script", "-qec", "node_modules/.bin/stricttest doctor", "/dev/null"], { env })
      .stdout.includes("\x1b[");
  assert.deepEqual([isColoured({}), isColoured({ NO_COLOR: "1" })], [true, false]);
});
