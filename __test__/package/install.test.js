import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { checkout, Machine } from "../support/machine.js";
import { follow, sectionsOf } from "../support/manual.js";
import { RUNNERS } from "../support/runners.js";

const manifestIn = (folder) => JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
const npmOf = (machine) => (args, options) => machine.npm([...args, "--offline", "--no-audit"], options);

/** The checkout's files without its scripts, so that packing does not rebuild under the other tests. */
function copyCheckout(machine) {
  const copy = machine.path("../source");
  for (const entry of fs.readdirSync(checkout).filter((name) => !["node_modules", "target", ".git"].includes(name))) {
    fs.cpSync(`${checkout}/${entry}`, `${copy}/${entry}`, { recursive: true });
  }
  machine.write({ "../source/package.json": { ...manifestIn(checkout), scripts: {} } });
  return copy;
}

test("the tarball holds what users need, passes publint and attw, and runs the README once installed", (t) => {
  const machine = new Machine(t, { files: RUNNERS.vitest.files });
  const npm = npmOf(machine);
  const [{ filename, files }] = Object.values(JSON.parse(npm(["pack", "--json", copyCheckout(machine)])));
  const isNeeded =
    /^(dist\/\w+\.(c?js|d\.c?ts)|stricttest\.[\w-]+\.node|index\.d\.ts|package\.json|README\.md|LICENSE)$/;
  assert.deepEqual(
    files.filter(({ path }) => !isNeeded.test(path)),
    [],
  );
  machine.ok([`${checkout}/node_modules/.bin/publint`, "--strict", filename]);
  // The main entry passes every rule. Two set-up entries are ES modules only, and Node 10 resolves no subpath.
  machine.ok([`${checkout}/node_modules/.bin/attw`, filename, "--entrypoints", "."]);
  machine.ok([`${checkout}/node_modules/.bin/attw`, filename, "--config-path", `${checkout}/.attw.json`]);

  fs.rmSync(machine.path("node_modules"), { recursive: true });
  npm(["install", "--save-dev", `./${filename}`]);
  npm(["ci"]);
  machine.install("vitest");
  assert.match(follow(machine, sectionsOf("README.md")[0]), /pass 1.*1 passed.*GITHUB_TOKEN/s);
});

test("a staged release finds its addon in the platform's package", (t) => {
  const machine = new Machine(t);
  const [npm, cwd] = [npmOf(machine), copyCheckout(machine)];
  const stage = ["node", "scripts/stage-release.js", `v${manifestIn(checkout).version}`];
  const own = fs.globSync("*.node", { cwd })[0].split(".")[1];
  assert.match(machine.run(stage, { cwd }).stderr, /\.node is missing/);
  for (const platform of fs.readdirSync(`${cwd}/npm`)) fs.appendFileSync(`${cwd}/stricttest.${platform}.node`, "");
  machine.ok(stage, { cwd });
  assert.equal(Object.keys(manifestIn(cwd).optionalDependencies).length, 7);

  fs.rmSync(machine.path("node_modules"), { recursive: true });
  const tarballs = npm(["pack", cwd, `${cwd}/npm/${own}`])
    .trim()
    .split("\n");
  npm(["install", ...tarballs.map((name) => `./${name}`)]);
  assert.deepEqual(fs.globSync("*/*.node", { cwd: machine.path("node_modules") }), [
    `stricttest-${own}/stricttest.${own}.node`,
  ]);
  machine.passes(({ assert, findLeaks, isolated }) => isolated(() => assert.deepEqual(findLeaks(), [])));
});

test("the loader, the manifests and the workflow name the same platforms", () => {
  const platformsIn = (file) =>
    [
      ...new Set(fs.readFileSync(`${checkout}/${file}`, "utf8").match(/(darwin|linux|win32)-(arm64|x64)(-\w+)?/g)),
    ].sort();
  const manifests = fs.readdirSync(`${checkout}/npm`);
  assert.deepEqual([platformsIn("js/addon.js"), platformsIn(".github/workflows/ci.yml")], [manifests, manifests]);
});
