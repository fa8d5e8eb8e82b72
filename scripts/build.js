// Builds the addon for this machine, where js/addon.js looks first, and joins the modules of js/ into dist/.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";

import { platformOf } from "../js/addon.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const platform = platformOf(process);

/** @returns {Record<string, string>} What cargo must be told on this platform. */
function cargoSettings() {
  const withFlag = (/** @type {string} */ flag) => ({ RUSTFLAGS: `${process.env.RUSTFLAGS ?? ""} ${flag}` });
  // Rust links musl statically by default, and Node cannot load such a library.
  if (platform.endsWith("musl")) return withFlag("-C target-feature=-crt-static");
  // Node does not need vcruntime140.dll, so a machine may lack it.
  if (platform.endsWith("msvc")) return withFlag("-C target-feature=+crt-static");
  // Stripping can misalign a library, which macOS 27 then refuses to load: rust-lang/rust#157750.
  if (platform.startsWith("darwin")) return { CARGO_PROFILE_RELEASE_STRIP: "none" };
  return {};
}

/** @returns {string} The path of the library. */
function compile() {
  try {
    const args = ["build", "--release", "--locked", "--message-format=json-render-diagnostics"];
    const output = execFileSync("cargo", args, {
      encoding: "utf8",
      env: { ...process.env, ...cargoSettings() },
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

await import("./bundle.js");
