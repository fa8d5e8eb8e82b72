import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { guardTest } from "../support/guard.js";
import { checkout, Machine } from "../support/machine.js";
import { codeIn, follow, page, rowsOf, section, sectionsOf } from "../support/manual.js";
import { RUNNERS } from "../support/runners.js";
import { sandboxTest } from "../support/sandbox.js";

const PAGES = fs.readdirSync(`${checkout}/docs`).map((name) => `docs/${name}`);
const api = await import("stricttest");

// A section that shows only a config has no test to run.
for (const name of PAGES) {
  for (const text of sectionsOf(name).filter((text) => /^```js\n\/\/ (?!\S+\.config\.)/m.test(text))) {
    const title = text.split("\n")[0];
    (name.includes("sandbox") ? sandboxTest : test)(`the snippets of "${title}" in ${name} run`, (t) => {
      const runner = title !== "node:test" && RUNNERS[title];
      const machine = new Machine(t, { links: runner ? [title] : [], files: title === "vitest" ? runner.files : {} });
      if (name.includes("sandbox")) machine.write({ "empty.test.js": "" });
      assert.match(follow(machine, text), /pass 1|1 (test )?pass/);
    });
  }
}

guardTest("the script of docs/guard.md runs, with the options of each page about the guard", (t) => {
  const manifestsIn = (name) =>
    [...page(name).matchAll(/^\/\/ package\.json\n(.*?)\n```/gms)].map(([, it]) => JSON.parse(it));
  const manifests = ["guard", "checkout", "network", "blocks"].flatMap((name) => manifestsIn(`docs/${name}.md`));
  const options = Object.assign({}, ...manifests.map((manifest) => manifest.stricttest));
  assert.ok(["write", "hide", "connect", "expect", "ifAvailable"].every((name) => name in options));
  const files = {
    "package.json": { type: "module", scripts: manifests[0].scripts, stricttest: options },
    "a.test.js": `import { insideGuard } from "stricttest"; import { expect, test } from "vitest";
      test("is inside", () => expect(insideGuard()).toBe(true));`,
  };
  assert.match(new Machine(t, { links: ["vitest"], files, env: { NO_COLOR: "1" } }).npm(["test"]), /1 passed/);
});

test("every link between the pages leads to a file and a heading", () => {
  const links = ["README.md", ...PAGES].flatMap((name) =>
    [...page(name).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => [
      file ? name.replace(/[^/]*$/, file) : name,
      anchor,
    ]),
  );
  assert.deepEqual(
    PAGES.filter((name) => !links.some(([target]) => target === name)),
    [],
  );
  for (const [target, anchor] of links) {
    const anchors = sectionsOf(target).map((text) =>
      text.split("\n")[0].toLowerCase().replaceAll(/[',]/g, "").replaceAll(" ", "-"),
    );
    assert.ok(!anchor || anchors.includes(anchor), `${target}#${anchor}`);
  }
});

test("the package, its types and the API page have the same exports and error codes", () => {
  const types = page("index.d.ts");
  const declared = [...types.matchAll(/\*\/\nexport (?:function|const|class) (\w+)/g)].map(([, name]) => name);
  assert.deepEqual(declared.sort(), Object.keys(api));
  assert.deepEqual(
    declared.filter((name) => !page("docs/api.md").includes(`\`${name}`)),
    [],
  );
  const files = fs.readdirSync(`${checkout}/src/base/error`).filter((name) => name.endsWith(".rs"));
  const errors = files.map((name) => page(`src/base/error/${name}`)).join();
  const codes = (text) => [...new Set(text.match(/ERR_STRICTTEST_\w+/g))].sort();
  assert.deepEqual([codes(types), codes(page("docs/api.md"))], Array(2).fill(codes(errors)));
});

test("the type of a cache's name agrees with KNOWN_VARS", () => {
  assert.deepEqual(
    page("index.d.ts")
      .match(/type CacheName =(.*?);/s)[1]
      .match(/\w+/g),
    Object.keys(api.KNOWN_VARS),
  );
});

test("every file that the architecture lists exists", () => {
  const table = section("docs/architecture.md", "What an auditor reads");
  const listed = rowsOf(table).flatMap(([, files]) => codeIn(files));
  const isMissing = (name) => !fs.existsSync(`${checkout}/${name.startsWith("js/") ? "" : "src/"}${name}`);
  assert.deepEqual([listed.length > 30, listed.filter(isMissing)], [true, []]);
});
