#!/usr/bin/env node
// The `stricttest` command. src/cli does the work.

const NOT_STARTED = 125;

/**
 * Imports in here, so that an addon that does not load gives its message and our exit code, not a stack.
 * @returns {Promise<void>}
 */
async function main() {
  try {
    const { host } = await import("./host.js");
    const { native, thread } = await import("./thread.js");
    // On Windows Ctrl-C reaches the command by itself, and this process must live on to clean up.
    if (process.platform === "win32") process.on("SIGINT", () => {});
    process.exitCode = native.main(host, process.argv.slice(2), process.execPath, thread.file);
  } catch (error) {
    process.stderr.write(`${/** @type {Error} */ (error).message}\n`);
    process.exitCode = NOT_STARTED;
  }
}

main();
