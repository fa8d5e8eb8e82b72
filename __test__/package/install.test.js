import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { checkout, Machine } from "../support/machine.js";
import { follow, section } from "../support/manual.js";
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

const STAGE = ["node", "scripts/stage-release.js", `v${manifestIn(checkout).version}`, "https://example.invalid/a/b"];

/** With empty addons for the other platforms. */
function stage(machine, cwd) {
  for (const platform of fs.readdirSync(`${cwd}/npm`)) fs.appendFileSync(`${cwd}/stricttest.${platform}.node`, "");
  machine.ok(STAGE, { cwd });
}

test("the tarball holds what users need, passes publint and attw, and runs the README once installed", (t) => {
  const machine = new Machine(t, { files: RUNNERS.vitest.files });
  const npm = npmOf(machine);
  const [{ filename, files }] = Object.values(JSON.parse(npm(["pack", "--json", copyCheckout(machine)])));
  const isNeeded =
    /^(dist\/[\w-]+\.(c?js|d\.c?ts)|guard\/package\.json|stricttest\.[\w-]+\.node|index\.d\.ts|package\.json|README\.md|LICENSE)$/;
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
  assert.match(follow(machine, section("README.md", "A home for each test")), /pass 1.*1 passed.*GITHUB_TOKEN/s);
});

test("a staged release finds its addon in the platform's package", (t) => {
  const machine = new Machine(t);
  const [npm, cwd] = [npmOf(machine), copyCheckout(machine)];
  const own = fs.globSync("*.node", { cwd })[0].split(".")[1];
  assert.match(machine.run(STAGE, { cwd }).stderr, /\.node is missing/);
  stage(machine, cwd);
  assert.equal(Object.keys(manifestIn(cwd).optionalDependencies).length, 7);

  fs.rmSync(machine.path("node_modules"), { recursive: true });
  const tarballs = npm(["pack", cwd, `${cwd}/npm/${own}`])
    .trim()
    .split("\n");
  npm(["install", ...tarballs.map((name) => `./${name}`)]);
  assert.deepEqual(fs.globSync("**/*.node", { cwd: machine.path("node_modules") }), [
    `@stricttest/${own}/stricttest.${own}.node`,
  ]);
  machine.passes(({ assert, findLeaks, isolated }) => isolated(() => assert.deepEqual(findLeaks(), [])));
});

test("a publication that failed halfway goes on where it stopped, and the main package comes last", async (t) => {
  const machine = new Machine(t);
  const cwd = copyCheckout(machine);
  // Two platforms show as much as seven, and each costs several starts of npm.
  for (const name of fs.readdirSync(`${cwd}/npm`).slice(2)) fs.rmSync(`${cwd}/npm/${name}`, { recursive: true });
  stage(machine, cwd);

  const published = new Map();
  let refused = "@stricttest/darwin-x64";
  const registry = createServer(async (request, response) => {
    const name = decodeURIComponent(request.url.slice(1));
    let status = published.has(name) ? 200 : 404;
    if (request.method === "PUT") {
      const upload = await json(request);
      status = published.has(name) || name === refused ? 403 : 200;
      if (status === 200) published.set(name, upload);
    }
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(published.get(name) ?? {}));
  });
  await once(registry.listen(0, "127.0.0.1"), "listening");
  t.after(() => registry.close());
  const address = `//127.0.0.1:${registry.address().port}/`;
  machine.write({ "../npmrc": `registry=http:${address}\n${address}:_authToken=fake\nupdate-notifier=false\n` });
  const env = { npm_config_userconfig: machine.path("../npmrc"), npm_config_cache: machine.path("../cache") };
  const publish = () => machine.start(["node", "scripts/publish.js"], { cwd, env });

  assert.equal(await publish().ended, 1);
  assert.deepEqual([...published.keys()], ["@stricttest/darwin-arm64"]);
  refused = undefined;
  const again = publish();
  assert.equal(await again.ended, 0, again.output);
  assert.deepEqual([...published.keys()], ["@stricttest/darwin-arm64", "@stricttest/darwin-x64", "stricttest"]);
  for (const { access, versions } of published.values()) {
    assert.deepEqual(
      [access, Object.values(versions)[0].repository.url],
      ["public", "git+https://example.invalid/a/b.git"],
    );
  }
});

test("the loader, the manifests and the workflow name the same platforms", () => {
  const platformsIn = (file) =>
    [
      ...new Set(fs.readFileSync(`${checkout}/${file}`, "utf8").match(/(darwin|linux|win32)-(arm64|x64)(-\w+)?/g)),
    ].sort();
  const manifests = fs.readdirSync(`${checkout}/npm`);
  assert.deepEqual([platformsIn("js/addon.js"), platformsIn(".github/workflows/ci.yml")], [manifests, manifests]);
});
