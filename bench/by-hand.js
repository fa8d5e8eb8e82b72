// The baseline: the floor as a suite would write it for itself. It does less than stricttest.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const CREDENTIALS = `SSH_AUTH_SOCK GIT_ASKPASS GITHUB_TOKEN GH_TOKEN GITHUB_API_TOKEN NPM_TOKEN NODE_AUTH_TOKEN
  PYPI_TOKEN TWINE_PASSWORD TWINE_USERNAME CARGO_REGISTRY_TOKEN AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
  AWS_SESSION_TOKEN CLOUDFLARE_API_TOKEN CF_PAGES_API_TOKEN ANTHROPIC_API_KEY OPENAI_API_KEY`.split(/\s+/);

/**
 * @param {Record<string, string | undefined>} variables
 * @returns {void}
 */
function assign(variables) {
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}

/**
 * @param {{ after(fn: () => void): unknown }} t
 * @returns {void}
 */
export function isolate(t) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "by-hand-"));
  const folders = {
    XDG_CONFIG_HOME: path.join(home, ".config"),
    XDG_CACHE_HOME: path.join(home, ".cache"),
    XDG_DATA_HOME: path.join(home, ".local/share"),
    XDG_STATE_HOME: path.join(home, ".local/state"),
  };
  const files = {
    GIT_CONFIG_GLOBAL: path.join(home, ".gitconfig"),
    GIT_CONFIG_SYSTEM: path.join(home, ".gitconfig-system"),
  };
  for (const folder of Object.values(folders)) fs.mkdirSync(folder, { recursive: true });
  for (const file of Object.values(files)) fs.writeFileSync(file, "");
  const variables = {
    HOME: home,
    USERPROFILE: home,
    ...folders,
    ...files,
    GIT_AUTHOR_NAME: "test",
    GIT_AUTHOR_EMAIL: "test@example.invalid",
    GIT_COMMITTER_NAME: "test",
    GIT_COMMITTER_EMAIL: "test@example.invalid",
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "file",
    GIT_SSH_COMMAND: "/bin/false",
    GIT_PROXY_COMMAND: "/bin/false",
    ...Object.fromEntries(CREDENTIALS.map((name) => [name, undefined])),
  };
  const saved = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
  assign(variables);
  t.after(() => {
    assign(saved);
    fs.rmSync(home, { recursive: true, force: true });
  });
}
