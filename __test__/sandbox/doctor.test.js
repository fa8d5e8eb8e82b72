import assert from "node:assert/strict";
import { test } from "node:test";

import { compiled, guardTest } from "../support/guard.js";
import { Machine, REAL } from "../support/machine.js";
import { sandboxTest, stricttest } from "../support/sandbox.js";

const env = { GIT_DIR: REAL, JWT_SECRET: REAL, DATABASE_URL: `mysql://app:${REAL}@db.example.invalid` };

sandboxTest("doctor says what each layer does with each variable, by name and never by value", (t) => {
  const machine = new Machine(t, { env, config: { keep: ["JWT_SECRET"] } });
  const [text, pages, json] = [[], ["--variables"], ["--json"]].map(
    (flags) => machine.ok(stricttest("doctor", ...flags)).output,
  );
  assert.ok(!(text + pages + json).includes(REAL) && !text.includes("\x1b"));
  assert.match(text, /The guard starts.*The sandbox starts.*JWT_SECRET.*GITHUB_TOKEN.*~\/\.ssh/s);
  assert.doesNotMatch(text, /GIT_DIR|HARMLESS/);
  assert.match(pages, /JWT_SECRET.*GITHUB_TOKEN.*GIT_DIR.*HARMLESS.*PATH.*DOCKER_CONTEXT.*npmCache/s);
  assert.ok((text + pages).split("\n").every((line) => line.length <= 80));
  const { variables, guard, sandbox } = JSON.parse(json);
  const fates = Object.fromEntries(
    variables.map((found) => [found.name, [found.group, found.testFloor, found.processFloor, found.guard].join(" ")]),
  );
  assert.deepEqual(fates, {
    ...fates,
    JWT_SECRET: "let-in stays stays stays",
    GITHUB_TOKEN: "secret removed removed removed",
    DATABASE_URL: "redirector replaced replaced replaced",
    HOME: "redirector set set set",
    HARMLESS: "unlisted stays removed stays",
    PATH: "harmless stays stays stays",
  });
  assert.ok(guard.starts && sandbox.starts && variables.every((found) => found.reason));
});

test("doctor lists the private files of this platform, and says which a floor does not hide", (t) => {
  const names = ["~/Library/Keychains/login", "~/AppData/Roaming/gcloud/a", "~/.config/gh/hosts.yml", "~/.aws/config"];
  const machine = new Machine(t, {
    files: Object.fromEntries([...names, "../config/gcloud/a"].map((name) => [name, REAL])),
    config: { read: ["~/.aws/config"], write: ["~/.config/gh"] },
  });
  const env = { XDG_CONFIG_HOME: machine.path("../config") };
  const { files } = JSON.parse(machine.ok(stricttest("doctor", "--json"), { env }).stdout);
  const hidden = Object.fromEntries(
    files.map((file) => [file.path, [file.hiddenByFloors, file.hiddenByGuard, file.hiddenBySandbox]]),
  );
  assert.deepEqual(hidden, {
    "~/.ssh": [false, true, true],
    "~/.config/gh": [false, false, true],
    "~/.npmrc": [true, true, true],
    "~/.aws": [true, false, false],
    [machine.path("../config/gcloud")]: [true, true, true],
    ...(process.platform !== "linux" && {
      "~/Library/Keychains": [false, true, true],
      "~/AppData/Roaming/gcloud": [true, true, true],
    }),
    "~/.gitconfig": [true, true, true],
  });
});

sandboxTest("inside the guard, doctor says so, and run says why it cannot start", (t) => {
  const machine = new Machine(t);
  const guarded = (...args) => machine.run(stricttest("guard", "--", ...stricttest(...args)));
  const { guard, sandbox } = JSON.parse(guarded("doctor", "--json").stdout);
  assert.deepEqual(
    [guard, sandbox.starts],
    [{ starts: true, inside: true, problem: null, withoutLandlock: null }, false],
  );
  const { status, stdout, stderr } = guarded("run", "--", "echo", "ran");
  assert.deepEqual([status, stdout], [125, ""]);
  assert.match(stderr, /cannot start inside the guard/);
});

guardTest("doctor says when the guard starts without Landlock", (t) => {
  const machine = new Machine(t);
  const doctor = [compiled(machine, "lacking"), "landlock", ...stricttest("doctor")];
  assert.match(machine.ok(doctor).stdout, /^The guard starts without Landlock.*\n  this kernel/m);
  const { guard } = JSON.parse(machine.ok([...doctor, "--json"]).stdout);
  assert.deepEqual([guard.starts, typeof guard.withoutLandlock], [true, "string"]);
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
