// Joins the modules of js/ into dist/. Run it from the top of the checkout.
import fs from "node:fs";

import { build } from "rolldown";

fs.rmSync("dist", { recursive: true, force: true });

// One file for each entry point: every test file pays for the import, and each further module adds to it. Jest
// cannot load an ES module, so it gets the same source as CommonJS. So does the command, which then starts sooner,
// and the guard's line, which configs of either kind load.
const MODULES = ["index.js", "register.js", "vitest.js", "guard-module.js", "vitest-projects.js", "vitest-names.js"];
const COMMONJS = ["cli.cjs", "index.cjs", "jest.cjs", "guard.cjs"];
const NAMES = fs.readdirSync("js/names").map((file) => `names-${file.replace(".js", ".cjs")}`);
for (const entry of [...MODULES, ...COMMONJS, ...NAMES]) {
  await build({
    input: `js/${entry.replace(".cjs", ".js").replace(/^names-/, "names/")}`,
    platform: "node",
    external: ["vitest", "@jest/globals", "./guard.cjs", "./names-vitest.cjs"],
    makeAbsoluteExternalsRelative: false,
    // It makes a module's state on first use, so a bundle that never uses that state can do without it.
    treeshake: { manualPureFunctions: ["perThread"] },
    output: {
      file: `dist/${entry}`,
      format: entry.endsWith(".cjs") ? "cjs" : "esm",
      codeSplitting: false,
      comments: false,
      exports: "named",
    },
  });
}

fs.chmodSync("dist/cli.cjs", 0o755);

// TypeScript wants the declarations of the `require` entry in a file of their own.
fs.copyFileSync("index.d.ts", "dist/index.d.cts");
for (const file of ["guard.d.cts", "guard-module.d.ts"]) fs.copyFileSync("js/guard/types.d.ts", `dist/${file}`);
const DECLARATIONS = {
  "register.d.ts": "export declare const mochaHooks: { beforeAll(): void; beforeEach(): void };",
  // These are imported only for their effect.
  "vitest.d.ts": "export {};",
  "jest.d.cts": "export {};",
};
for (const [file, text] of Object.entries(DECLARATIONS)) fs.writeFileSync(`dist/${file}`, `${text}\n`);
