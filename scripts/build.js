// Builds the addon for this machine, where js/addon.js looks first, and joins the modules of js/ into dist/.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";

import { build } from "rolldown";

import { platformOf } from "../js/addon.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const platform = platformOf(process);
// Rust links musl statically by default, and Node cannot load such a library.
const flags = platform.endsWith("musl")
  ? { RUSTFLAGS: `${process.env.RUSTFLAGS ?? ""} -C target-feature=-crt-static` }
  : {};

/** @returns {string} The path of the library. */
function compile() {
  try {
    const args = ["build", "--release", "--locked", "--message-format=json-render-diagnostics"];
    const output = execFileSync("cargo", args, {
      encoding: "utf8",
      env: { ...process.env, ...flags },
      stdio: ["ignore", "pipe", "inherit"],
      maxBuffer: Infinity,
    });
    const messages = output
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    return messages.findLast((message) => message.target?.kind.includes("cdylib")).filenames[0];
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    console.error(
      code === "ENOENT" ? "Building stricttest needs Rust, and cargo is not on PATH. See https://rustup.rs" : message,
    );
    process.exit(1);
  }
}

// Renamed into place, because writing over a library crashes the processes that have it loaded.
const target = `stricttest.${platform}.node`;
fs.copyFileSync(compile(), `${target}.new`);
fs.renameSync(`${target}.new`, target);

// One file for each entry point: every test file pays for the import, and each further module adds to it. Jest
// cannot load an ES module, so it gets the same source as CommonJS.
for (const entry of ["index.js", "register.js", "vitest.js", "cli.js", "index.cjs", "jest.cjs"]) {
  await build({
    input: `js/${entry.replace(".cjs", ".js")}`,
    platform: "node",
    external: ["vitest", "@jest/globals"],
    output: {
      file: `dist/${entry}`,
      format: entry.endsWith(".cjs") ? "cjs" : "esm",
      codeSplitting: false,
      comments: false,
    },
  });
}

fs.chmodSync("dist/cli.js", 0o755);

// TypeScript wants the declarations of the `require` entry in a file of their own.
fs.copyFileSync("index.d.ts", "dist/index.d.cts");
// The set-up entries are imported only for their effect.
for (const file of ["register.d.ts", "vitest.d.ts", "jest.d.cts"]) fs.writeFileSync(`dist/${file}`, "export {};\n");
