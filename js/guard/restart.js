// Ends this start of a runner's command. src/cli/restart.rs begins the next, under the guard.
import { node, ownCommand } from "./caller.js";
import { addon } from "./protection.js";

const VITES_COPY = /\.timestamp-\d+-\w+\.mjs$/;

/** @returns {never} */
function startAgain() {
  // Jest's watch mode has the keyboard by now. The next process would take raw mode for the terminal's usual one.
  if (node.getBuiltinModule("tty").isatty(0) && node.stdin.isRaw) node.stdin.setRawMode(false);
  if (node.platform === "win32") {
    // This process stays, to wait for the tests' report. Ctrl-C reaches them by itself, and they need its debug port.
    node.on("SIGINT", () => {});
    if (node.features.inspector) node.getBuiltinModule("inspector").close();
  }
  return addon().restart(node.execPath, ownCommand, [node.argv0, ...node.execArgv, ...node.argv.slice(1)]);
}

/**
 * Vite loads a config from a temporary copy, which only it can tell from another process's. So the import fails, which
 * also keeps the rest of the config from running, and the next start follows on vite's removal of the copy.
 * @returns {never}
 */
function startAgainAfterVite() {
  const fs = node.getBuiltinModule("fs");
  const { unlink } = fs;
  /** @type {(...args: Parameters<typeof unlink>) => void} */
  const watching = (file, done) => {
    if (!VITES_COPY.test(String(file))) return unlink(file, done);
    fs.rmSync(file, { force: true });
    return startAgain();
  };
  Object.assign(fs, { unlink: watching });
  // Where vite has made no copy, it reports the failure, which is nobody's to read.
  node.stdout.write = node.stderr.write = () => true;
  node.once("exit", startAgain);
  setImmediate(startAgain);
  throw new Error("stricttest/guard is ending this start of the runner.");
}

/**
 * @param {boolean} isLoadedByVite
 * @returns {never}
 */
export const restart = (isLoadedByVite) => (isLoadedByVite ? startAgainAfterVite() : startAgain());

/**
 * An editor can preload the line into Playwright only through `NODE_OPTIONS`. A child that starts in another folder
 * would not find the module.
 * @returns {void}
 */
export function stopPreloading() {
  const preload = /(^|\s)(-r|--require|--import)[=\s]+"?stricttest\/guard"?/g;
  node.env.NODE_OPTIONS = (node.env.NODE_OPTIONS ?? "").replace(preload, "");
}
