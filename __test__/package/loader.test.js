import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { platformOf } from "../../js/addon.js";
import { Machine, needs } from "../support/machine.js";

const LOAD = 'import("stricttest").catch((error) => console.log(error.code, error.message))';
const addonOf = (machine) => fs.globSync(machine.path("node_modules/stricttest/*.node"))[0];

for (const [cause, prepare, message] of [
  ["was not built", (machine) => void fs.rmSync(addonOf(machine)), /not built.*npm run build/s],
  ["is damaged", (machine) => void fs.writeFileSync(addonOf(machine), "text"), /could not load its addon.*damaged/s],
  [
    "does not exist for this platform",
    () => ["-e", `Object.defineProperty(process, "arch", { value: "s390x" }); ${LOAD}`],
    /no prebuilt addon for \w+-s390x/,
  ],
  [
    "needs more than this Node has",
    () => ["-e", `delete process.getBuiltinModule; ${LOAD}`],
    /Use Node 22\.20 or later/,
  ],
  ["is forbidden", () => ["--no-addons", "-e", LOAD], /drop --no-addons/],
]) {
  test(`the loader says so when the addon ${cause}`, (t) => {
    const machine = new Machine(t);
    const { stdout } = machine.ok(["node", ...(prepare(machine) ?? ["-e", LOAD])]);
    assert.match(stdout, /^ERR_STRICTTEST_UNSUPPORTED /);
    assert.match(stdout, message);
  });
}

test("with musl installed, the loader knows which C library Node uses without the slow report", needs("linux"), () => {
  const platformWith = (readFileSync, report) =>
    platformOf({
      platform: "linux",
      arch: "x64",
      getBuiltinModule: () => ({ existsSync: () => true, readFileSync }),
      report,
    });
  const own = process.report.getReport().header.glibcVersionRuntime ? "linux-x64-gnu" : "linux-x64-musl";
  assert.equal(platformWith(fs.readFileSync), own);
  for (const [library, platform] of [
    ["/usr/lib/x86_64-linux-gnu/libc.so.6", "linux-x64-gnu"],
    ["/usr/lib64/libc-2.28.so (deleted)", "linux-x64-gnu"],
    ["/lib/ld-musl-x86_64.so.1", "linux-x64-musl"],
    ["/usr/lib/x86_64-linux-musl/libc.so", "linux-x64-musl"],
  ]) {
    assert.equal(
      platformWith(() => `7f00-7f10 r-xp 00000000 fe:00 12 ${library}\n`),
      platform,
    );
  }
  const withoutProc = () => fs.readFileSync("/no/such/file");
  assert.equal(platformWith(withoutProc, process.report), own);
});

test("without its addon the command exits 125 and runs nothing", (t) => {
  const machine = new Machine(t);
  fs.rmSync(addonOf(machine));
  const { status, stdout, stderr } = machine.run(["node_modules/.bin/stricttest", "run", "--", "echo", "ran"]);
  assert.deepEqual([status, stdout, stderr.includes("    at ")], [125, "", false]);
});

test("import and require share one set of floors", (t) => {
  new Machine(t).passes(async ({ assert, env, isolated }) => {
    const required = (await import("node:module")).createRequire(import.meta.url)("stricttest");
    isolated((t) => assert.equal(required.throwawayHome(t), env.HOME));
  });
});
