// Whole runs under the real runners, with and without the floors.
import fs from "node:fs";

import { duration, install, interleave, project, row, table, time } from "./lab.js";

const place = project("runners");
install(place, "vitest", "jest");
const node = process.execPath;

/** @type {Record<string, { file: string, head: string, load: string, isolated: string, run: (always: boolean) => string[] }>} */
const RUNNERS = {
  "node:test": {
    file: "a.test.js",
    head: 'import { test } from "node:test";',
    load: 'import { isolate } from "stricttest";',
    isolated: "(t) => { isolate(t); }",
    run: (always) => [
      node,
      ...(always ? ["--import=stricttest/register"] : []),
      "--test",
      "--test-reporter=dot",
      "a.test.js",
    ],
  },
  vitest: {
    file: "a.test.js",
    head: 'import { test, onTestFinished } from "vitest";',
    load: 'import { isolate } from "stricttest";',
    isolated: "() => { isolate({ after: onTestFinished }); }",
    run(always) {
      fs.writeFileSync(
        `${place}/vitest.config.js`,
        `export default { test: { setupFiles: ${always ? '["stricttest/vitest"]' : "[]"} } };`,
      );
      return [node, "node_modules/vitest/vitest.mjs", "run", "--reporter=dot", "a.test.js"];
    },
  },
  jest: {
    file: "a.test.cjs",
    head: "",
    load: 'const { isolate, cleanupScope } = require("stricttest");',
    isolated: "() => { const t = cleanupScope(); isolate(t); t.release(); }",
    run(always) {
      const config = {
        transform: {},
        verbose: false,
        testRegex: "a.test.cjs",
        setupFilesAfterEnv: always ? ["stricttest/jest"] : [],
      };
      return [node, "node_modules/jest/bin/jest.js", "--config", JSON.stringify(config)];
    },
  },
};

table("Runner", "One empty test", "The process floor adds", "2,000 empty tests", "`isolate` adds, per test");
for (const [name, { file, head, load, isolated, run }] of Object.entries(RUNNERS)) {
  const suite =
    (/** @type {number} */ count, /** @type {boolean} */ isolates, always = false) =>
    () => {
      const tests = `for (let i = 0; i < ${count}; i++) test("t" + i, ${isolates ? isolated : "() => {}"});`;
      fs.writeFileSync(`${place}/${file}`, `${head}\n${isolates ? load : ""}\n${tests}`);
      return time(run(always), place).took;
    };
  const [one, always] = interleave(15, suite(1, false), suite(1, false, true));
  const [many, floored] = interleave(5, suite(2000, false), suite(2000, true));
  row(
    name,
    duration(one),
    `${((always - one) / 1000).toFixed(0)} ms`,
    duration(many),
    duration((floored - many) / 2000),
  );
}
