// A small notes tool with the habits that make a test suite dangerous: it keeps its settings in the home, commits
// and pushes with git, and looks for a token.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const notebook = () => path.join(os.homedir(), "notebook");

/**
 * @param {string[]} args
 * @returns {string}
 */
const git = (...args) => execFileSync("git", args, { cwd: notebook(), encoding: "utf8", stdio: "pipe" }).trim();

/** @returns {{ remote?: string, token?: string }} */
export function readSettings() {
  const file = path.join(os.homedir(), ".notes.json");
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
}

/**
 * @param {string} remote
 * @returns {void}
 */
export function setRemote(remote) {
  fs.writeFileSync(path.join(os.homedir(), ".notes.json"), JSON.stringify({ ...readSettings(), remote }));
}

/** @returns {string | undefined} */
export function findToken() {
  return process.env.GITHUB_TOKEN ?? process.env.NOTES_API_KEY ?? readSettings().token;
}

/**
 * Adds a note to the notebook, and pushes it to the remote in the settings.
 * @param {string} note
 * @returns {string} The commit's author.
 */
export function publish(note) {
  const { remote } = readSettings();
  if (!remote) throw new Error("No remote is set.");
  fs.mkdirSync(notebook(), { recursive: true });
  fs.appendFileSync(path.join(notebook(), "notes.txt"), `${note}\n`);
  git("init", "--initial-branch=main");
  git("add", "notes.txt");
  git("commit", "--message", note);
  git("push", "--", remote, "main");
  return git("log", "-1", "--format=%an");
}
