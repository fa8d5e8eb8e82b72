import assert from "node:assert/strict";
import { test } from "node:test";

import { checkout, Machine } from "../support/machine.js";

const RIGHT = {
  "node.ts": `import { test, after } from "node:test";
    import "stricttest/guard";
    import { mochaHooks } from "stricttest/register";
    import { chdir, gitMaintenanceOffEnv, isolate, isolateProcess, KNOWN_VARS, requireSandbox, throwawayHome } from "stricttest";
    test("a", (t) => {
      isolate(t, { preserve: ["goCache"], env: { A: "a", B: undefined }, files: { a: Buffer.of(1) }, keep: ["A*"] as const });
      chdir(t, new URL(import.meta.url));
      throwawayHome({ after }) satisfies string;
    });
    mochaHooks.beforeEach();
    isolateProcess({ tripwire: false }).release();
    isolateProcess({ tripwire: { ignore: [".cache/tool"] } });
    requireSandbox({ policy: "threshold", threshold: 1, count: 0, verify: true });
    gitMaintenanceOffEnv(process.env) satisfies NodeJS.ProcessEnv;
    KNOWN_VARS.goPath.env satisfies string;`,
  "own-handle.ts": `import { type CleanupRegistry, insideGuard, isolate, type KnownVar, requireSandbox } from "stricttest";
    const cleanups: (() => void | Promise<void>)[] = [];
    const t: CleanupRegistry = { after: (fn) => void cleanups.push(fn) };
    const preserve: KnownVar[] = ["goCache"];
    isolate(t, { preserve });
    t.after(async () => {});
    requireSandbox({ policy: "always", allowGuard: insideGuard() });`,
  "vitest.ts": `import { onTestFinished, test } from "vitest";
    import { isolate } from "stricttest";
    test("a", (context) => { isolate(context); isolate({ after: onTestFinished }); });`,
  "configs.ts": `import { defineConfig as playwright, type PlaywrightTestConfig } from "@playwright/test";
    import guard, { guardPlaywright, guardVitest } from "stricttest/guard";
    import { defineConfig, mergeConfig } from "vitest/config";
    guard();
    mergeConfig(guardVitest(defineConfig({ test: { globals: true } })), {});
    guardVitest(defineConfig(({ mode }) => ({ mode })))({ command: "serve", mode: "test" });
    guardPlaywright(playwright({ retries: 1 })) satisfies PlaywrightTestConfig;
    // @ts-expect-error
    guardVitest("vitest.config.js");`,
  "config.cts": `import { guardJest } from "stricttest/guard";
    guardJest(async () => ({ bail: 1 }))() satisfies Promise<{ bail: number }>;`,
  "ava.ts": `import test from "ava";
    import { isolate } from "stricttest";
    test.serial("a", (t) => isolate(t));`,
  "jest.cts": `import { afterEach, test } from "@jest/globals";
    import { cleanupScope, isolate } from "stricttest";
    afterEach(() => cleanupScope().release());
    test("a", () => { using t = cleanupScope(); isolate(t); });`,
};

const WRONG = [
  "st.isolate()",
  "st.isolate({})",
  'st.isolate(t, { preserve: ["GITHUB_TOKEN"] })',
  "st.isolate(t, { presevre: [] })",
  "st.isolate(t, { env: { PORT: 80 } })",
  "st.isolate(t, { tripwire: false })",
  "st.isolateProcess({ files: {} })",
  'st.preserveVars(t, ["gocache"])',
  "st.requireSandbox({})",
  'st.requireSandbox({ policy: "never" })',
  'st.requireSandbox({ policy: "threshold", threshold: 1 })',
  'st.requireSandbox({ policy: "always", count: 1 })',
  'st.CREDENTIAL_VARS.push("A")',
];

test("right calls compile under each runner's types, and wrong calls do not", (t) => {
  const wrong = [
    'import * as st from "stricttest"; const t = st.cleanupScope();',
    ...WRONG.map((call) => `// @ts-expect-error\n${call};`),
  ];
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "esnext",
    types: ["node"],
  };
  const files = { ...RIGHT, "wrong.ts": wrong.join("\n"), "tsconfig.json": { compilerOptions } };
  const machine = new Machine(t, {
    files,
    links: ["@types/node", "@jest/globals", "@playwright/test", "vitest", "ava"],
  });
  assert.equal(machine.ok([`${checkout}/node_modules/.bin/tsc`]).output, "");
});
